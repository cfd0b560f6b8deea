/* optimize/add_local_exchange.c: move rows among the threads of one stage. docs/planner.md has the table of cases.
 *     Aggregate partial by k          Aggregate partial by k
 *       Limit                   =>      LocalExchange hash by k
 *                                         Limit
 * A partial aggregate keeps the distribution that it inherits, unless its child spreads rows without regard to any key:
 * every thread would then meet every group. Whatever else can use threads has a serial child's batches dealt to it. No
 * answer depends on either; only a direct aggregate's exchange can be needed, and that is then added whatever the
 * settings say. */
#include "optimize/rule.h"
#include "plan/properties.h"

static Status deal(Planner *planner, Plan **input) {
    return plan_new_exchange(planner->builder, *input, EXCHANGE_LOCAL_PASSTHROUGH, NULL, 0, input);
}

static Status deal_if_serial(Planner *planner, Plan **input) {
    return plan_is_serial(*input) ? deal(planner, input) : STATUS_OK;
}

static Status hash_for(Planner *planner, Plan *aggregate) {
    return plan_new_exchange(planner->builder, aggregate->inputs[0], EXCHANGE_LOCAL_HASH, aggregate->aggregate.keys,
                             aggregate->aggregate.key_count, aggregate->inputs);
}

static bool is_dealt(const Plan *node) {
    return node->kind == PLAN_EXCHANGE && node->exchange.kind == EXCHANGE_LOCAL_PASSTHROUGH;
}

static bool spreads_blindly(const Plan *child) {
    while (child->kind == PLAN_PROJECT) child = child->inputs[0];
    if (plan_is_serial(child) || child->kind == PLAN_UNNEST) return true;
    if (child->kind != PLAN_JOIN || child->join.method == JOIN_PARTITIONED) return false;
    if (child->join.method == JOIN_BROADCAST) return is_dealt(child->inputs[0]);
    return child->join.kind != JOIN_NULL_AWARE_ANTI && !join_tracks_right(child->join.kind);
}

static Status exchange_for_partial(Planner *planner, Plan *partial) {
    bool is_forced = planner->settings->enable_local_exchange_before_streaming_agg;
    if (partial->kind == PLAN_MV_AGGREGATE) /* whose keys are not a row's, and so cannot place it */
        return partial->aggregate.takes_rows ? STATUS_OK : deal_if_serial(planner, partial->inputs);
    if (!partial->aggregate.key_count) return deal_if_serial(planner, partial->inputs);
    if (!is_forced && !spreads_blindly(partial->inputs[0])) return STATUS_OK;
    TRY(hash_for(planner, partial));
    partial->inputs[0]->exchange.is_optional = !is_forced;
    return STATUS_OK;
}

/* Its input is serial, or else the user's word is all that is known of where its groups lie. */
static Status exchange_for_direct(Planner *planner, Plan *node) {
    const Settings *settings = planner->settings;
    bool hashes = settings->enable_local_exchange_before_agg || !plan_is_serial(node->inputs[0]);
    node->aggregate.morsel_rows = plan_row_estimate(node->inputs[0]) / (hashes ? settings->threads : 1) + 1;
    return hashes ? hash_for(planner, node) : STATUS_OK;
}

static Status exchange_for_probe(Planner *planner, Plan *node) {
    bool is_loop = node->join.method == JOIN_NESTED_LOOP;
    if (!is_loop && !planner->settings->enable_broadcast_join_force_passthrough)
        return deal_if_serial(planner, node->inputs);
    TRY(deal(planner, node->inputs));
    node->inputs[0]->exchange.is_idle = is_loop && plan_row_estimate(node->inputs[1]) <= 1;
    return STATUS_OK;
}

static Status add_local_exchange(Planner *planner, Plan **place) {
    Plan *node = *place;
    for (uint32_t i = 0; i < node->input_count; i++) {
        Plan *input = node->inputs[i];
        bool is_own_exchange = input->kind == PLAN_EXCHANGE && input->exchange.kind == EXCHANGE_HASH;
        if (is_own_exchange) TRY(deal_if_serial(planner, input->inputs));
    }
    switch (node->kind) {
    case PLAN_AGGREGATE:
        if (node->aggregate.step == AGGREGATE_FINAL) return exchange_for_partial(planner, node->inputs[0]->inputs[0]);
        if (node->aggregate.step != AGGREGATE_DIRECT || node->aggregate.morsel_rows) return STATUS_OK;
        return node->aggregate.key_count && !node->aggregate.sets.count ? exchange_for_direct(planner, node)
                                                                        : STATUS_OK;
    case PLAN_JOIN: return node->join.method == JOIN_PARTITIONED ? STATUS_OK : exchange_for_probe(planner, node);
    case PLAN_SORT:
        if (node->sort.step == SORT_FINAL) node = node->inputs[0]->inputs[0];
        return plan_row_estimate(node) > 1 ? deal_if_serial(planner, node->inputs) : STATUS_OK;
    default: return STATUS_OK;
    }
}

const Rule rule_add_local_exchange = {
    .name = "add_local_exchange", .order = RULE_BOTTOM_UP, .required = true, .apply = add_local_exchange};
