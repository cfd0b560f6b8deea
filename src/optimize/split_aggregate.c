/* optimize/split_aggregate.c: aggregate before anything moves.
 *     Aggregate direct by k          Aggregate final by k
 *       Exchange hash by k     =>      Exchange hash by k
 *         Scan                           Aggregate partial by k
 *                                          Scan
 * The exchange then carries states rather than rows. The three nodes list the same columns, since each passes on
 * the same groups. Does not fire where the aggregate must see the rows themselves: under is_skip_leaf_stage_group_by,
 * or when their order matters. A multi-value aggregate is always split, and only its partial step has elements. */
#include "optimize/estimate.h"
#include "optimize/rule.h"

static Status split_aggregate(Planner *planner, Plan **node) {
    Plan *final = *node;
    if (!plan_is_any_aggregate(final) || final->inputs[0]->kind != PLAN_EXCHANGE) return STATUS_OK;
    const Plan *exchange = final->inputs[0];
    bool moves_rows = exchange->exchange.kind == EXCHANGE_HASH || exchange->exchange.kind == EXCHANGE_GATHER;
    if (!moves_rows || final->aggregate.step != AGGREGATE_DIRECT) return STATUS_OK;
    if (final->kind == PLAN_AGGREGATE ? final->aggregate.takes_rows : final->aggregate.morsel_rows) return STATUS_OK;
    uint32_t key_count = final->aggregate.key_count;
    Plan *partial;
    TRY(plan_new_aggregate(planner->builder, exchange->inputs[0], final->aggregate.keys, key_count,
                           final->aggregate.calls, final->aggregate.call_count, final->columns, &partial));
    partial->aggregate.step = AGGREGATE_PARTIAL;
    partial->aggregate.sets = final->aggregate.sets;
    partial->aggregate.takes_rows = final->aggregate.takes_rows;
    partial->aggregate.hints = final->aggregate.hints;
    if (partial->kind == PLAN_MV_AGGREGATE) TRY(estimate_rows(planner->arena, partial, &(double){0}));
    const Expr **keys;
    TRY(ARENA_ARRAY(planner->arena, key_count, &keys));
    for (uint32_t i = 0; i < key_count; i++) TRY(expr_new_column(planner->arena, &partial->columns[i], &keys[i]));
    final->kind = PLAN_AGGREGATE;
    final->aggregate.step = AGGREGATE_FINAL;
    final->aggregate.keys = keys;
    return plan_new_exchange(planner->builder, partial, exchange->exchange.kind, keys, key_count, &final->inputs[0]);
}

const Rule rule_split_aggregate = {
    .name = "split_aggregate", .order = RULE_BOTTOM_UP, .required = true, .apply = split_aggregate};
