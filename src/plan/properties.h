/* plan/properties.h: what is known about a node's output before it runs. A partition is a morsel of that output. */
#pragma once

#include "plan/plan.h"

/* Whether the node is a stage of its first input's pipeline, in which rows stay in their morsels. Of a join that runs
 * out of memory it holds only as far as `Join.keeps` asks. */
bool plan_keeps_partitions(const Plan *node);

/* Whether there is one partition, which one thread works through. */
bool plan_is_serial(const Plan *node);

/* Where the partitions of a node's output were made: below it, each row stays in the partition that it came in. */
typedef struct PartitionOrigin {
    Plan *node;
    const Expr **keys; /* the same values in terms of that node's columns; NULL for one that is computed above it */
    bool keeps_order;  /* rows are also in the order in which it gave them */
} PartitionOrigin;

/* `keys` read the node's columns. */
MUST_USE Status plan_find_origin(Arena *arena, Plan *node, const Expr *const *keys, uint32_t key_count,
                                 PartitionOrigin *out);

/* Whether rows that are equal on the keys are sure to be in one partition. If that is up to a window, it is told so. */
MUST_USE Status plan_require_together(Arena *arena, Plan *node, const Expr *const *keys, uint32_t key_count, bool *out);

/* list(x) and its like take rows in the order of their input where that has one, or is too small to gain from threads.
 */
MUST_USE Status plan_aggregate_needs_order(Arena *arena, const Plan *aggregate, bool *out);

#define SMALL_INPUT_ROWS 65536

/* On the high side, for sizing. */
uint64_t plan_row_estimate(const Plan *node);

#define LIKELY_LIST_LENGTH 4

/* The rows that one row is taken to give: at least 1. */
uint32_t unnest_likely_length(const Unnest *unnest);

/* On the high side, of the (row, group) pairs that an aggregate's keys make of its input. */
uint64_t plan_pair_estimate(const Plan *aggregate);

/* Bounds of an expression over the node's columns. They rest on files' statistics, so whoever depends on them for
 * more than skipping rows checks them against the data. */
MUST_USE Status plan_bounds(Arena *arena, const Plan *node, const Expr *expr, Bounds *out);
