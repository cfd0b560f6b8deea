/* optimize/keep_join_rows.c: tell each join what must stay true of its rows, should it have to be divided as it runs.
 *     Aggregate direct by k          Aggregate direct by k
 *       HashJoin broadcast     =>      HashJoin broadcast, keeping morsels
 *         Scan; partitions: 8            Scan; partitions: 8
 * A join that probes in place leaves its left rows in their morsels and their order. One that runs out of memory gives
 * them by the hash of its keys, and putting them back costs another pass. That is paid only below an aggregate that
 * takes each morsel by itself, or above a sort, whose order a user expects to see. */
#include "optimize/rule.h"
#include "plan/properties.h"

/* A passthrough leaves a few rows in order too. */
static bool passes_order_on(const Plan *node) {
    if (node->kind != PLAN_EXCHANGE) return node->kind == PLAN_LIMIT || plan_keeps_partitions(node);
    return node->exchange.kind == EXCHANGE_GATHER || node->exchange.kind == EXCHANGE_LOCAL_PASSTHROUGH;
}

/* A product is not put in order, since that could take for ever. */
static bool gives_sorted_rows(const Plan *node) {
    const Join *join = &node->join;
    if (!join->keys.count && join->kind < JOIN_SINGLE && !join->nearest) return false;
    while (passes_order_on(node)) node = node->inputs[0];
    return node->kind == PLAN_SORT;
}

static Status keep_join_rows(Planner *planner, Plan **place) {
    (void)planner;
    Plan *node = *place;
    if (plan_is_any_aggregate(node) && plan_keeps_partitions(node)) {
        for (Plan *below = node->inputs[0]; plan_keeps_partitions(below); below = below->inputs[0])
            if (below->kind == PLAN_JOIN) below->join.keeps = JOIN_KEEPS_MORSELS;
    }
    if (node->kind == PLAN_JOIN && !node->join.keeps && gives_sorted_rows(node)) node->join.keeps = JOIN_KEEPS_ORDER;
    return STATUS_OK;
}

const Rule rule_keep_join_rows = {
    .name = "keep_join_rows", .order = RULE_TOP_DOWN, .required = true, .apply = keep_join_rows};
