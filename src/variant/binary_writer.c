/* variant/binary_writer.c: a container's items are written first, and then moved up to make room for its tables, whose
 * widths depend on them. */
#include "variant/binary_writer.h"

#include "base/limits.h"
#include "types/bytes_text.h"
#include "types/decimal.h"
#include "variant/binary_value.h"

#define SHORT_STRING_MAX_BYTES 63
#define DECIMAL4_DIGITS 9

/* The low `bytes` of the payload follow the header. */
static void put_primitive(Text *out, Primitive primitive, const void *payload, size_t bytes) {
    char *room = text_room(out, 1 + bytes);
    if (!room) return;
    *room = (char)(primitive << 2 | BASIC_PRIMITIVE);
    if (bytes) memcpy(room + 1, payload, bytes);
    out->len += 1 + bytes;
}

static void put_integer(Text *out, int64_t value) {
    uint32_t doublings = value == (int8_t)value ? 0 : value == (int16_t)value ? 1 : value == (int32_t)value ? 2 : 3;
    put_primitive(out, (Primitive)(PRIMITIVE_INT8 + doublings), &value, (size_t)1 << doublings);
}

static Status put_decimal(BinaryWriter *writer, Int128 unscaled, uint8_t scale) {
    static const uint8_t digits[] = {DECIMAL4_DIGITS, DECIMAL_I64_DIGITS, DECIMAL_MAX_DIGITS};
    for (uint32_t i = 0; i < COUNT_OF(digits); i++) {
        if (scale > digits[i] || integer_magnitude(unscaled) >= (UInt128)powers_of_ten[digits[i]]) continue;
        uint8_t payload[1 + sizeof unscaled] = {scale};
        memcpy(payload + 1, &unscaled, sizeof unscaled);
        put_primitive(&writer->bytes, (Primitive)(PRIMITIVE_DECIMAL4 + i), payload, 1 + (sizeof(int32_t) << i));
        return STATUS_OK;
    }
    return error_set(writer->error, STATUS_VALUE, "Parquet's Variant cannot hold an integer of 39 digits");
}

static void put_bytes(Text *out, Primitive primitive, Str bytes) {
    if (primitive == PRIMITIVE_STRING && bytes.len <= SHORT_STRING_MAX_BYTES)
        text_add_char(out, (char)(bytes.len << 2 | BASIC_SHORT_STRING));
    else
        put_primitive(out, primitive, &bytes.len, sizeof(uint32_t));
    text_add(out, bytes);
}

static void put_uuid(Text *out, Int128 uuid) {
    uint8_t bytes[UUID_BYTES];
    uuid_to_bytes(uuid, bytes);
    put_primitive(out, PRIMITIVE_UUID, bytes, sizeof bytes);
}

static Status put_scalar(BinaryWriter *writer, const Value *scalar) {
    Text *out = &writer->bytes;
    const void *integer = &scalar->integer;
    switch (scalar->type->id) {
    case TYPE_NULL: put_primitive(out, PRIMITIVE_NULL, NULL, 0); break;
    case TYPE_BOOLEAN: put_primitive(out, scalar->integer ? PRIMITIVE_TRUE : PRIMITIVE_FALSE, NULL, 0); break;
    case TYPE_BIGINT: put_integer(out, (int64_t)scalar->integer); break;
    case TYPE_HUGEINT:
    case TYPE_DECIMAL: return put_decimal(writer, scalar->integer, scalar->type->scale);
    case TYPE_FLOAT: put_primitive(out, PRIMITIVE_FLOAT, &(float){(float)scalar->real}, sizeof(float)); break;
    case TYPE_DOUBLE: put_primitive(out, PRIMITIVE_DOUBLE, &scalar->real, sizeof(double)); break;
    case TYPE_VARCHAR: put_bytes(out, PRIMITIVE_STRING, scalar->bytes); break;
    case TYPE_BLOB: put_bytes(out, PRIMITIVE_BINARY, scalar->bytes); break;
    case TYPE_UUID: put_uuid(out, scalar->integer); break;
    case TYPE_DATE: put_primitive(out, PRIMITIVE_DATE, integer, sizeof(int32_t)); break;
    case TYPE_TIME: put_primitive(out, PRIMITIVE_TIME, integer, sizeof(int64_t)); break;
    case TYPE_TIMESTAMP: put_primitive(out, PRIMITIVE_TIMESTAMP, integer, sizeof(int64_t)); break;
    case TYPE_TIMESTAMP_NS: put_primitive(out, PRIMITIVE_TIMESTAMP_NS, integer, sizeof(int64_t)); break;
    case TYPE_TIMESTAMPTZ: put_primitive(out, PRIMITIVE_TIMESTAMPTZ, integer, sizeof(int64_t)); break;
    case TYPE_TIMESTAMPTZ_NS: put_primitive(out, PRIMITIVE_TIMESTAMPTZ_NS, integer, sizeof(int64_t)); break;
    case TYPE_TIME_NS:
        error_hint(writer->error, "Cast it to TIME or VARCHAR first.");
        return error_set(writer->error, STATUS_VALUE, "Parquet's Variant cannot hold a time of day with nanoseconds");
    default: UNREACHABLE();
    }
    return STATUS_OK;
}

