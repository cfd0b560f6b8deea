/* optimize/push_limit.c: tell a sort or a scan how many of its rows are wanted.
 *     Limit 10 offset 5          Limit 10 offset 5
 *       Sort by n DESC     =>      TopN 15 by n DESC
 * Looks through projections, which keep every row. A sort stays whole above TOP_N_MAX_ROWS, since a top-N ends on one
 * thread. */
#include "optimize/rule.h"

#define TOP_N_MAX_ROWS (1u << 20)

static Status push_limit(Planner *planner, Plan **node) {
    (void)planner;
    if ((*node)->kind != PLAN_LIMIT) return STATUS_OK;
    uint64_t keep_rows = add_saturating((*node)->limit.count, (*node)->limit.offset);
    Plan *below = (*node)->inputs[0];
    while (below->kind == PLAN_PROJECT) below = below->inputs[0];
    if (below->kind == PLAN_SORT && keep_rows <= TOP_N_MAX_ROWS) below->sort.keep_rows = keep_rows;
    if (below->kind == PLAN_SCAN) below->scan.request.row_limit = keep_rows;
    return STATUS_OK;
}

const Rule rule_push_limit = {.name = "push_limit", .order = RULE_TOP_DOWN, .apply = push_limit};
