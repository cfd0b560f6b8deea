#include "format/parquet/convert.h"

#include <math.h>

#include "format/parquet/values.h"
#include "function/cast.h"
#include "types/bytes_text.h"
#include "types/calendar.h"
#include "types/characters.h"
#include "types/decimal.h"
#include "types/half.h"

#define JULIAN_DAY_OF_1970 2440588

ALWAYS_INLINE void resize_loop(Physical to, const void *stored, Physical from, size_t count, void *out) {
    for (size_t i = 0; i < count; i++) integer_store(to, out, i, integer_load(from, stored, i));
}

static void resize(const SchemaNode *leaf, const void *stored, size_t count, void *out) {
    if (leaf->format.stored == STORED_INT64) {
        resize_loop(PHYSICAL_I128, stored, PHYSICAL_I64, count, out);
        return;
    }
    switch (physical_bytes(leaf->type->physical)) {
    case 1: resize_loop(PHYSICAL_I8, stored, PHYSICAL_I32, count, out); break;
    case 2: resize_loop(PHYSICAL_I16, stored, PHYSICAL_I32, count, out); break;
    case 8: resize_loop(PHYSICAL_I64, stored, PHYSICAL_I32, count, out); break;
    default: resize_loop(PHYSICAL_I128, stored, PHYSICAL_I32, count, out); break;
    }
}

/* The largest value and its negation stand for the infinities in every unit. */
static bool millis_to_micros(Stored from, const void *stored, size_t count, int64_t *out) {
    for (size_t i = 0; i < count; i++) {
        int64_t millis = from == STORED_INT32 ? ((const int32_t *)stored)[i] : ((const int64_t *)stored)[i];
        if (LIKELY(!__builtin_mul_overflow(millis, 1000, &out[i]))) continue;
        if (millis != INT64_MAX && millis != -INT64_MAX) return false;
        out[i] = millis;
    }
    return true;
}

/* Nanoseconds, then a Julian day. The sum wraps, which undoes Spark's own wrapping for distant dates. */
static int64_t int96_to_micros(const char *bytes) {
    int64_t days = (int64_t)(int32_t)load_u32(bytes + 8) - JULIAN_DAY_OF_1970, nanos = (int64_t)load_u64(bytes);
    return (int64_t)((uint64_t)days * MICROS_PER_DAY + (uint64_t)(nanos / 1000));
}

static bool int96_to_nanos(const Str *stored, size_t count, int64_t *out) {
    for (size_t i = 0; i < count; i++) {
        int64_t days = (int64_t)(int32_t)load_u32(stored[i].ptr + 8) - JULIAN_DAY_OF_1970;
        if (!timestamp_make(days, (int64_t)load_u64(stored[i].ptr), NANOS_PER_DAY, &out[i])) return false;
    }
    return true;
}

static bool bytes_to_decimals(const Str *stored, size_t count, Physical physical, void *out) {
    for (size_t i = 0; i < count; i++) {
        Int128 value;
        if (!decimal_from_big_endian(stored[i], &value) || (physical == PHYSICAL_I64 && value != (int64_t)value))
            return false;
        integer_store(physical, out, i, value);
    }
    return true;
}

static double huge_decimal_to_double(Str bytes, int32_t scale) {
    long double value = bytes.len && bytes.ptr[0] & 0x80 ? -1 : 0;
    for (size_t i = 0; i < bytes.len; i++) value = value * 256 + (uint8_t)bytes.ptr[i];
    return (double)(value / powl(10, scale));
}

static UInt128 swap_bytes(UInt128 value) {
    return (UInt128)__builtin_bswap64((uint64_t)value) << 64 | __builtin_bswap64((uint64_t)(value >> 64));
}

/* The months, days and milliseconds are all unsigned. */
static bool bytes_to_intervals(const Str *stored, size_t count, Interval *out) {
    for (size_t i = 0; i < count; i++) {
        uint32_t months = load_u32(stored[i].ptr), days = load_u32(stored[i].ptr + 4);
        if ((months | days) > INT32_MAX) return false;
        out[i] = (Interval){(int32_t)months, (int32_t)days, (int64_t)load_u32(stored[i].ptr + 8) * 1000};
    }
    return true;
}

/* False if a value is beyond the type's range. */
static bool convert(const SchemaNode *leaf, const void *stored, size_t count, void *out) {
    const Str *views = stored;
    switch (leaf->format.conversion) {
    case CONVERT_NOTHING: memcpy(out, stored, count * stored_value_bytes(&leaf->format)); break;
    case CONVERT_WIDTH: resize(leaf, stored, count, out); break;
    case CONVERT_MILLIS: return millis_to_micros(leaf->format.stored, stored, count, out);
    case CONVERT_DECIMAL: return bytes_to_decimals(views, count, leaf->type->physical, out);
    case CONVERT_INT96:
        if (type_has_nanos(leaf->type)) return int96_to_nanos(views, count, out);
        for (size_t i = 0; i < count; i++) ((int64_t *)out)[i] = int96_to_micros(views[i].ptr);
        break;
    case CONVERT_HUGE_DECIMAL:
        for (size_t i = 0; i < count; i++) ((double *)out)[i] = huge_decimal_to_double(views[i], leaf->format.scale);
        break;
    case CONVERT_UUID:
        for (size_t i = 0; i < count; i++) ((Int128 *)out)[i] = uuid_from_bytes(views[i].ptr);
        break;
    case CONVERT_FLOAT16:
        for (size_t i = 0; i < count; i++) ((float *)out)[i] = half_to_float(views[i].ptr);
        break;
    case CONVERT_INTERVAL: return bytes_to_intervals(views, count, out);
    }
    return true;
}

