/* optimize/push_limit.c: tell a sort or a scan how many of its rows are wanted.
 *     Limit 10 offset 5          Limit 10 offset 5
 *       Sort by n DESC     =>      TopN 15 by n DESC
 * Looks through projections, which keep every row, and outer unnests, which give each at least once. A sort stays whole
 * above TOP_N_MAX_ROWS, since a top-N ends on one thread. A small limit moves below projections that can fail, so that
 * they see only the rows that are wanted. */
#include "optimize/rule.h"

#define TOP_N_MAX_ROWS (1u << 20)
#define MOVED_MAX_ROWS 8192 /* What lies above a limit runs on one thread. */

static bool can_fail(const Plan *project) {
    for (uint32_t i = 0; i < project->column_count; i++)
        if (project->project.exprs[i]->can_fail) return true;
    return false;
}

static Status push_limit(Planner *planner, Plan **node) {
    if ((*node)->kind != PLAN_LIMIT) return STATUS_OK;
    uint64_t keep_rows = add_saturating((*node)->limit.count, (*node)->limit.offset);
    Plan *limit = *node, *below = limit->inputs[0], *lowest_fallible = NULL;
    for (; below->kind == PLAN_PROJECT; below = below->inputs[0])
        if (can_fail(below)) lowest_fallible = below;
    while (below->kind == PLAN_PROJECT || (below->kind == PLAN_UNNEST && below->unnest.padding == UNNEST_PADS_ALL))
        below = below->inputs[0];
    if (below->kind == PLAN_SORT && keep_rows <= TOP_N_MAX_ROWS) below->sort.keep_rows = keep_rows;
    if (below->kind == PLAN_SCAN) below->scan.request.row_limit = keep_rows;
    if (!lowest_fallible || limit->limit.count > MOVED_MAX_ROWS) return STATUS_OK;
    *node = limit->inputs[0];
    Plan **input = &lowest_fallible->inputs[0];
    return plan_new_limit(planner->builder, *input, limit->limit.count, limit->limit.offset, input);
}

const Rule rule_push_limit = {.name = "push_limit", .order = RULE_TOP_DOWN, .apply = push_limit};
