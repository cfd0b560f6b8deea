/* optimize/send_join_filters.c: let scans skip the rows that a join above would drop.
 *     HashJoin on a.k = b.k          HashJoin on a.k = b.k
 *       Scan a                 =>      Scan a; join filters: k
 *       b                              b
 * Each key, and each inequality, of a join that drops unmatched left rows becomes a filter. It follows the column down
 * through whatever treats rows, or groups with that key, one by one, and across the keys of joins on the way. It does
 * not pass a limit, or enter a side that may be padded. */
#include "optimize/conditions.h"
#include "optimize/estimate.h"
#include "optimize/rule.h"
#include "plan/join_terms.h"
#include "plan/lineage.h"

/* A whole table holds most of the keys that point at it, so its members are worth testing only if they are few. */
#define CHEAP_MEMBER_ROWS 65536

typedef struct Sending {
    Arena *arena;
    const JoinFilter *filter;
    double min_scan_rows;
    bool has_arrived;
} Sending;

static Status send(Sending *sending, Plan *node, const Expr *left);

static Status send_into(Sending *sending, Plan *node, uint32_t index, const Expr *left) {
    TRY(plan_translate(sending->arena, node, index, left, &left));
    return left && left->has_columns ? send(sending, node->inputs[index], left) : STATUS_OK;
}

static Status send_through_join(Sending *sending, Plan *node, const Expr *left) {
    const Join *join = &node->join;
    Sides sides = join_sides_of(node, left);
    uint32_t side = sides == READS_RIGHT;
    if (sides == READS_BOTH || (side ? join_pads_right : join_pads_left)(join->kind)) return STATUS_OK;
    if (!side || !join->nearest) TRY(send(sending, node->inputs[side], left));
    if (join->key_is_test || (side ? join_keeps_left : join_keeps_right)(join->kind)) return STATUS_OK;
    for (uint32_t i = 0; i < join->keys.count; i++) {
        const JoinKey *key = &join->keys.items[i];
        if (expr_equal(side ? key->right : key->left, left))
            return send(sending, node->inputs[!side], side ? key->left : key->right);
    }
    return STATUS_OK;
}

static Status send(Sending *sending, Plan *node, const Expr *left) {
    switch (node->kind) {
    case PLAN_SCAN:
        if (!node->scan.source->accepts_filters || (double)node->scan.source->row_estimate < sending->min_scan_rows)
            return STATUS_OK;
        sending->has_arrived = true;
        return LIST_PUSH(sending->arena, &node->scan.join_filters, (ScanJoinFilter){sending->filter, left});
    case PLAN_JOIN: return send_through_join(sending, node, left);
    case PLAN_FILTER: return node->filter.condition->is_volatile ? STATUS_OK : send_into(sending, node, 0, left);
    default:
        for (uint32_t i = 0; i < condition_ways(node, left); i++) TRY(send_into(sending, node, i, left));
        return STATUS_OK;
    }
}

static bool is_whole_table(const Plan *node) {
    while (node->kind == PLAN_PROJECT) node = node->inputs[0];
    return node->kind == PLAN_SCAN && !node->scan.request.filters.count && !node->scan.join_filters.count;
}

static Status add_filter(Arena *arena, Plan *node, JoinTerm term) {
    if (type_is_nested(term.left->type)) return STATUS_OK;
    bool is_forced = node->join.hint == JOIN_HINT_DYNAMIC_BROADCAST;
    double rows;
    TRY(estimate_rows(arena, node->inputs[1], &rows));
    bool members_pay = is_forced || rows <= CHEAP_MEMBER_ROWS || !is_whole_table(node->inputs[1]);
    JoinFilter filter = {term.right, term.op, .tests_members = term.op == COMPARE_EQUAL && members_pay};
    Sending sending = {.arena = arena, .min_scan_rows = is_forced || rows <= CHEAP_MEMBER_ROWS ? 0 : rows / 16};
    TRY(ARENA_COPY(arena, &filter, 1, &sending.filter));
    TRY(send(&sending, node->inputs[0], term.left));
    return sending.has_arrived ? LIST_PUSH(arena, &node->join.filters, sending.filter) : STATUS_OK;
}

static Status send_join_filters(Planner *planner, Plan **place) {
    Plan *node = *place;
    if (node->kind != PLAN_JOIN || join_keeps_left(node->join.kind)) return STATUS_OK;
    JoinTermList terms = {0};
    if (!node->join.keys.count) TRY(join_find_inequalities(planner->arena, node, &terms));
    for (uint32_t i = 0; i < node->join.keys.count; i++) {
        const JoinKey *key = &node->join.keys.items[i];
        if (!key->nulls_match) TRY(LIST_PUSH(planner->arena, &terms, (JoinTerm){key->left, key->right, COMPARE_EQUAL}));
    }
    for (uint32_t i = 0; i < terms.count; i++) TRY(add_filter(planner->arena, node, terms.items[i]));
    return STATUS_OK;
}

const Rule rule_send_join_filters = {.name = "send_join_filters", .order = RULE_BOTTOM_UP, .apply = send_join_filters};
