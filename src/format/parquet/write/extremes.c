#include "format/parquet/write/extremes.h"

#include <math.h>

#include "types/characters.h"

#define BOUND_MAX_BYTES 64

static bool is_unsigned(const WriteNode *leaf) {
    return leaf->type->id >= TYPE_UTINYINT && leaf->type->id <= TYPE_UBIGINT;
}

/* How a number is laid out and compared. */
static Physical number_layout(const WriteNode *leaf) {
    switch (leaf->stored) {
    case STORED_BOOLEAN: return PHYSICAL_U8;
    case STORED_INT32: return is_unsigned(leaf) ? PHYSICAL_U32 : PHYSICAL_I32;
    case STORED_INT64: return is_unsigned(leaf) ? PHYSICAL_U64 : PHYSICAL_I64;
    default: return leaf->type->physical;
    }
}

ALWAYS_INLINE int compare_bytes(Str a, Str b) {
    if (a.len >= 8 && b.len >= 8) {
        uint64_t left = __builtin_bswap64(load_u64(a.ptr)), right = __builtin_bswap64(load_u64(b.ptr));
        if (left != right) return left < right ? -1 : 1;
    } else if (a.len && b.len && a.ptr[0] != b.ptr[0]) {
        return (uint8_t)a.ptr[0] - (uint8_t)b.ptr[0];
    }
    return str_compare(a, b);
}

ALWAYS_INLINE int compare_signed_bytes(Str a, Str b) {
    return (a.ptr[0] ^ b.ptr[0]) & 0x80 ? (int8_t)a.ptr[0] - (int8_t)b.ptr[0] : compare_bytes(a, b);
}

static bool has_signed_bytes(const WriteNode *leaf) { return type_is_numeric(leaf->type); }

int extremes_compare(const WriteNode *leaf, Str a, Str b) {
    if (leaf->stored >= STORED_BYTES) return has_signed_bytes(leaf) ? compare_signed_bytes(a, b) : compare_bytes(a, b);
    Physical physical = number_layout(leaf);
    if (type_is_float(leaf->type)) {
        double left = real_load(physical, a.ptr, 0), right = real_load(physical, b.ptr, 0);
        return (left > right) - (left < right);
    }
    Int128 left = integer_load(physical, a.ptr, 0), right = integer_load(physical, b.ptr, 0);
    return (left > right) - (left < right);
}

static Extremes numbers_at(const void *values, size_t value_bytes, size_t least, size_t greatest) {
    const char *bytes = values;
    return (Extremes){
        {bytes + least * value_bytes, value_bytes}, {bytes + greatest * value_bytes, value_bytes}, true, 0};
}

/* Unsigned numbers compare as signed ones once `flip` has changed their top bit. */
ALWAYS_INLINE Extremes find_integers(Physical physical, const void *values, size_t count, int64_t flip) {
    int64_t min = INT64_MAX, max = INT64_MIN;
    size_t least = 0, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t value = (int64_t)integer_load(physical, values, i) ^ flip;
        if (value < min) min = value, least = i;
        if (value > max) max = value, greatest = i;
    }
    return numbers_at(values, physical_bytes(physical), least, greatest);
}

ALWAYS_INLINE Extremes find_reals(Physical physical, const void *values, size_t count) {
    size_t first = 0;
    while (first < count && isnan(real_load(physical, values, first))) first++;
    if (first == count) return (Extremes){.nan_count = count};
    double min = real_load(physical, values, first), max = min;
    size_t least = first, greatest = first, nan_count = first;
    for (size_t i = first; i < count; i++) {
        double value = real_load(physical, values, i);
        if (value < min) min = value, least = i;
        if (value > max) max = value, greatest = i;
        nan_count += value != value;
    }
    Extremes found = numbers_at(values, physical_bytes(physical), least, greatest);
    found.nan_count = nan_count;
    return found;
}

ALWAYS_INLINE Extremes find_strings(const Str *values, size_t count, bool is_signed) {
    Str min = values[0], max = min;
    for (size_t i = 1; i < count; i++) {
        if ((is_signed ? compare_signed_bytes(values[i], max) : compare_bytes(values[i], max)) > 0)
            max = values[i];
        else if ((is_signed ? compare_signed_bytes(values[i], min) : compare_bytes(values[i], min)) < 0)
            min = values[i];
    }
    return (Extremes){min, max, true, 0};
}

Extremes extremes_find(const WriteNode *leaf, const void *values, size_t count) {
    if (!count || leaf->type->id == TYPE_INTERVAL) return (Extremes){0};
    Extremes found;
    switch (leaf->stored) {
    case STORED_BOOLEAN:
        found = find_integers(PHYSICAL_I32, values, count, 0);
        found.min.len = found.max.len = 1;
        return found;
    case STORED_INT32: return find_integers(PHYSICAL_I32, values, count, is_unsigned(leaf) ? INT64_MIN : 0);
    case STORED_INT64: return find_integers(PHYSICAL_I64, values, count, is_unsigned(leaf) ? INT64_MIN : 0);
    case STORED_FLOAT: return find_reals(PHYSICAL_F32, values, count);
    case STORED_DOUBLE: return find_reals(PHYSICAL_F64, values, count);
    default: return has_signed_bytes(leaf) ? find_strings(values, count, true) : find_strings(values, count, false);
    }
}

void extremes_merge(const WriteNode *leaf, const Extremes *from, Extremes *into) {
    into->nan_count += from->nan_count;
    if (!from->is_known) return;
    if (!into->is_known || extremes_compare(leaf, from->min, into->min) < 0) into->min = from->min;
    if (!into->is_known || extremes_compare(leaf, from->max, into->max) > 0) into->max = from->max;
    into->is_known = true;
}

static size_t prefix_bytes(Str value, bool is_text) {
    size_t bytes = MIN(value.len, BOUND_MAX_BYTES);
    while (is_text && bytes < value.len && byte_continues_character(value.ptr[bytes])) bytes--;
    return bytes;
}

/* The longest short prefix whose last byte can be raised, leaving text as valid UTF-8; else the whole value. */
static size_t raisable_bytes(Str value, bool is_text) {
    if (value.len <= BOUND_MAX_BYTES) return value.len;
    for (size_t bytes = BOUND_MAX_BYTES; bytes; bytes--) {
        uint8_t last = (uint8_t)value.ptr[bytes - 1];
        if (is_text ? !byte_continues_character(value.ptr[bytes]) && last != 0x7F && last != 0xBF : last != UINT8_MAX)
            return bytes;
    }
    return value.len;
}

Status extremes_store(Arena *arena, const WriteNode *leaf, const Extremes *extremes, StoredBounds *out) {
    bool is_text = leaf->type->id == TYPE_VARCHAR;
    Str min = {extremes->min.ptr, prefix_bytes(extremes->min, is_text)};
    Str max = {extremes->max.ptr, raisable_bytes(extremes->max, is_text)};
    uint8_t *low, *high;
    TRY(ARENA_COPY(arena, min.ptr, min.len, &low));
    TRY(ARENA_COPY(arena, max.ptr, max.len, &high));
    *out = (StoredBounds){{(const char *)low, min.len},
                          {(const char *)high, max.len},
                          min.len == extremes->min.len,
                          max.len == extremes->max.len};
    if (!out->max_is_exact) high[max.len - 1]++;
    if (!type_is_float(leaf->type)) return STATUS_OK;
    if (real_load(leaf->type->physical, low, 0) == 0) low[min.len - 1] = 0x80;
    if (real_load(leaf->type->physical, high, 0) == 0) high[max.len - 1] = 0;
    return STATUS_OK;
}
