/* optimize/find_join_keys.c: a join whose condition equates its sides is a hash join.
 *     NestedLoopJoin; condition: a.k = b.k AND a.x < b.x      =>      HashJoin on a.k = b.k; condition: a.x < b.x
 * A test whose sides are never NULL is one more condition. Otherwise it can be the key only if it is a single equality
 * and there is no condition: which pairs it is NULL on then follows from which side has a NULL. */
#include "optimize/rule.h"
#include "plan/join_terms.h"
#include "plan/properties.h"

static Status is_never_null(Planner *planner, const Plan *node, const Expr *condition, bool *out) {
    JoinTerm term;
    Bounds left, right;
    *out = false;
    if (!planner->settings->enable_optimizer || !join_term_of(node, condition, &term)) return STATUS_OK;
    TRY(plan_bounds(planner->arena, node->inputs[0], term.left, &left));
    TRY(plan_bounds(planner->arena, node->inputs[1], term.right, &right));
    *out = left.no_nulls && right.no_nulls;
    return STATUS_OK;
}

/* Where a term is false the test is too, and the pair adds nothing to the mark. */
static Status move_plain_terms(Planner *planner, Plan *node, ExprList *conjuncts) {
    Join *join = &node->join;
    ExprList terms = {0}, staying = {0};
    TRY(expr_split_conjuncts(planner->arena, join->test, &terms));
    for (uint32_t i = 0; i < terms.count; i++) {
        bool is_plain;
        TRY(is_never_null(planner, node, terms.items[i], &is_plain));
        TRY(LIST_PUSH(planner->arena, is_plain ? conjuncts : &staying, terms.items[i]));
    }
    join->test = NULL;
    if (!staying.count) return STATUS_OK;
    return expr_new_junction(planner->arena, EXPR_AND, staying.items, staying.count, &join->test);
}

static Status find_join_keys(Planner *planner, Plan **place) {
    Plan *node = *place;
    if (node->kind != PLAN_JOIN) return STATUS_OK;
    Arena *arena = planner->arena;
    Join *join = &node->join;
    ExprList conjuncts, others = {0};
    JoinTerm term;
    TRY(join_conjuncts(arena, node, &conjuncts));
    if (join->test && !conjuncts.count && join_term_of(node, join->test, &term) && term.op == COMPARE_EQUAL) {
        TRY(LIST_PUSH(arena, &conjuncts, join->test));
        join->test = NULL;
        join->key_is_test = true;
    } else if (join->test) {
        TRY(move_plain_terms(planner, node, &conjuncts));
    }
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        if (join_term_of(node, conjuncts.items[i], &term) &&
            (term.op == COMPARE_EQUAL || term.op == COMPARE_NOT_DISTINCT))
            TRY(LIST_PUSH(arena, &join->keys, (JoinKey){term.left, term.right, term.op == COMPARE_NOT_DISTINCT}));
        else
            TRY(LIST_PUSH(arena, &others, conjuncts.items[i]));
    }
    if (join->keys.count) join->method = JOIN_BROADCAST;
    return join_set_conjuncts(arena, node, &others);
}

const Rule rule_find_join_keys = {
    .name = "find_join_keys", .order = RULE_BOTTOM_UP, .required = true, .apply = find_join_keys};
