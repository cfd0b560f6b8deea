/* expr/prune.h: what a condition implies about rows that have not been read. */
#pragma once

#include "expr/expr.h"
#include "types/bounds.h"

/* Describes one set of rows: a partition, a file, a row group or a page. `leaf` is a column, or a chain of
 * EXPR_FIELD over one. Everything passed or returned has the leaf's type, as the query sees it. */
typedef struct Statistics Statistics;
struct Statistics {
    /* `*out` comes zeroed, meaning unknown. */
    Status (*bounds)(Statistics *statistics, const Expr *leaf, Bounds *out);

    /* Optional, for Bloom filters: set `*absent` if no row equals `value`. Asked only when the bounds allow it. */
    Status (*lacks)(Statistics *statistics, const Expr *leaf, const Value *value, bool *absent);

    /* Whether a leaf's chain may have EXPR_ELEMENT too. It then stands for the elements of all the rows' lists. */
    bool knows_elements;

    /* Optional, for the dictionaries of such leaves: set `*never` if `condition` is true of none of the leaf's values,
     * nor of NULL. It reads the leaf as the column `value`, and nothing else. */
    Status (*rules_out)(Statistics *statistics, const Expr *leaf, const Column *value, const Expr *condition,
                        bool *never);
};

typedef enum Verdict {
    VERDICT_NO_ROWS,   /* the condition is true on none: skip them */
    VERDICT_SOME_ROWS, /* unknown */
    VERDICT_ALL_ROWS,  /* it is true on every one: no need to evaluate it */
} Verdict;

MUST_USE Status prune_judge(Arena *scratch, const Expr *condition, Statistics *statistics, Verdict *out);

/* Bounds of any expression over those rows. They borrow from `scratch` and from the statistics. */
MUST_USE Status prune_bounds(Arena *scratch, const Expr *expr, Statistics *statistics, Bounds *out);
