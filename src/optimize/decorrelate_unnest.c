/* optimize/decorrelate_unnest.c: subqueries that only walk the outer row's lists, which need no join at all.
 *     Join inner, lateral                   Filter x > 0
 *       Scan t                       =>       Unnest t.l AS x
 *       Filter x > 0                            Scan t
 *         Unnest t.l AS x
 *           Values 1 row
 * Under an inner join, the left side is grafted in place of that one row, if every node above it treats each row by
 * itself. Other joins need a lone unnest, whose conditions become a lambda over its list. */
#include "optimize/conditions.h"
#include "optimize/decorrelate.h"

static bool treats_rows_alone(const Plan *node) {
    if (node->kind == PLAN_JOIN) return !join_pads_left(node->join.kind) && !node->join.nearest;
    return node->kind == PLAN_UNNEST || node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT;
}

bool correlation_can_graft(const Plan *right) {
    bool has_unnest = false;
    for (; treats_rows_alone(right); right = right->inputs[0]) has_unnest |= right->kind == PLAN_UNNEST;
    return has_unnest && plan_is_unit(right);
}

static Status prepend_columns(Arena *arena, const Plan *left, Plan *node) {
    uint32_t added = left->column_count, count = added + node->column_count;
    Column *columns;
    TRY(ARENA_ARRAY(arena, count, &columns));
    for (uint32_t i = 0; i < count; i++) columns[i] = i < added ? left->columns[i] : node->columns[i - added];
    node->columns = columns;
    node->column_count = count;
    if (node->kind != PLAN_PROJECT) return STATUS_OK;
    const Expr **exprs;
    TRY(ARENA_ARRAY(arena, count, &exprs));
    for (uint32_t i = 0; i < added; i++) TRY(expr_new_column(arena, &columns[i], &exprs[i]));
    for (uint32_t i = added; i < count; i++) exprs[i] = node->project.exprs[i - added];
    node->project.exprs = exprs;
    return STATUS_OK;
}

Status correlation_graft(Correlation *c, Plan *left, Plan *right) {
    for (Plan *node = right;; node = node->inputs[0]) {
        TRY(prepend_columns(c->arena, left, node));
        if (node->kind == PLAN_JOIN) node->join.is_lateral = plan_is_correlated(c, node->inputs[1]);
        if (!plan_is_unit(node->inputs[0])) continue;
        node->inputs[0] = left;
        return STATUS_OK;
    }
}

bool unnest_takes_lambda(Plan *node, const Expr *const *exprs, uint32_t count) {
    const Unnest *unnest = &node->unnest;
    if (unnest->lists.count > 1 || unnest->padding != UNNEST_PADS_NONE || plan_is_volatile(node)) return false;
    for (uint32_t i = 0; i < count; i++)
        if (exprs[i] && (exprs[i]->is_volatile || expr_reads_column(exprs[i], unnest->position.id))) return false;
    return true;
}

/* Never NULL. `condition` may be. */
static Status any_element(Correlation *c, const UnnestedList *list, const Expr *condition, const Expr **out) {
    Arena *arena = c->arena;
    bool rejects_null = false;
    const Expr *zero;
    if (condition) TRY(conditions_reject_nulls(arena, &condition, 1, &list->element, 1, &rejects_null));
    *out = list->list;
    if (condition)
        TRY(compose_lambda(arena, rejects_null ? LAMBDA_MATCH : LAMBDA_FILTER, &list->element, condition, out));
    if (!rejects_null) {
        TRY(compose_call(arena, scalar_function_find(STR("length")), out));
        TRY(expr_new_constant(arena, value_integer((*out)->type, 0), &zero));
        TRY(expr_new_compare(arena, COMPARE_GREATER, *out, zero, out));
    }
    return compose_or_else(arena, value_boolean(false), out);
}

Status unnest_mark(Correlation *c, const UnnestedList *list, const Expr *condition, const Expr *test,
                   const Expr **out) {
    if (!test) return any_element(c, list, condition, out);
    const Expr *holds = condition, *is_unknown = condition, *is_null, *either[2];
    TRY(compose_and(c->arena, test, &holds));
    TRY(compose_predicate(c->arena, EXPR_IS_NULL, test, &is_null));
    TRY(compose_and(c->arena, is_null, &is_unknown));
    TRY(any_element(c, list, holds, &either[0]));
    TRY(any_element(c, list, is_unknown, &is_unknown));
    TRY(expr_new_constant(c->arena, value_null(test->type), &either[1]));
    TRY(compose_guard(c->arena, is_unknown, value_boolean(false), &either[1]));
    return expr_new_junction(c->arena, EXPR_OR, either, 2, out);
}
