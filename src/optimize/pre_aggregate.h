/* optimize/pre_aggregate.h: what the rules that move an aggregate further down share. */
#pragma once

#include "optimize/rollup.h"

/* If the node is an aggregate without hints over a node of this kind, with only projections between: a copy that reads
 * that node directly, and its rollup. Else `*out` is NULL. */
MUST_USE Status pre_aggregate_over(Planner *planner, const Plan *node, PlanKind kind, Rollup *rollup, Plan **out);

/* Whether grouping the node's rows on these keys would leave few enough to pay for itself. A serial node's rows
 * are better dealt to the threads first. */
MUST_USE Status pre_aggregate_pays(Planner *planner, Plan *node, const Expr *const *keys, uint32_t key_count,
                                   bool *out);

/* Rewrite an aggregate's expressions from the columns of `node` to those of its input number `index`. */
MUST_USE Status pre_aggregate_translate(Arena *arena, Plan *aggregate, const Plan *node, uint32_t index,
                                        bool *possible);
