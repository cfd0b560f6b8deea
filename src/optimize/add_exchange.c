/* optimize/add_exchange.c: move rows only where a node needs a distribution that its input lacks.
 *     Aggregate direct by k          Aggregate direct by k
 *       Scan                   =>      Exchange hash by k
 *                                        Scan
 * An aggregate needs each group in one partition, which an earlier exchange on some of its keys has seen to. A window
 * needs the same of its partitions, a partitioned join of both its sides, and a limit needs all rows in one. A sort
 * needs nothing: it divides its input by range itself.
 *
 * No one distribution suits all of an aggregate's grouping sets, so it always has an exchange of its own.
 */
#include "optimize/estimate.h"
#include "optimize/rule.h"
#include "plan/properties.h"

#define MIN_PARTITIONS_PER_THREAD 8
#define EXCHANGE_PARTITIONS 64 /* about as many as an exchange makes of a large input */

static Status exchange(Planner *planner, ExchangeKind kind, const Expr **keys, uint32_t key_count, Plan **input) {
    return plan_new_exchange(planner->builder, *input, kind, keys, key_count, input);
}

static Status gather(Planner *planner, Plan **input) {
    return plan_is_serial(*input) ? STATUS_OK : exchange(planner, EXCHANGE_GATHER, NULL, 0, input);
}

/* A window that has to keep its partitions whole cannot share a large one among threads. */
static Status uses_earlier_exchange(Planner *planner, Plan *node, bool *out) {
    PartitionOrigin origin;
    TRY(plan_find_origin(planner->arena, node->inputs[0], NULL, 0, &origin));
    if (origin.node->kind == PLAN_WINDOW) {
        const Window *window = &origin.node->window;
        double count;
        TRY(estimate_groups(planner->arena, origin.node->inputs[0], window->partition_keys, window->partition_key_count,
                            &count));
        *out = false;
        if (count < planner->settings->threads * MIN_PARTITIONS_PER_THREAD &&
            plan_row_estimate(node) > SMALL_INPUT_ROWS)
            return STATUS_OK;
    }
    return plan_require_together(planner->arena, node->inputs[0], node->aggregate.keys, node->aggregate.key_count, out);
}

/* One that is left direct without `morsel_rows` is for add_local_exchange to finish. */
static Status exchange_for_aggregate(Planner *planner, Plan *node) {
    Plan **input = &node->inputs[0];
    const Expr **keys = node->aggregate.keys;
    uint32_t key_count = node->aggregate.key_count;
    if (node->aggregate.step != AGGREGATE_DIRECT || node->aggregate.morsel_rows) return STATUS_OK;
    bool is_together = false, is_ordered;
    TRY(plan_aggregate_needs_order(planner->arena, node, &is_ordered));
    node->aggregate.takes_rows = is_ordered || (node->aggregate.hints.skips_partial && !node->aggregate.sets.count);
    if (is_ordered) return gather(planner, input);
    if (!key_count) return exchange(planner, EXCHANGE_GATHER, NULL, 0, input);
    if (node->aggregate.sets.count) return exchange(planner, EXCHANGE_HASH, keys, key_count, input);
    TRY(uses_earlier_exchange(planner, node, &is_together));
    if (!is_together && node->aggregate.hints.is_partitioned) return STATUS_OK;
    if (is_together || node->aggregate.takes_rows)
        node->aggregate.morsel_rows = plan_row_estimate(*input) / EXCHANGE_PARTITIONS + 1;
    return is_together ? STATUS_OK : exchange(planner, EXCHANGE_HASH, keys, key_count, input);
}

/* Arrays cannot be hashed, so split_aggregate always puts this exchange above the partial step. */
static Status exchange_for_elements(Planner *planner, Plan *node) {
    if (node->aggregate.morsel_rows) return STATUS_OK;
    TRY(plan_aggregate_needs_order(planner->arena, node, &node->aggregate.takes_rows));
    if (node->aggregate.takes_rows) TRY(gather(planner, node->inputs));
    return exchange(planner, EXCHANGE_HASH, node->aggregate.keys, node->aggregate.key_count, node->inputs);
}

static Status exchange_for_join(Planner *planner, Plan *node) {
    const Join *join = &node->join;
    if (join->method != JOIN_PARTITIONED) return exchange(planner, EXCHANGE_BROADCAST, NULL, 0, &node->inputs[1]);
    for (size_t side = 0; side < 2; side++) {
        const Expr **keys;
        TRY(ARENA_ARRAY(planner->arena, join->keys.count, &keys));
        for (uint32_t i = 0; i < join->keys.count; i++)
            keys[i] = side ? join->keys.items[i].right : join->keys.items[i].left;
        TRY(exchange(planner, EXCHANGE_HASH, keys, join->keys.count, &node->inputs[side]));
    }
    return STATUS_OK;
}

static Status add_exchange(Planner *planner, Plan **place) {
    Plan *node = *place;
    switch (node->kind) {
    case PLAN_MV_AGGREGATE: return exchange_for_elements(planner, node);
    case PLAN_AGGREGATE: return exchange_for_aggregate(planner, node);
    case PLAN_JOIN: return exchange_for_join(planner, node);
    case PLAN_LIMIT: return gather(planner, node->inputs);
    case PLAN_WINDOW:
        if (!node->window.partition_key_count) return STATUS_OK;
        return exchange(planner, EXCHANGE_HASH, node->window.partition_keys, node->window.partition_key_count,
                        node->inputs);
    default: return STATUS_OK;
    }
}

const Rule rule_add_exchange = {
    .name = "add_exchange", .order = RULE_BOTTOM_UP, .required = true, .apply = add_exchange};
