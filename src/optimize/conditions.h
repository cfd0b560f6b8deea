/* optimize/conditions.h: which nodes a condition can be moved below. */
#pragma once

#include "plan/plan.h"

/* Whether grouping by it gives back another form than any row had: 45 days as 1 month 15 days, a Variant's DOUBLE 1.0
 * as 1. */
static inline bool type_loses_spelling(const Type *type) {
    return type_contains(type, TYPE_INTERVAL) || type_contains(type, TYPE_VARIANT);
}

/* Whether values that compare equal cannot be told apart, as -0.0 can from 0.0. */
static inline bool type_equals_are_alike(const Type *type) {
    return !type_contains(type, TYPE_FLOAT) && !type_contains(type, TYPE_DOUBLE) && !type_loses_spelling(type);
}

/* A condition on `expr`, over the node's output, may be applied instead to this many of its leading inputs, provided
 * that it can be translated for each. Joins are not counted. */
uint32_t condition_ways(const Plan *node, const Expr *expr);

/* Whether the conditions cannot all be true where these columns are all NULL. */
MUST_USE Status conditions_reject_nulls(Arena *arena, const Expr *const *conditions, uint32_t count,
                                        const Column *columns, uint32_t column_count, bool *out);
