/* variant/binary_value.c: from Parquet's Variant encoding to Tally's.
 *
 * Offsets may point anywhere in their container, so a few hundred bytes could name the same part over and over and
 * stand for a value of any size. In a sound value no byte is read twice, so bytes are counted down as they are read. */
#include "variant/binary_value.h"

#include <stdlib.h>

#include "base/limits.h"
#include "types/bytes_text.h"
#include "types/characters.h"
#include "types/decimal.h"

/* The bytes after the header; of a string, those of its length. */
static const struct {
    uint8_t bytes;
    TypeId type;
} primitives[] = {
    [PRIMITIVE_NULL] = {0, TYPE_NULL},
    [PRIMITIVE_TRUE] = {0, TYPE_BOOLEAN},
    [PRIMITIVE_FALSE] = {0, TYPE_BOOLEAN},
    [PRIMITIVE_INT8] = {1, TYPE_TINYINT},
    [PRIMITIVE_INT16] = {2, TYPE_SMALLINT},
    [PRIMITIVE_INT32] = {4, TYPE_INTEGER},
    [PRIMITIVE_INT64] = {8, TYPE_BIGINT},
    [PRIMITIVE_DOUBLE] = {8, TYPE_DOUBLE},
    [PRIMITIVE_DECIMAL4] = {5, TYPE_DECIMAL},
    [PRIMITIVE_DECIMAL8] = {9, TYPE_DECIMAL},
    [PRIMITIVE_DECIMAL16] = {17, TYPE_DECIMAL},
    [PRIMITIVE_DATE] = {4, TYPE_DATE},
    [PRIMITIVE_TIMESTAMPTZ] = {8, TYPE_TIMESTAMPTZ},
    [PRIMITIVE_TIMESTAMP] = {8, TYPE_TIMESTAMP},
    [PRIMITIVE_FLOAT] = {4, TYPE_FLOAT},
    [PRIMITIVE_BINARY] = {4, TYPE_BLOB},
    [PRIMITIVE_STRING] = {4, TYPE_VARCHAR},
    [PRIMITIVE_TIME] = {8, TYPE_TIME},
    [PRIMITIVE_TIMESTAMPTZ_NS] = {8, TYPE_TIMESTAMPTZ_NS},
    [PRIMITIVE_TIMESTAMP_NS] = {8, TYPE_TIMESTAMP_NS},
    [PRIMITIVE_UUID] = {16, TYPE_UUID},
};

#define KEY_SHOWN_CHARACTERS 80

static Str shown_key(Str key) { return str_slice(key, 0, characters_offset(key, KEY_SHOWN_CHARACTERS)); }

Status binary_fail_field_id(Error *error, const Metadata *metadata, uint32_t id) {
    return binary_fail(error, "an object has field id %u, but the metadata has %u keys", id, metadata->key_count);
}

Status binary_fail_repeated_key(Error *error, Str key) {
    return binary_fail(error, "an object has the key \"%.*s\" twice", STR_ARG(shown_key(key)));
}

/* Account for the first `bytes` of a value. */
ALWAYS_INLINE Status consume(Decoder *decoder, Str value, uint64_t bytes, size_t *unread_bytes) {
    if (UNLIKELY(bytes > value.len)) return binary_fail(decoder->error, "a value is cut short");
    if (UNLIKELY(bytes > *unread_bytes)) return binary_fail(decoder->error, "the parts of a value overlap");
    *unread_bytes -= bytes;
    return STATUS_OK;
}

ALWAYS_INLINE Int128 load_signed(const char *at, size_t bytes) {
    switch (bytes) {
    case 1: return (int8_t)at[0];
    case 2: return (int16_t)binary_number((const uint8_t *)at, 2, 0);
    case 4: return (int32_t)load_u32(at);
    case 8: return (int64_t)load_u64(at);
    default: return (Int128)((UInt128)load_u64(at + 8) << 64 | load_u64(at));
    }
}

static Status add_string(Decoder *decoder, Str text) {
    if (UNLIKELY(!str_is_utf8(text))) return binary_fail(decoder->error, "a string is not valid UTF-8");
    variant_add_string(&decoder->builder, text);
    return STATUS_OK;
}

