/* optimize/push_filter_join.h: the part of push_filter that deals with joins. */
#pragma once

#include "optimize/rule.h"

/* Move conditions on the join's output into it, or below it. Append the rest to `staying`. */
MUST_USE Status push_into_join(Planner *planner, Plan *node, const ExprList *conditions, ExprList *staying);

/* Once: move what can be of the join's own condition below it. */
MUST_USE Status push_join_condition(Planner *planner, Plan *node);

/* Whether the condition equates the two sides of a join at or below the node. */
MUST_USE Status condition_becomes_key(Arena *arena, const Plan *node, const Expr *condition, bool *out);
