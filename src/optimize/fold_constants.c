/* optimize/fold_constants.c: compute at planning time what no row can change.
 *     Filter ts > DATE '2026-01-01' + 7 AND true      =>      Filter ts > TIMESTAMP '2026-01-08'
 * An expression that fails is left alone: its error belongs to the first row that reaches it, if any does. */
#include "expr/evaluate.h"
#include "expr/match.h"
#include "optimize/rule.h"

static bool is_truth(const Expr *expr, bool truth) {
    return expr->kind == EXPR_CONSTANT && !expr->constant.is_null && expr->constant.integer == truth;
}

/* Drop the neutral terms, let a decisive one decide, and flatten. An element is never dropped, since it decides how
 * many times the row counts. */
static Status fold_junction(Arena *arena, const Expr **node) {
    const Expr *junction = *node;
    bool decisive = junction->kind == EXPR_OR;
    ExprList terms = {0};
    for (uint32_t i = 0; i < junction->arg_count; i++) {
        const Expr *term = junction->args[i];
        if (is_truth(term, decisive) && !junction->has_elements) {
            *node = term;
            return STATUS_OK;
        }
        if (term->kind == junction->kind)
            for (uint32_t j = 0; j < term->arg_count; j++) TRY(LIST_PUSH(arena, &terms, term->args[j]));
        else if (!is_truth(term, !decisive))
            TRY(LIST_PUSH(arena, &terms, term));
    }
    return expr_new_junction(arena, junction->kind, terms.items, terms.count, node);
}

static Status fold_node(void *context, const Expr **node) {
    Planner *planner = context;
    const Expr *expr = *node;
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR) TRY(fold_junction(planner->arena, &expr));
    const Expr *search = NULL;
    if (expr->kind == EXPR_CALL && expr->has_columns) TRY(call_with_item_set(planner->arena, expr, &search));
    *node = search ? search : expr;
    if (expr->kind == EXPR_CONSTANT || expr->has_columns || expr->is_volatile) return STATUS_OK;
    Value value;
    Status status = expr_evaluate_constant(planner->arena, planner->error, expr, &value);
    if (status == STATUS_OK) return expr_new_constant(planner->arena, value, node);
    error_clear(planner->error);
    return status == STATUS_MEMORY ? status : STATUS_OK;
}

static Status fold_tree(void *context, const Expr **expr) {
    return expr_rewrite(((Planner *)context)->arena, *expr, fold_node, context, expr);
}

static Status fold_constants(Planner *planner, Plan **node) { return plan_visit_exprs(*node, fold_tree, planner); }

const Rule rule_fold_constants = {.name = "fold_constants", .order = RULE_TOP_DOWN, .apply = fold_constants};
