/* plan/lineage.h: following a column down the plan, to the values that it is made from. */
#pragma once

#include "plan/plan.h"

/* An expression over the columns of a node further down. */
typedef struct ColumnSource {
    const Plan *node;
    const Expr *expr;   /* NULL if the values are not an input's */
    bool may_be_padded; /* with NULLs */
} ColumnSource;

/* Of one of the node's columns. A union's has a source in each input, and `branch` says which. */
MUST_USE Status plan_column_source(Arena *arena, const Plan *node, const Expr *column, uint32_t branch,
                                   ColumnSource *out);

/* The same for statistics, which do not care how often a value comes: an unnested element has a source too, and with
 * `of_elements` it is that of the column's elements. Either is an EXPR_ELEMENT. */
MUST_USE Status plan_value_source(Arena *arena, const Plan *node, const Expr *column, bool of_elements, uint32_t branch,
                                  ColumnSource *out);

/* An expression over the node's columns, in terms of its input number `index`. NULL if some column does not come from
 * there as it is, or if the result would be volatile or much larger. */
MUST_USE Status plan_translate(Arena *arena, const Plan *node, uint32_t index, const Expr *expr, const Expr **out);
