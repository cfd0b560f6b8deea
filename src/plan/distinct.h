/* plan/distinct.h: the tables through which an aggregate's DISTINCT calls see each value once. */
#pragma once

#include "expr/expr.h"
#include "function/aggregate.h"

#define NO_BIT UINT32_MAX

/* From (group, arguments) to a mask, with a bit for each condition that some row with those values met. */
typedef struct DistinctTable {
    const Expr **args;
    uint32_t arg_count;
    AggregateKernel *spellings; /* if set, one for each argument, which keeps a value as one of its rows had it */
    ExprList conditions;
    bool takes_all;         /* some call has no condition, so a row needs no bit to be entered */
    uint32_t stream;        /* tables of one stream are exchanged together */
    uint32_t bitmap_values; /* if not 0, a bitmap has room for this many values of each group, */
    uint32_t bitmap_groups; /* for this many groups, */
    size_t bitmap_bytes;    /* as far as they fit in this */
} DistinctTable;

typedef LIST_OF(DistinctTable) DistinctTableList;

/* The bits of one value in the table's bitmap: a power of two, with room for a mask that is never 0. */
static inline uint32_t distinct_cell_bits(const DistinctTable *table) {
    return 1u << bit_width(table->conditions.count + table->takes_all - 1);
}
