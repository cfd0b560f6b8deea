/* expr/value_set.h: the values of a long IN list, or of a list that is searched, hashed. */
#pragma once

#include "expr/expr.h"

typedef struct ValueSet ValueSet;

/* The values are of one type, and the set borrows them. */
MUST_USE Status value_set_new(Arena *arena, const Value *const *values, uint32_t count, const ValueSet **out);

/* `values IN set`, as a flat BOOLEAN vector: NULL for a NULL value, or for an absent one if the set holds a NULL. */
MUST_USE Status value_set_probe(Arena *arena, const ValueSet *set, const Vector *values, Vector *out);
