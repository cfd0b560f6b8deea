/* optimize/decorrelate_pull.c: the fast way, which lifts a subquery's correlated conditions out of it.
 *     Aggregate: min(cost)                  Aggregate by s.part: min(cost)
 *       Filter s.part = p.part       =>       Scan s
 *         Scan s                            and the condition s.part = p.part
 * Any condition passes filters, projections, unnests, sorts and the sides of joins whose rows come out unchanged.
 * Aggregates, windows and limits let only equalities between an inner and an outer value pass, and take the inner one
 * as a key. It does not apply if anything but such conditions is correlated. */
#include "optimize/decorrelate.h"

static bool reads_only_outer(const Correlation *c, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) return expr_is_correlated(c, expr);
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++)
        if (!reads_only_outer(c, expr->args[i])) return false;
    return true;
}

/* Which argument of an equality is the inner value; 2 if the condition is no such equality. */
static uint32_t inner_side(const Correlation *c, const Expr *term) {
    if (term->kind != EXPR_COMPARE || (term->compare_op != COMPARE_EQUAL && term->compare_op != COMPARE_NOT_DISTINCT))
        return 2;
    uint32_t side = 0;
    while (side < 2 && (expr_is_correlated(c, term->args[side]) || !reads_only_outer(c, term->args[1 - side]))) side++;
    return side;
}

static bool can_lift(const Correlation *c, const Expr *condition, bool needs_keys) {
    if (!condition || !expr_is_correlated(c, condition)) return true;
    if (condition->kind != EXPR_AND)
        return !condition->is_volatile &&
               (!needs_keys || reads_only_outer(c, condition) || inner_side(c, condition) < 2);
    for (uint32_t i = 0; i < condition->arg_count; i++)
        if (!can_lift(c, condition->args[i], needs_keys)) return false;
    return true;
}

static bool can_pull(const Correlation *c, Plan *node, bool needs_keys);

/* Not from below a single join, which would then fail for rows that the conditions drop. */
static bool can_pull_from_join(const Correlation *c, Plan *node, bool needs_keys) {
    const Join *join = &node->join;
    if (join->kind == JOIN_INNER && !join->nearest)
        return can_lift(c, join->condition, needs_keys) && can_pull(c, node->inputs[0], needs_keys) &&
               can_pull(c, node->inputs[1], needs_keys);
    if (join->kind == JOIN_FULL || join->kind == JOIN_SINGLE) return !plan_is_correlated(c, node);
    bool kept = join->kind == JOIN_RIGHT;
    return !node_is_correlated(c, node) && !plan_is_correlated(c, node->inputs[!kept]) &&
           can_pull(c, node->inputs[kept], needs_keys);
}

static bool can_pull(const Correlation *c, Plan *node, bool needs_keys) {
    switch (node->kind) {
    case PLAN_JOIN: return can_pull_from_join(c, node, needs_keys);
    case PLAN_FILTER:
        return can_lift(c, node->filter.condition, needs_keys) && can_pull(c, node->inputs[0], needs_keys);
    case PLAN_WITH: return !plan_is_correlated(c, node->inputs[1]) && can_pull(c, node->inputs[0], needs_keys);
    case PLAN_PROJECT:
    case PLAN_UNNEST:
    case PLAN_SORT: return !node_is_correlated(c, node) && can_pull(c, node->inputs[0], needs_keys);
    case PLAN_MV_AGGREGATE:
    case PLAN_AGGREGATE:
    case PLAN_WINDOW:
    case PLAN_LIMIT:
        if (plan_is_any_aggregate(node) && aggregate_has_total(node)) break;
        return !node_is_correlated(c, node) && can_pull(c, node->inputs[0], true);
    default: break;
    }
    return !plan_is_correlated(c, node);
}

bool correlation_can_pull(const Correlation *c, Plan *root) {
    if (!plan_is_ungrouped_aggregate(root)) return can_pull(c, root, false);
    return !node_is_correlated(c, root) && can_pull(c, root->inputs[0], true);
}

