/* exec/join/ordered.h: each key's rows sorted by the right side of an inequality, for ASOF and range joins.
 *
 * Rows ascend towards the left row's value, so those that meet the first inequality are a prefix, and the nearest is
 * its last. Each entry also has the furthest that it or any before it reaches under the second inequality, which
 * cuts off the start of the prefix: for intervals that do not nest, only the matches are left. */
#pragma once

#include "exec/join/build_rows.h"
#include "exec/join/index.h"

typedef struct OrderedEntry {
    uint64_t value, reach;
    uint32_t row;
} OrderedEntry;

typedef struct EntryRange {
    uint32_t first, end;
} EntryRange;

typedef struct JoinOrder {
    const BuildRows *rows;
    const JoinIndex *index;
    Ordinals ordinals[2]; /* by row */
    const Value *ranked;  /* for a type without ordinals: the column's values in order */
    uint32_t ranked_count;
    OrderedEntry *entries;
    _Atomic uint32_t entry_count;
    EntryRange *ranges; /* by the first row of a chain */
} JoinOrder;

/* About what it needs for each row; 0 if the shape has no inequality. */
size_t join_order_row_bytes(const JoinShape *shape);

/* Once the rows are in place and in the index. */
MUST_USE Status join_order_new(Arena *arena, const BuildRows *rows, const JoinIndex *index, JoinOrder **out);

/* Sort the chains of one slice of the index. Different slices may be sorted at once. */
MUST_USE Status join_order_sort(JoinOrder *order, Arena *scratch, uint64_t slice);

/* The entries that may match each left row, given its chain and the shape's left expressions. */
MUST_USE Status join_order_find(const JoinOrder *order, Arena *scratch, const Batch *left, const uint32_t *heads,
                                EntryRange *out);