/* Decimals and times of day have room for values that they must not have, and on which arithmetic would go wrong. */
static bool are_within_type(const Type *type, const void *values, size_t count) {
    if (type->id != TYPE_DECIMAL && !type_is_time(type)) return true;
    IntegerRange range = type_is_time(type) ? (IntegerRange){0, type_ticks_per_day(type)} : type_range(type);
    if (type->physical == PHYSICAL_I128) {
        bool within = true;
        for (size_t i = 0; i < count; i++) within &= range_holds(range, ((const Int128 *)values)[i]);
        return within;
    }
    const uint64_t *words = values;
    uint64_t min = (uint64_t)range.min, max = (uint64_t)range.max, signs = 0;
    for (size_t i = 0; i < count; i++) signs |= (words[i] - min) | (max - words[i]);
    return (int64_t)signs >= 0;
}

Status convert_stored(Arena *arena, Error *error, const SchemaNode *leaf, void *stored, uint32_t count,
                      const Type *type, Vector *out) {
    *out = (Vector){.type = leaf->type, .kind = VECTOR_FLAT, .count = count + 1, .data = stored};
    bool is_converted = leaf->format.conversion != CONVERT_NOTHING;
    if (is_converted) TRY(vector_new(arena, leaf->type, count + 1, out));
    if ((is_converted && !convert(leaf, stored, count, out->data)) || !are_within_type(leaf->type, out->data, count))
        return error_set(error, STATUS_CORRUPT, "a value is out of range for %s", type_name(arena, leaf->type));
    size_t value_bytes = physical_bytes(leaf->type->physical);
    memset((uint8_t *)out->data + count * value_bytes, 0, value_bytes);
    if (type_equal(leaf->type, type)) return STATUS_OK;
    TRY(cast_vector_in(leaf->format.zone, arena, error, out, type, CAST_OR_FAIL, out));
    out->valid = NULL;
    return vector_flatten(arena, out, out);
}

bool convert_from_plain(const SchemaNode *leaf, Str plain, Value *out) {
    const LeafFormat *format = &leaf->format;
    if (!plain.ptr || (format->stored != STORED_BYTES && plain.len != MAX(format->fixed_bytes, 1))) return false;
    union {
        Str view;
        int32_t int32;
        int64_t int64;
        Int128 int128;
    } stored = {.view = plain}, converted;
    if (!stored_as_view(format->stored)) memcpy(&stored, plain.ptr, plain.len);
    if (!convert(leaf, &stored, 1, &converted) || !are_within_type(leaf->type, &converted, 1)) return false;
    *out = value_load(leaf->type, &converted, 0);
    if (leaf->type->id == TYPE_BOOLEAN) return out->integer <= 1;
    if (leaf->type->id == TYPE_VARCHAR) return str_is_utf8(plain); /* A bound may have been cut mid-character. */
    return format->conversion != CONVERT_WIDTH || format->stored != STORED_INT32 || out->integer == stored.int32;
}

static bool float_to_plain(const Value *value, uint8_t *buffer) {
    value_store(value, buffer, 0);
    return value->real != 0 && !isnan(value->real); /* Zero and NaN have several spellings. */
}

bool convert_to_plain(const SchemaNode *leaf, const Value *value, uint8_t buffer[PLAIN_VALUE_MAX_BYTES], Str *out) {
    const LeafFormat *format = &leaf->format;
    if (leaf->type->physical == PHYSICAL_STRING) {
        *out = value->bytes;
        return true;
    }
    if (!format->fixed_bytes || format->fixed_bytes > PLAIN_VALUE_MAX_BYTES) return false;
    *out = (Str){(const char *)buffer, format->fixed_bytes};
    UInt128 bits = (UInt128)value->integer;
    switch (format->conversion) {
    case CONVERT_NOTHING:
        if (type_is_float(leaf->type)) return float_to_plain(value, buffer);
        break;
    case CONVERT_WIDTH: break;
    case CONVERT_MILLIS:
        if (value->integer % 1000) return false;
        bits = (UInt128)(value->integer / 1000);
        break;
    case CONVERT_DECIMAL: bits = swap_bytes(bits << 8 * (sizeof bits - format->fixed_bytes)); break;
    case CONVERT_UUID: uuid_to_bytes(value->integer, buffer); return true;
    default: return false;
    }
    memcpy(buffer, &bits, sizeof bits);
    return true;
}
