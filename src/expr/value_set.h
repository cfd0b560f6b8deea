/* expr/value_set.h: the constants of a long IN list, hashed. */
#pragma once

#include "expr/expr.h"

typedef struct ValueSet ValueSet;

/* `constants` are EXPR_CONSTANT nodes of one type, which the set borrows. */
MUST_USE Status value_set_new(Arena *arena, const Expr *const *constants, uint32_t count, const ValueSet **out);

/* `values IN set`, as a flat BOOLEAN vector: NULL for a NULL value, or for an absent one if the set holds a NULL. */
MUST_USE Status value_set_probe(Arena *arena, const ValueSet *set, const Vector *values, Vector *out);
