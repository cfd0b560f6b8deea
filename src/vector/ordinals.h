/* vector/ordinals.h: numbers of up to 64 bits as unsigned words in the same order. */
#pragma once

#include "vector/vector.h"

static inline bool type_is_narrow_integer(const Type *type) {
    return physical_is_integer(type->physical) && type->physical != PHYSICAL_I128;
}

static inline bool type_has_ordinals(const Type *type) { return type_is_narrow_integer(type) || type_is_float(type); }

typedef struct Ordinals {
    uint64_t *words;      /* a NULL row's is arbitrary */
    const uint8_t *valid; /* or NULL */
} Ordinals;

MUST_USE Status ordinals_of(Arena *arena, const Vector *vector, Ordinals *out);

/* Of a narrow integer. */
Value ordinal_value(const Type *type, uint64_t word);

/* Empty while `min` is above `max`. */
typedef struct OrdinalRange {
    uint64_t min, max;
} OrdinalRange;

#define ORDINAL_RANGE_EMPTY ((OrdinalRange){UINT64_MAX, 0})

static inline OrdinalRange ordinal_range_union(OrdinalRange a, OrdinalRange b) {
    return (OrdinalRange){MIN(a.min, b.min), MAX(a.max, b.max)};
}

/* Of those that are not NULL. */
OrdinalRange ordinals_range(const Ordinals *ordinals, uint32_t count);
