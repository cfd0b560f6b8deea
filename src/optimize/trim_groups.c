/* optimize/trim_groups.c: under is_enable_group_trim, tell an aggregate the order and the limit above it.
 *     Limit 10                        Limit 10
 *       Sort by n DESC          =>      Sort by n DESC
 *         Aggregate by k: n               Aggregate by k: n; trim: 5000 by n DESC
 * Only projections may lie between them: after a HAVING, the best groups may be none of those that are wanted. Does not
 * fire with grouping sets or DISTINCT tables, whose groups have no values to rank until all rows have met. */
#include "optimize/rule.h"
#include "plan/lineage.h"
#include "plan/trim.h"

#define KEPT_PER_WANTED_ROW 5

static Plan *below_projections(Plan *node) {
    while (node->kind == PLAN_PROJECT) node = node->inputs[0];
    return node;
}

static bool can_trim(const Plan *node) {
    if (!plan_is_any_aggregate(node) || !node->aggregate.key_count || node->aggregate.sets.count) return false;
    for (uint32_t i = 0; i < node->aggregate.call_count; i++)
        if (aggregate_call_needs_table(&node->aggregate.calls[i])) return false;
    return node->aggregate.hints.trim && node->aggregate.hints.trim->settings.is_enable_group_trim;
}

static bool orders_by_all_keys(const Plan *aggregate, const SortKey *order, uint32_t order_count) {
    uint32_t key_count = aggregate->aggregate.key_count;
    for (uint32_t key = 0; key < key_count; key++) {
        bool is_leading = false;
        for (uint32_t i = 0; i < MIN(order_count, key_count); i++)
            is_leading |= order[i].expr->kind == EXPR_COLUMN && order[i].expr->column.id == aggregate->columns[key].id;
        if (!is_leading) return false;
    }
    return true;
}

static Status trim_groups(Planner *planner, Plan **place) {
    const Plan *limit = *place;
    if (limit->kind != PLAN_LIMIT) return STATUS_OK;
    const Plan *sort = below_projections(limit->inputs[0]);
    uint64_t wanted_rows = add_saturating(limit->limit.count, limit->limit.offset);
    if (sort->kind != PLAN_SORT || wanted_rows > INT32_MAX / KEPT_PER_WANTED_ROW) return STATUS_OK;
    const Plan *aggregate = below_projections(sort->inputs[0]);
    if (!can_trim(aggregate)) return STATUS_OK;
    SortKey *order;
    TRY(ARENA_COPY(planner->arena, sort->sort.keys, sort->sort.key_count, &order));
    for (SortKey *key = order; key < order + sort->sort.key_count; key++) {
        for (const Plan *node = sort->inputs[0]; key->expr && node != aggregate; node = node->inputs[0])
            TRY(plan_translate(planner->arena, node, 0, key->expr, &key->expr));
        if (!key->expr) return STATUS_OK;
    }
    GroupTrim *trim = aggregate->aggregate.hints.trim;
    trim->order = order;
    trim->order_count = sort->sort.key_count;
    trim->keep_groups =
        MAX((uint32_t)MAX(wanted_rows, 1) * KEPT_PER_WANTED_ROW, trim->settings.mse_min_group_trim_size);
    trim->is_exact = orders_by_all_keys(aggregate, order, trim->order_count);
    return STATUS_OK;
}

const Rule rule_trim_groups = {.name = "trim_groups", .order = RULE_TOP_DOWN, .required = true, .apply = trim_groups};