/* Its items are those from `first_item` on, and its bytes those from `start`. */
static Status close_container(BinaryWriter *writer, bool is_object, uint32_t first_item, size_t start) {
    const BinaryItem *items = writer->items.items;
    uint32_t end_item = writer->items.count, count = end_item - first_item;
    size_t item_bytes = writer->bytes.len - start;
    if (item_bytes >= LIMIT_VALUE_BYTES)
        return error_set(writer->error, STATUS_LIMIT, "a Variant is larger than the limit of 2 GB");
    bool is_large = count > UINT8_MAX;
    uint32_t count_bytes = is_large ? 4 : 1, offset_bytes = binary_width(item_bytes);
    uint32_t id_bytes = is_object ? binary_width(count ? items[end_item - 1].key_id : 0) : 0;
    size_t table_bytes = 1 + count_bytes + (size_t)count * (id_bytes + offset_bytes) + offset_bytes;
    if (!text_room(&writer->bytes, table_bytes + sizeof(uint32_t))) return STATUS_MEMORY;

    char *at = writer->bytes.ptr + start, *moved = memmove(at + table_bytes, at, item_bytes);
    uint32_t overwritten = load_u32(moved);
    uint32_t header = is_object ? (uint32_t)is_large << 4 | (id_bytes - 1) << 2 : (uint32_t)is_large << 2;
    *at++ = (char)((header | (offset_bytes - 1)) << 2 | (is_object ? BASIC_OBJECT : BASIC_ARRAY));
    at = binary_put_number(at, count, count_bytes);
    for (uint32_t i = first_item; is_object && i < end_item; i++) at = binary_put_number(at, items[i].key_id, id_bytes);
    for (uint32_t i = first_item; i < end_item; i++) at = binary_put_number(at, items[i].offset, offset_bytes);
    binary_put_number(at, item_bytes, offset_bytes);
    store_u32(moved, overwritten);
    writer->bytes.len += table_bytes;
    writer->items.count = first_item;
    return STATUS_OK;
}

/* Drops from the list the keys that are before this one. */
static bool is_omitted(VariantRef key, const Str **omitted, uint32_t *count) {
    for (; *count; ++*omitted, --*count) {
        int order = strcmp((const char *)key.at, (*omitted)->ptr);
        if (order <= 0) return order == 0;
    }
    return false;
}

/* Moves `ref` past the value. */
static Status put_value(BinaryWriter *writer, const KeySet *keys, VariantRef *ref, const Str *omitted,
                        uint32_t omitted_count) {
    VariantKind kind = variant_ref_kind(*ref);
    Value scalar;
    if (kind != VARIANT_OBJECT && kind != VARIANT_ARRAY) {
        TRY(variant_ref_scalar(writer->arena, *ref, &scalar));
        *ref = variant_ref_advance(*ref);
        return put_scalar(writer, &scalar);
    }
    uint32_t first_item = writer->items.count;
    size_t start = writer->bytes.len;
    for (*ref = variant_ref_advance(*ref); !variant_ref_is_end(*ref);) {
        BinaryItem item = {.offset = writer->bytes.len - start};
        if (kind == VARIANT_OBJECT) {
            VariantRef key = *ref;
            *ref = variant_ref_advance(key);
            if (is_omitted(key, &omitted, &omitted_count)) {
                *ref = variant_ref_after(*ref);
                continue;
            }
            TRY(variant_ref_scalar(writer->arena, key, &scalar));
            item.key_id = key_set_find(keys, scalar.bytes);
        }
        TRY(LIST_PUSH(writer->arena, &writer->items, item));
        TRY(put_value(writer, keys, ref, NULL, 0));
    }
    *ref = variant_ref_advance(*ref);
    return close_container(writer, kind == VARIANT_OBJECT, first_item, start);
}

static Status take_result(BinaryWriter *writer, Str *out) {
    if (writer->bytes.failed) return STATUS_MEMORY;
    out->len = writer->bytes.len;
    writer->bytes.len = 0;
    return ARENA_COPY(writer->arena, writer->bytes.ptr, out->len, &out->ptr);
}

Status binary_write_scalar(BinaryWriter *writer, const Value *scalar, Str *out) {
    if (scalar->is_null) {
        *out = STR("\0");
        return STATUS_OK;
    }
    TRY(put_scalar(writer, scalar));
    return take_result(writer, out);
}

Status binary_write_container(BinaryWriter *writer, const KeySet *keys, VariantRef ref, const Str *omitted,
                              uint32_t omitted_count, Str *out) {
    TRY(put_value(writer, keys, &ref, omitted, omitted_count));
    return take_result(writer, out);
}
