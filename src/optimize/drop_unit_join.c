/* optimize/drop_unit_join.c: a product with one row of no columns is the other side.
 *     NestedLoopJoin inner
 *       Values 1 row            =>      OneRow
 *       OneRow
 * This is what a scalar subquery in a SELECT without FROM binds to. */
#include "optimize/rule.h"

static Status drop_unit_join(Planner *planner, Plan **place) {
    const Plan *node = *place;
    if (node->kind != PLAN_JOIN || node->join.kind != JOIN_INNER) return STATUS_OK;
    if (node->join.keys.count || node->join.condition || node->join.nearest) return STATUS_OK;
    for (size_t side = 0; side < 2; side++) {
        if (!plan_is_unit(node->inputs[side])) continue;
        *place = node->inputs[!side];
        return plan_keep_columns(planner->builder, node->columns, node->column_count, place);
    }
    return STATUS_OK;
}

const Rule rule_drop_unit_join = {.name = "drop_unit_join", .order = RULE_BOTTOM_UP, .apply = drop_unit_join};
