#include "vector/ordinals.h"

#include "base/cpu.h"

#define SIGN_BIT (UINT64_C(1) << 63)

ALWAYS_INLINE uint64_t bias_of(Physical physical) { return physical == PHYSICAL_U64 ? 0 : SIGN_BIT; }

ALWAYS_INLINE void integer_loop(Physical physical, const void *data, size_t count, uint64_t *restrict out) {
    for (size_t i = 0; i < count; i++) out[i] = (uint64_t)integer_load(physical, data, i) ^ bias_of(physical);
}

ALWAYS_INLINE void real_loop(Physical physical, const void *data, size_t count, uint64_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = load_u64(&(double){real_canonical(real_load(physical, data, i))});
        out[i] = bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
    }
}

ALWAYS_INLINE void convert(const Vector *flat, uint64_t *out) {
    switch (flat->type->physical) {
        INTEGER_CASES(integer_loop, flat->data, flat->count, out);
        FLOAT_CASES(real_loop, flat->data, flat->count, out);
    default: UNREACHABLE();
    }
}
static void convert_portable(const Vector *flat, uint64_t *out) { convert(flat, out); }
TARGET_AVX2 static void convert_avx2(const Vector *flat, uint64_t *out) { convert(flat, out); }

Status ordinals_of(Arena *arena, const Vector *vector, Ordinals *out) {
    assert(type_has_ordinals(vector->type));
    Vector flat;
    TRY(vector_flatten(arena, vector, &flat));
    TRY(ARENA_ARRAY(arena, flat.count, &out->words));
    out->valid = flat.valid;
    (cpu_has_avx2() ? convert_avx2 : convert_portable)(&flat, out->words);
    return STATUS_OK;
}

Value ordinal_value(const Type *type, uint64_t word) {
    return value_integer(type, type->physical == PHYSICAL_U64 ? (Int128)word : (int64_t)(word ^ SIGN_BIT));
}

OrdinalRange ordinals_range(const Ordinals *ordinals, uint32_t count) {
    OrdinalRange range = ORDINAL_RANGE_EMPTY;
    for (size_t i = 0; i < count; i++) {
        uint64_t is_valid = ordinals->valid ? -(uint64_t)ordinals->valid[i] : UINT64_MAX;
        range.min = MIN(range.min, ordinals->words[i] | ~is_valid);
        range.max = MAX(range.max, ordinals->words[i] & is_valid);
    }
    return range;
}
