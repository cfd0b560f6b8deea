/* expr/item_set.h: the constants of a very long IN list.
 *
 * A scan rewrites, judges and compiles its filters again for each row group. So such a list is kept out of the tree:
 * sorted and hashed once, and shared by every version of its node. */
#pragma once

#include "expr/value_set.h"

#define ITEM_SET_MIN_ITEMS 1024

struct ItemSet {
    const Expr *const *items; /* constants, ascending; NULLs are last */
    uint32_t count;
    const ValueSet *members;
    uint64_t hash;
};

/* Of an EXPR_IN. NULL unless it has that many items, all constants and not nested. */
MUST_USE Status item_set_new(Arena *arena, const Expr *in, const ItemSet **out);

bool item_set_equal(const ItemSet *a, const ItemSet *b);

/* The position of the first item that is at least the bound, or with `past` is above it. */
uint32_t item_set_search(const ItemSet *set, const Value *bound, bool past);
