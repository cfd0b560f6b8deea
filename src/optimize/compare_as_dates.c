/* optimize/compare_as_dates.c: compare a date with a date, rather than cast every row to a timestamp.
 *     Filter CAST(day AS TIMESTAMP) < '1994-01-01 00:00:00'      =>      Filter day < '1994-01-01'
 * A date plus an interval is a timestamp, so this is how most ranges of days are written. Fires only at midnight. */
#include "optimize/rule.h"

static Status compare_node(void *context, const Expr **node) {
    Arena *arena = context;
    const Expr *expr = *node;
    if (expr->kind != EXPR_COMPARE || expr->args[0]->type->id != TYPE_TIMESTAMP) return STATUS_OK;
    bool is_mirrored = expr->args[0]->kind == EXPR_CONSTANT;
    const Expr *cast = expr->args[is_mirrored], *bound = expr->args[!is_mirrored];
    if (cast->kind != EXPR_CAST || cast->cast_mode != CAST_OR_FAIL || cast->args[0]->type->id != TYPE_DATE)
        return STATUS_OK;
    if (bound->kind != EXPR_CONSTANT || bound->constant.is_null || bound->constant.integer % MICROS_PER_DAY)
        return STATUS_OK;
    TRY(expr_new_constant(arena, value_integer(cast->args[0]->type, bound->constant.integer / MICROS_PER_DAY), &bound));
    CompareOp op = is_mirrored ? compare_op_mirror(expr->compare_op) : expr->compare_op;
    return expr_new_compare(arena, op, cast->args[0], bound, node);
}

static Status compare_tree(void *arena, const Expr **expr) {
    return expr_rewrite(arena, *expr, compare_node, arena, expr);
}

static Status compare_as_dates(Planner *planner, Plan **node) {
    return plan_visit_exprs(*node, compare_tree, planner->arena);
}

const Rule rule_compare_as_dates = {.name = "compare_as_dates", .order = RULE_TOP_DOWN, .apply = compare_as_dates};
