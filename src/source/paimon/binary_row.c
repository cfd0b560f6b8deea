#include "source/paimon/binary_row.h"

#include <math.h>

#include "base/murmur.h"
#include "types/calendar.h"
#include "types/characters.h"
#include "types/decimal.h"

#define SLOT_BYTES ((size_t)8)
#define HEADER_BITS 8
#define BUCKET_SEED 42
#define INLINE_MARK 0x80u
#define COMPACT_TIME_DIGITS 3
#define NANOS_PER_MILLI 1000000

static size_t slot_offset(uint32_t field_count, uint32_t field) {
    return (((size_t)field_count + HEADER_BITS + 63) / 64 + field) * SLOT_BYTES;
}

/* Of a slot that holds an integer. */
static size_t spare_bits(const Type *type) {
    size_t bytes = physical_bytes(type->physical);
    assert(bytes && bytes <= SLOT_BYTES);
    return 8 * (SLOT_BYTES - bytes);
}

bool binary_row_open(Str bytes, BinaryRow *out) {
    if (bytes.len < sizeof(uint32_t)) return false;
    *out = (BinaryRow){{bytes.ptr + sizeof(uint32_t), bytes.len - sizeof(uint32_t)},
                       __builtin_bswap32(load_u32(bytes.ptr))};
    return !out->field_count || slot_offset(out->field_count, out->field_count) <= out->bytes.len;
}

static bool get_outside(const BinaryRow *row, uint64_t slot, size_t length, Str *out) {
    if ((slot >> 32) + length > row->bytes.len) return false;
    *out = (Str){row->bytes.ptr + (slot >> 32), length};
    return true;
}

static bool get_timestamp(const BinaryRow *row, uint64_t slot, const PaimonScalar *scalar, Int128 *out) {
    Int128 nanos = (Int128)(int64_t)slot * NANOS_PER_MILLI;
    if (scalar->size > COMPACT_TIME_DIGITS) {
        Str millis;
        if (!get_outside(row, slot, SLOT_BYTES, &millis)) return false;
        nanos = (Int128)(int64_t)load_u64(millis.ptr) * NANOS_PER_MILLI + (uint32_t)slot;
    }
    *out = type_has_nanos(scalar->type) ? nanos : integer_divide(nanos, NANOS_PER_MICRO, ROUND_DOWN);
    return true;
}

bool binary_row_get(const BinaryRow *row, uint32_t field, const PaimonScalar *scalar, Value *out) {
    const Type *type = scalar->type;
    if (field >= row->field_count) return false;
    *out = (Value){.type = type, .is_null = (uint8_t)row->bytes.ptr[1 + field / 8] >> field % 8 & 1};
    if (out->is_null) return true;
    const char *at = row->bytes.ptr + slot_offset(row->field_count, field);
    uint64_t slot = load_u64(at);
    Str bytes;
    if (type->physical == PHYSICAL_STRING) {
        uint8_t last = (uint8_t)at[SLOT_BYTES - 1];
        if (!(last & INLINE_MARK)) return get_outside(row, slot, (uint32_t)slot, &out->bytes);
        out->bytes = (Str){at, last & ~INLINE_MARK};
        return out->bytes.len < SLOT_BYTES;
    }
    if (type_is_timestamp(type)) return get_timestamp(row, slot, scalar, &out->integer);
    if (type->physical == PHYSICAL_I128)
        return get_outside(row, slot, (uint32_t)slot, &bytes) && decimal_from_big_endian(bytes, &out->integer);
    union {
        uint64_t slot;
        int32_t millis;
        float single;
        double real;
    } word = {slot};
    if (type_is_float(type))
        out->real = type->id == TYPE_FLOAT ? word.single : word.real;
    else if (type->id == TYPE_TIME)
        out->integer = (Int128)word.millis * MICROS_PER_MILLI;
    else
        out->integer = (int64_t)(slot << spare_bits(type)) >> spare_bits(type);
    return true;
}

