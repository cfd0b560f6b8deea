/* types/divisor.h: dividing many numbers by one, with a multiplication in place of each division. */
#pragma once

#include "base/compiler.h"

typedef struct Divisor {
    int64_t value;
    uint64_t reciprocal; /* just over 2^(64 + shift) / value */
    uint32_t shift;
} Divisor;

/* `value` is at least 2. */
static inline Divisor divisor_of(int64_t value) {
    uint32_t shift = bit_width((uint64_t)(value - 1) >> 1);
    return (Divisor){value, (uint64_t)(((UInt128)1 << (64 + shift)) / (uint64_t)value) + 1, shift};
}

/* Exact for magnitudes up to 2^63. */
ALWAYS_INLINE uint64_t divisor_apply(Divisor divisor, uint64_t magnitude) {
    return (uint64_t)((UInt128)magnitude * divisor.reciprocal >> 64) >> divisor.shift;
}

ALWAYS_INLINE int64_t divisor_floor(Divisor divisor, int64_t value) {
    uint64_t flip = (uint64_t)(value >> 63);
    return (int64_t)(divisor_apply(divisor, (uint64_t)value ^ flip) ^ flip);
}

ALWAYS_INLINE int64_t divisor_truncate(Divisor divisor, int64_t value) {
    uint64_t flip = (uint64_t)(value >> 63);
    return (int64_t)((divisor_apply(divisor, ((uint64_t)value ^ flip) - flip) ^ flip) - flip);
}
