/* optimize/drop_empty.c: do not run what can give no rows.
 *     Filter false      =>      Values 0 rows
 *       Scan
 * Likewise LIMIT 0, which is how tools ask for a query's columns. */
#include "optimize/rule.h"

static bool gives_no_rows(const Plan *node) {
    if (node->kind == PLAN_LIMIT) return node->limit.count == 0;
    if (node->kind != PLAN_FILTER || node->filter.condition->kind != EXPR_CONSTANT) return false;
    const Value *truth = &node->filter.condition->constant;
    return truth->is_null || !truth->integer;
}

static Status drop_empty(Planner *planner, Plan **node) {
    if (!gives_no_rows(*node)) return STATUS_OK;
    Plan empty = {.kind = PLAN_VALUES, .columns = (*node)->columns, .column_count = (*node)->column_count};
    return ARENA_COPY(planner->arena, &empty, 1, node);
}

const Rule rule_drop_empty = {.name = "drop_empty", .order = RULE_TOP_DOWN, .apply = drop_empty};