static Status add_decimal(Decoder *decoder, uint8_t scale, Int128 unscaled) {
    if (scale > DECIMAL_MAX_DIGITS)
        return binary_fail(decoder->error, "a decimal has scale %d, and the most is %d", scale, DECIMAL_MAX_DIGITS);
    if (integer_magnitude(unscaled) >= (UInt128)powers_of_ten[DECIMAL_MAX_DIGITS])
        return binary_fail(decoder->error, "a decimal has more than %d digits", DECIMAL_MAX_DIGITS);
    variant_add_exact(&decoder->builder, unscaled, scale);
    return STATUS_OK;
}

static Status add_primitive(Decoder *decoder, Str value, size_t *unread_bytes) {
    uint32_t primitive = (uint8_t)value.ptr[0] >> 2;
    if (UNLIKELY(primitive >= COUNT_OF(primitives)))
        return binary_fail(decoder->error, "a value has the unknown primitive type %u", primitive);
    TypeId type = primitives[primitive].type;
    size_t bytes = primitives[primitive].bytes;
    TRY(consume(decoder, value, 1 + bytes, unread_bytes));
    const char *at = value.ptr + 1;
    VariantBuilder *builder = &decoder->builder;
    Value scalar = {0};
    switch (type) {
    case TYPE_NULL: variant_add_null(builder); return STATUS_OK;
    case TYPE_BOOLEAN: variant_add_boolean(builder, primitive == PRIMITIVE_TRUE); return STATUS_OK;
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INTEGER:
    case TYPE_BIGINT: variant_add_exact(builder, load_signed(at, bytes), 0); return STATUS_OK;
    case TYPE_DECIMAL: return add_decimal(decoder, (uint8_t)at[0], load_signed(at + 1, bytes - 1));
    case TYPE_FLOAT:
    case TYPE_DOUBLE: {
        double aligned;
        scalar = value_load(type_of(type), memcpy(&aligned, at, bytes), 0);
        break;
    }
    case TYPE_BLOB:
    case TYPE_VARCHAR:
        scalar.bytes = (Str){at + bytes, load_u32(at)};
        TRY(consume(decoder, (Str){at + bytes, value.len - 1 - bytes}, scalar.bytes.len, unread_bytes));
        if (type == TYPE_VARCHAR) return add_string(decoder, scalar.bytes);
        break;
    case TYPE_UUID: scalar.integer = uuid_from_bytes(at); break;
    default:
        scalar.integer = load_signed(at, bytes);
        if (type == TYPE_TIME && (scalar.integer < 0 || scalar.integer > MICROS_PER_DAY))
            return binary_fail(decoder->error, "a time lies outside the day");
        break;
    }
    scalar.type = type_of(type);
    variant_add_value(builder, &scalar);
    return STATUS_OK;
}

Status decoder_begin(Decoder *decoder, bool is_object) {
    if (UNLIKELY(++decoder->depth > LIMIT_NESTING))
        return error_set(decoder->error, STATUS_LIMIT, "a Variant is nested deeper than the limit of %u levels",
                         LIMIT_NESTING);
    if (is_object)
        variant_begin_object(&decoder->builder);
    else
        variant_begin_array(&decoder->builder);
    return STATUS_OK;
}

/* Every object spells out its keys, so a small value with long keys can grow very large. */
Status decoder_end(Decoder *decoder) {
    decoder->depth--;
    variant_end(&decoder->builder);
    return variant_check(&decoder->builder, decoder->error);
}

static Status add_value(Decoder *decoder, Str value, size_t *unread_bytes);

static Status add_array(Decoder *decoder, Str value, size_t *unread_bytes) {
    Container array;
    TRY(container_open(decoder->error, value, false, &array));
    TRY(consume(decoder, value, (size_t)(array.items.ptr - value.ptr), unread_bytes));
    TRY(decoder_begin(decoder, false));
    for (uint32_t i = 0; i < array.count; i++) {
        Str element;
        TRY(container_item(decoder->error, &array, i, &element));
        TRY(add_value(decoder, element, unread_bytes));
    }
    return decoder_end(decoder);
}

ALWAYS_INLINE Str key_at(const Decoder *decoder, const Container *object, uint32_t index) {
    return metadata_key(decoder->metadata, binary_number(object->ids, object->id_bytes, index));
}

/* Keys are short, and mostly differ in their first bytes. */
ALWAYS_INLINE int compare_keys(Str a, Str b) {
    if (a.len && b.len && a.ptr[0] != b.ptr[0]) return (uint8_t)a.ptr[0] - (uint8_t)b.ptr[0];
    return str_compare(a, b);
}

