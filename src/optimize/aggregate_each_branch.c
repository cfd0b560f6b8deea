/* optimize/aggregate_each_branch.c: aggregate the branches of a union before they meet.
 *     Aggregate by k: count(*)          Aggregate by k: sum(n)
 *       Union                     =>      Union
 *         a, b                              Aggregate by k: count(*) AS n, over a
 *                                           Aggregate by k: count(*) AS n, over b
 * Each branch then groups by its own statistics, partitions and order. Fires when every branch is large and has few
 * groups, and every call can be rolled up. Does not fire for grouping sets with elements: a set without the element
 * counts rows, which the branches' groups no longer show. */
#include "optimize/pre_aggregate.h"

static Status aggregate_each_branch(Planner *planner, Plan **place) {
    Plan *aggregate, **branches;
    Rollup rollup;
    TRY(pre_aggregate_over(planner, *place, PLAN_UNION, &rollup, &aggregate));
    if (!aggregate || (aggregate->kind == PLAN_MV_AGGREGATE && aggregate->aggregate.sets.count)) return STATUS_OK;
    Plan *all = aggregate->inputs[0];
    uint32_t key_count = aggregate->aggregate.key_count;
    TRY(ARENA_ARRAY(planner->arena, all->input_count, &branches));
    for (uint32_t i = 0; i < all->input_count; i++) {
        bool fires;
        TRY(rollup_lower(planner, &rollup, all->inputs[i], aggregate->aggregate.keys, key_count, &branches[i]));
        TRY(pre_aggregate_translate(planner->arena, branches[i], all, i, &fires));
        if (fires) TRY(pre_aggregate_pays(planner, all->inputs[i], branches[i]->aggregate.keys, key_count, &fires));
        if (!fires) return STATUS_OK;
    }
    TRY(plan_new_union(planner->builder, branches, all->input_count, &all));
    return rollup_upper(planner, &rollup, all, NULL, all->columns + key_count, place);
}

const Rule rule_aggregate_each_branch = {
    .name = "aggregate_each_branch", .order = RULE_BOTTOM_UP, .apply = aggregate_each_branch};