/* Move the correlated terms to `lifted`, leaving NULL if no others remain. */
static Status lift_terms(Correlation *c, const Expr **condition, ExprList *lifted) {
    if (!*condition) return STATUS_OK;
    ExprList terms = {0}, staying = {0};
    TRY(expr_split_conjuncts(c->arena, *condition, &terms));
    for (uint32_t i = 0; i < terms.count; i++) {
        ExprList *list = expr_is_correlated(c, terms.items[i]) ? lifted : &staying;
        TRY(LIST_PUSH(c->arena, list, terms.items[i]));
    }
    *condition = NULL;
    return staying.count ? expr_new_junction(c->arena, EXPR_AND, staying.items, staying.count, condition) : STATUS_OK;
}

static Status pass_inner_columns(Correlation *c, const ExprList *terms, Plan *node) {
    ColumnList columns = {0};
    for (uint32_t i = 0; i < terms->count; i++) TRY(expr_collect_columns(c->arena, terms->items[i], &columns));
    return plan_pass_columns(c->builder, columns.items, columns.count, node);
}

static Status collect_keys(Correlation *c, const ExprList *terms, ExprList *keys) {
    for (uint32_t i = 0; i < terms->count; i++)
        if (!reads_only_outer(c, terms->items[i]))
            TRY(LIST_PUSH(c->arena, keys, terms->items[i]->args[inner_side(c, terms->items[i])]));
    return STATUS_OK;
}

static Status pull_through_aggregate(Correlation *c, Plan *node, ExprList *terms) {
    for (const Expr **term = terms->items; term < terms->items + terms->count; term++) {
        if (reads_only_outer(c, *term)) continue;
        uint32_t side = inner_side(c, *term);
        Column column;
        const Expr *key;
        TRY(aggregate_add_key(c->builder, node, (*term)->args[side], &column));
        TRY(expr_new_column(c->arena, &column, &key));
        TRY(expr_new_compare(c->arena, (*term)->compare_op, (*term)->args[1 - side], key, term));
    }
    return STATUS_OK;
}

static Status pull_through_window(Correlation *c, Plan *node, const ExprList *terms) {
    ExprList keys = {0};
    TRY(collect_keys(c, terms, &keys));
    for (uint32_t i = 0; i < keys.count; i++) TRY(window_add_key(c->arena, node, keys.items[i]));
    return pass_inner_columns(c, terms, node);
}

static NO_INLINE Status pull_through_limit(Correlation *c, Plan **place, ExprList *terms) {
    const Plan *limit = *place;
    Numbering numbering;
    ExprList keys = {0};
    *place = limit->inputs[0];
    TRY(compose_expose_order(c->builder, place, &numbering.order, &numbering.order_count));
    TRY(correlation_pull(c, place, terms));
    TRY(collect_keys(c, terms, &keys));
    numbering.keys = keys.items;
    numbering.key_count = keys.count;
    return compose_limit_each(c->builder, &numbering, limit->limit.count, limit->limit.offset, place);
}

/* `terms` comes empty. */
static Status pull_node(Correlation *c, Plan **place, ExprList *terms) {
    Plan *node = *place;
    if (node->kind == PLAN_LIMIT) return pull_through_limit(c, place, terms);
    for (uint32_t i = 0; i < node->input_count; i++) TRY(correlation_pull(c, &node->inputs[i], terms));
    if (plan_is_any_aggregate(node)) return pull_through_aggregate(c, node, terms);
    if (node->kind == PLAN_WINDOW) return pull_through_window(c, node, terms);
    if (node->kind == PLAN_JOIN) TRY(lift_terms(c, &node->join.condition, terms));
    if (node->kind == PLAN_FILTER) TRY(lift_terms(c, &node->filter.condition, terms));
    if (node->kind != PLAN_FILTER || node->filter.condition) return pass_inner_columns(c, terms, node);
    *place = node->inputs[0];
    return STATUS_OK;
}

Status correlation_pull(Correlation *c, Plan **root, ExprList *conditions) {
    if (!plan_is_correlated(c, *root)) return STATUS_OK;
    ExprList terms = {0};
    TRY(pull_node(c, root, &terms));
    for (uint32_t i = 0; i < terms.count; i++) TRY(LIST_PUSH(c->arena, conditions, terms.items[i]));
    return STATUS_OK;
}