typedef struct PlacedKey {
    Str key;
    uint32_t index;
} PlacedKey;

static int compare_placed_keys(const void *a, const void *b) {
    return compare_keys(((const PlacedKey *)a)->key, ((const PlacedKey *)b)->key);
}

/* Some writers sort by UTF-16, by field id or not at all. */
static Status sort_fields(Decoder *decoder, FieldCursor *cursor) {
    uint32_t count = cursor->object.count, *order;
    TRY(ARENA_ARRAY(decoder->arena, count, &order));
    ArenaMark mark = arena_mark(decoder->arena);
    PlacedKey *keys;
    TRY(ARENA_ARRAY(decoder->arena, count, &keys));
    for (uint32_t i = 0; i < count; i++) keys[i] = (PlacedKey){key_at(decoder, &cursor->object, i), i};
    qsort(keys, count, sizeof *keys, compare_placed_keys);
    for (uint32_t i = 0; i < count; i++) {
        if (i && str_equal(keys[i - 1].key, keys[i].key)) return binary_fail_repeated_key(decoder->error, keys[i].key);
        order[i] = keys[i].index;
    }
    arena_rewind(decoder->arena, mark);
    cursor->order = order;
    return STATUS_OK;
}

static Status open_fields(Decoder *decoder, Str value, size_t unread_bytes, FieldCursor *out) {
    *out = (FieldCursor){.unread_bytes = unread_bytes};
    Container *object = &out->object;
    TRY(container_open(decoder->error, value, true, object));
    TRY(consume(decoder, value, (size_t)(object->items.ptr - value.ptr), &out->unread_bytes));
    bool ascends = true;
    Str previous = {0};
    for (uint32_t i = 0; i < object->count; i++) {
        uint32_t id = binary_number(object->ids, object->id_bytes, i);
        if (UNLIKELY(id >= decoder->metadata->key_count))
            return binary_fail_field_id(decoder->error, decoder->metadata, id);
        Str key = metadata_key(decoder->metadata, id);
        ascends = ascends && (!i || compare_keys(previous, key) < 0);
        previous = key;
    }
    return ascends ? STATUS_OK : sort_fields(decoder, out);
}

Status field_cursor_open(Decoder *decoder, Str object, FieldCursor *out) {
    return open_fields(decoder, object, object.len, out);
}

Status field_cursor_add_before(Decoder *decoder, FieldCursor *cursor, const Str *limit) {
    for (; cursor->done < cursor->object.count; cursor->done++) {
        uint32_t index = cursor->order ? cursor->order[cursor->done] : cursor->done;
        Str key = key_at(decoder, &cursor->object, index), value;
        int order = limit ? compare_keys(key, *limit) : -1;
        if (order > 0) break;
        if (!order)
            return binary_fail(decoder->error, "the shredded field \"%.*s\" is also in its object's value",
                               STR_ARG(shown_key(key)));
        TRY(container_item(decoder->error, &cursor->object, index, &value));
        variant_add_string(&decoder->builder, key);
        TRY(add_value(decoder, value, &cursor->unread_bytes));
    }
    return STATUS_OK;
}

static Status add_object(Decoder *decoder, Str value, size_t *unread_bytes) {
    FieldCursor fields;
    TRY(open_fields(decoder, value, *unread_bytes, &fields));
    TRY(decoder_begin(decoder, true));
    TRY(field_cursor_add_before(decoder, &fields, NULL));
    *unread_bytes = fields.unread_bytes;
    return decoder_end(decoder);
}

static Status add_value(Decoder *decoder, Str value, size_t *unread_bytes) {
    switch (binary_basic_type(value)) {
    case BASIC_PRIMITIVE: return add_primitive(decoder, value, unread_bytes);
    case BASIC_OBJECT: return add_object(decoder, value, unread_bytes);
    case BASIC_ARRAY: return add_array(decoder, value, unread_bytes);
    case BASIC_SHORT_STRING: break;
    }
    Str text = {value.ptr + 1, (uint8_t)value.ptr[0] >> 2};
    TRY(consume(decoder, value, 1 + text.len, unread_bytes));
    return add_string(decoder, text);
}

Status decoder_add(Decoder *decoder, Str value) {
    if (UNLIKELY(!value.len)) return binary_fail(decoder->error, "a value is empty");
    size_t unread_bytes = value.len;
    return add_value(decoder, value, &unread_bytes);
}
