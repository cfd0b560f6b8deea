/* plan/explain.h: a plan as an indented tree, one operator a line. */
#pragma once

#include "plan/plan.h"

typedef LIST_OF(Str) LineList;

/* The word that the node's line starts with. */
const char *plan_operator_name(const Plan *node);

/* With `analyzed`, each line also has what the plan's execution measured. */
MUST_USE Status plan_explain(Arena *arena, const Plan *plan, bool analyzed, LineList *lines);
