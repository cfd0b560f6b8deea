/* expr/compare.h: comparing vectors, in the order that types/value.h defines. */
#pragma once

#include "expr/expr.h"

/* Two vectors of one type and length, of any kind. The result is a flat BOOLEAN vector. */
MUST_USE Status compare_vectors(Arena *arena, CompareOp op, const Vector *left, const Vector *right, Vector *out);
