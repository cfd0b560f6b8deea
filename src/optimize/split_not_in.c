/* optimize/split_not_in.c: hash a NOT IN whose test could not be the key, as it has several columns or is correlated.
 *     Join null-aware anti; test: x = y      =>      With b
 *       a, b                                           Join null-aware anti, against the rows of b that have a NULL
 *                                                        Join null-aware anti, of the rows of a that have one
 *                                                          Join anti on x = y
 * A pair rules a row out unless the test is false on it, so either it is equal or one side has a NULL. Only pairs of
 * the last two kinds are then tried one by one. Fires when there are many pairs. */
#include "optimize/estimate.h"
#include "optimize/rule.h"
#include "plan/compose.h"
#include "plan/join_terms.h"

#define MIN_PAIRS 1e7

typedef struct Splitting {
    PlanBuilder *builder;
    const Plan *node;
    const Plan *with;
    const Expr **reads; /* of the copy of the right side that is being joined */
} Splitting;

/* `out->count` is 0 unless the test is made of equalities alone. */
static Status find_equalities(Arena *arena, const Plan *node, JoinTermList *out) {
    ExprList terms = {0};
    TRY(expr_split_conjuncts(arena, node->join.test, &terms));
    for (uint32_t i = 0; i < terms.count; i++) {
        JoinTerm term;
        if (!join_term_of(node, terms.items[i], &term) || term.op != COMPARE_EQUAL) {
            out->count = 0;
            break;
        }
        TRY(LIST_PUSH(arena, out, term));
    }
    return STATUS_OK;
}

static Status has_null(Arena *arena, const JoinTermList *terms, bool on_right, const Expr **out) {
    const Expr **tests;
    TRY(ARENA_ARRAY(arena, terms->count, &tests));
    for (uint32_t i = 0; i < terms->count; i++)
        TRY(compose_predicate(arena, EXPR_IS_NULL, on_right ? terms->items[i].right : terms->items[i].left, &tests[i]));
    return expr_new_junction(arena, EXPR_OR, tests, terms->count, out);
}

static Status read_copy(void *context, const Expr **expr) {
    const Splitting *splitting = context;
    const Plan *right = splitting->node->inputs[1];
    return compose_substitute(splitting->builder->arena, right->columns, splitting->reads, right->column_count, expr);
}

/* Put a join above `*left` that has the node's keys and condition, and these too. `term` and `filter` may be NULL. */
static Status rule_out(Splitting *splitting, JoinKind kind, const JoinTermList *keys, const Expr *term,
                       const Expr *filter, Plan **left) {
    PlanBuilder *builder = splitting->builder;
    Arena *arena = builder->arena;
    const Join *old = &splitting->node->join;
    Join join = {.kind = kind, .hint = old->hint, .condition = old->condition, .span = old->span};
    for (uint32_t i = 0; i < old->keys.count; i++) TRY(LIST_PUSH(arena, &join.keys, old->keys.items[i]));
    for (uint32_t i = 0; i < keys->count; i++)
        TRY(LIST_PUSH(arena, &join.keys, (JoinKey){keys->items[i].left, keys->items[i].right, false}));
    if (term) TRY(compose_and(arena, term, &join.condition));
    join.method = join.keys.count ? JOIN_BROADCAST : JOIN_NESTED_LOOP;
    Plan *right;
    TRY(plan_new_read(builder, splitting->with, &right));
    TRY(compose_reads(arena, right->columns, right->column_count, &splitting->reads));
    if (filter) {
        TRY(read_copy(splitting, &filter));
        TRY(plan_new_filter(builder, right, filter, &right));
    }
    TRY(plan_new_join(builder, *left, right, &join, left));
    return plan_visit_exprs(*left, read_copy, splitting);
}

static Status split(Planner *planner, const JoinTermList *equalities, Plan **place) {
    Arena *arena = planner->arena;
    const Plan *node = *place;
    Plan *body = node->inputs[0], *with;
    const Expr *may_be_equal = node->join.test, *right_has_null;
    JoinTerm left_has_null = {.op = COMPARE_EQUAL};
    TRY(compose_or_else(arena, value_boolean(true), &may_be_equal));
    TRY(has_null(arena, equalities, false, &left_has_null.left));
    TRY(expr_new_constant(arena, value_boolean(true), &left_has_null.right));
    TRY(has_null(arena, equalities, true, &right_has_null));
    TRY(plan_new_with(planner->builder, STR("not_in"), node->inputs[1], &with));
    Splitting splitting = {planner->builder, node, with, NULL};
    TRY(rule_out(&splitting, JOIN_ANTI, equalities, NULL, NULL, &body));
    TRY(rule_out(&splitting, JOIN_NULL_AWARE_ANTI, &(JoinTermList){.items = &left_has_null, .count = 1}, may_be_equal,
                 NULL, &body));
    TRY(rule_out(&splitting, JOIN_NULL_AWARE_ANTI, &(JoinTermList){0}, may_be_equal, right_has_null, &body));
    TRY(plan_set_with_body(planner->builder, with, body));
    *place = with;
    return plan_keep_columns(planner->builder, node->columns, node->column_count, place);
}

static Status split_not_in(Planner *planner, Plan **place) {
    Plan *node = *place;
    if (node->kind != PLAN_JOIN || node->join.kind != JOIN_NULL_AWARE_ANTI || !node->join.test) return STATUS_OK;
    if (plan_is_volatile(node)) return STATUS_OK;
    JoinTermList equalities = {0};
    double left, right;
    TRY(find_equalities(planner->arena, node, &equalities));
    TRY(estimate_rows(planner->arena, node->inputs[0], &left));
    TRY(estimate_rows(planner->arena, node->inputs[1], &right));
    return equalities.count && left * right >= MIN_PAIRS ? split(planner, &equalities, place) : STATUS_OK;
}

const Rule rule_split_not_in = {.name = "split_not_in", .order = RULE_BOTTOM_UP, .apply = split_not_in};
