/* plan/properties.h: what is known about a node's output before it runs. */
#pragma once

#include "plan/plan.h"

/* How rows are divided among the partitions that workers take. */
typedef enum Distribution {
    DISTRIBUTION_SINGLE, /* there is one partition */
    DISTRIBUTION_ANY,
} Distribution;

Distribution plan_distribution(const Plan *node);

/* An upper estimate. */
uint64_t plan_row_estimate(const Plan *node);

/* Bounds of an expression over the node's columns. They rest on files' statistics, so whoever depends on them for
 * more than skipping rows checks them against the data. */
MUST_USE Status plan_bounds(Arena *arena, const Plan *node, const Expr *expr, Bounds *out);
