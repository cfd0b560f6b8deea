/* format/parquet/typed_half.h: a cast or comparison of a Variant, applied to a typed column without making Variants of
 * it wherever that gives the same answer. The column then keeps its dictionary, statistics and Bloom filter. */
#pragma once

#include "expr/expr.h"

MUST_USE Status typed_cast(Arena *arena, const Expr *cast, const Expr *typed, const Expr **out);

/* The values on which the cast fails, as Variants; NULL in `*out` if there can be none. */
MUST_USE Status typed_misfits(Arena *arena, const Expr *cast, const Expr *typed, const Expr **out);

/* If the node compares a comparand with constants, and gives NULL for NULL: the same with the comparand on the left.
 * Otherwise NULL. */
MUST_USE Status comparison_with_constants(Arena *arena, const Expr *expr, const Expr **out);

/* Such a comparison, of another Variant or of a typed column. */
MUST_USE Status comparison_over(Arena *arena, const Expr *comparison, const Expr *variant, const Expr **out);
MUST_USE Status typed_comparison(Arena *arena, const Expr *comparison, const Expr *typed, const Expr **out);