bool binary_value_is_valid(const Value *value) {
    const Type *type = value->type;
    if (value->is_null || type->id == TYPE_BLOB || type_is_float(type)) return true;
    if (type->id == TYPE_VARCHAR) return str_is_utf8(value->bytes);
    if (type->id == TYPE_TIME) return value->integer >= 0 && value->integer <= MICROS_PER_DAY;
    if (type->id == TYPE_DATE) return date_is_finite(value->integer);
    if (type_is_timestamp(type)) return fits_int64(value->integer) && timestamp_is_finite((int64_t)value->integer);
    return range_holds(type_range(type), value->integer);
}

void binary_value_round_up(Value *value) {
    if (!value->is_null && type_has_nanos(value->type) && value->integer % NANOS_PER_MICRO == 0)
        value->integer += NANOS_PER_MICRO - 1;
}

int paimon_compare(const Value *a, const Value *b, uint32_t count) {
    for (const Value *end = a + count; a < end; a++, b++) {
        int order = a->is_null || b->is_null ? b->is_null - a->is_null : value_compare(a, b);
        if (!order && !a->is_null && type_is_float(a->type) && a->real == 0)
            order = !!signbit(b->real) - !!signbit(a->real);
        if (order) return order;
    }
    return 0;
}

/* Buckets */

/* Gives the slot. What does not fit goes to `row + *end`, where all is zero. */
static uint64_t put_value(const PaimonScalar *scalar, const Value *value, char *row, size_t *end) {
    const Type *type = scalar->type;
    uint64_t outside = (uint64_t)*end << 32, slot = 0;
    char *tail = row + *end;
    if (type->physical == PHYSICAL_STRING) {
        size_t length = value->bytes.len;
        bytes_copy(length < SLOT_BYTES ? (char *)&slot : tail, value->bytes.ptr, length);
        if (length < SLOT_BYTES) return slot | (uint64_t)(length | INLINE_MARK) << 56;
        *end += (length + SLOT_BYTES - 1) / SLOT_BYTES * SLOT_BYTES;
        return outside | length;
    }
    if (type->physical == PHYSICAL_I128) {
        *end += sizeof(Int128);
        return outside | decimal_to_big_endian(value->integer, tail);
    }
    if (type_is_timestamp(type)) {
        int64_t ticks = (int64_t)value->integer, per_milli = type_has_nanos(type) ? NANOS_PER_MILLI : MICROS_PER_MILLI;
        if (scalar->size <= COMPACT_TIME_DIGITS) return (uint64_t)floor_divide(ticks, per_milli);
        store_u64(tail, (uint64_t)floor_divide(ticks, per_milli));
        *end += SLOT_BYTES;
        return outside | (uint64_t)(floor_modulo(ticks, per_milli) * (NANOS_PER_MILLI / per_milli));
    }
    if (type->id == TYPE_TIME) return (uint32_t)(value->integer / MICROS_PER_MILLI);
    return (uint64_t)value->integer & UINT64_MAX >> spare_bits(type);
}

Status binary_row_bucket(Arena *scratch, const PaimonSchema *schema, const Value *values, int32_t bucket_count,
                         int32_t *out) {
    uint32_t count = schema->bucket_key.count;
    size_t end = slot_offset(count, count), room = end;
    for (uint32_t i = 0; i < count; i++)
        room += sizeof(Int128) + (values[i].type->physical == PHYSICAL_STRING ? values[i].bytes.len : 0);
    char *row;
    TRY(ARENA_ZEROS(scratch, room, &row));
    for (uint32_t i = 0; i < count; i++)
        store_u64(row + slot_offset(count, i),
                  put_value(paimon_column_scalar(schema, schema->bucket_key.items[i]), &values[i], row, &end));
    int32_t rest = (int32_t)murmur3_32((Str){row, end}, BUCKET_SEED) % bucket_count;
    *out = rest < 0 ? -rest : rest;
    return STATUS_OK;
}
