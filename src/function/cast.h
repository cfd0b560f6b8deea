/* function/cast.h: conversions between types. */
#pragma once

#include "types/zone.h"
#include "vector/vector.h"

/* Whether CAST accepts the pair at all. */
bool cast_exists(const Type *from, const Type *to);

/* FUNCTION_CANNOT_FAIL and FUNCTION_KEEPS_ORDER, where they hold for every value of `from`. */
uint32_t cast_flags(const Zone *zone, const Type *from, const Type *to);

typedef enum CastMode {
    CAST_OR_FAIL, /* a value that does not convert is a STATUS_VALUE error that shows it */
    CAST_OR_NULL, /* TRY_CAST */
} CastMode;

/* `vector` is of any kind and may hold NULLs. Only values that its rows refer to can cause a failure. `out` may be
 * the input, and may borrow from it. */
MUST_USE Status cast_vector_in(const Zone *zone, Arena *arena, Error *error, const Vector *vector, const Type *to,
                               CastMode mode, Vector *out);
MUST_USE Status cast_value_in(const Zone *zone, Arena *arena, Error *error, const Value *value, const Type *to,
                              CastMode mode, Value *out);

/* The same in UTC, for casts that cannot involve a TIMESTAMPTZ. */
MUST_USE Status cast_vector(Arena *arena, Error *error, const Vector *vector, const Type *to, CastMode mode,
                            Vector *out);
MUST_USE Status cast_value(Arena *arena, Error *error, const Value *value, const Type *to, CastMode mode, Value *out);
