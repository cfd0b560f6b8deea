/* expr/ladder.h: many comparisons of one number with constants, answered by one search. */
#pragma once

#include "expr/expr.h"

typedef struct BitsTerm {
    const Expr *expr;
    uint64_t owners; /* the bits that it clears where it is not true */
} BitsTerm;

typedef LIST_OF(BitsTerm) BitsTermList;

typedef struct Ladder Ladder;

/* If term `first` and enough of those after it compare one expression with constants, give that expression and their
 * ladder, and set their `expr` to NULL. Otherwise nothing changes. */
MUST_USE Status ladder_take_terms(Arena *arena, BitsTermList *terms, uint32_t first, const Expr **value,
                                  const Ladder **out);

/* Clear, in each row's word, the owners of the terms that are not true of its value. */
MUST_USE Status ladder_apply(const Ladder *ladder, Arena *scratch, const Vector *values, uint64_t *words);
