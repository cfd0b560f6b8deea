#include "vector/hash.h"

#include "base/hash.h"
#include "vector/variant_keys.h"

#define NULL_WORD UINT64_C(0x5BD1E9955BD1E995)

ALWAYS_INLINE uint64_t word_of(Physical physical, const void *data, size_t row) {
    switch (physical) {
    case PHYSICAL_F32:
    case PHYSICAL_F64: return load_u64(&(double){real_canonical(real_load(physical, data, row))});
    case PHYSICAL_STRING: return hash_bytes(((const Str *)data)[row].ptr, ((const Str *)data)[row].len);
    case PHYSICAL_INTERVAL: return (uint64_t)interval_micros(((const Interval *)data)[row]);
    case PHYSICAL_I128: {
        Int128 value = integer_load(physical, data, row);
        return (uint64_t)value + hash_word((uint64_t)(value >> 64));
    }
    default: return (uint64_t)integer_load(physical, data, row);
    }
}

ALWAYS_INLINE void mix_loop(Physical physical, const Vector *flat, uint64_t *restrict hashes) {
    const uint8_t *valid = flat->valid;
    const void *data = flat->data;
    for (size_t i = 0, count = flat->count; i < count; i++)
        hashes[i] = hash_combine(hashes[i], !valid || valid[i] ? word_of(physical, data, i) : NULL_WORD);
}

static Status mix_nested(Arena *arena, const Vector *vector, uint64_t *hashes) {
    for (uint32_t i = 0; i < vector->count; i++) {
        ArenaMark mark = arena_mark(arena);
        Value value;
        TRY(vector_get(arena, vector, i, &value));
        hashes[i] = hash_combine(hashes[i], value_hash(&value));
        arena_rewind(arena, mark);
    }
    return STATUS_OK;
}

Status vectors_hash(Arena *arena, const Vector *columns, uint32_t column_count, uint32_t row_count, uint64_t **out) {
    TRY(ARENA_ZEROS(arena, row_count, out));
    for (const Vector *column = columns; column < columns + column_count; column++) {
        Vector flat;
        TRY(vector_flatten(arena, column, &flat));
        if (flat.type->id == TYPE_VARIANT) TRY(vector_variant_keys(arena, &flat, &flat));
        switch (flat.type->physical) {
            INTEGER_CASES(mix_loop, &flat, *out);
            FLOAT_CASES(mix_loop, &flat, *out);
            PHYSICAL_CASE(PHYSICAL_STRING, mix_loop, &flat, *out);
            PHYSICAL_CASE(PHYSICAL_INTERVAL, mix_loop, &flat, *out);
        default: TRY(mix_nested(arena, &flat, *out));
        }
    }
    return STATUS_OK;
}
