/* optimize/decorrelate_analysis.c: which parts of a lateral join's right side read its left. */
#include "optimize/decorrelate.h"

static Status collect_outer(void *correlation, const Expr **place) {
    Correlation *c = correlation;
    const Expr *expr = *place;
    if (expr->kind == EXPR_COLUMN && plan_has_column(c->left, expr->column.id))
        return expr_collect_columns(c->arena, expr, &c->outer);
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++)
        TRY(collect_outer(c, (const Expr **)&expr->args[i]));
    return STATUS_OK;
}

/* A definition may read the WITHs above it, so those are judged first. */
static Status collect_withs(Correlation *c, Plan *node) {
    for (uint32_t i = node->input_count; i--;) {
        TRY(collect_withs(c, node->inputs[i]));
        if (node->kind == PLAN_WITH && i == 1 && plan_is_correlated(c, node->inputs[1]))
            TRY(LIST_PUSH(c->arena, &c->withs, (CorrelatedWith){.with = node}));
    }
    return STATUS_OK;
}

Status correlation_find(Correlation *c, Plan *right) {
    c->outer.count = c->withs.count = 0;
    TRY(plan_visit_tree(right, collect_outer, c));
    return c->outer.count ? collect_withs(c, right) : STATUS_OK;
}

CorrelatedWith *correlation_find_with(const Correlation *c, const Plan *with) {
    for (uint32_t i = 0; i < c->withs.count; i++)
        if (c->withs.items[i].with == with) return &c->withs.items[i];
    return NULL;
}

bool expr_is_correlated(const Correlation *c, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) return plan_has_column(c->left, expr->column.id);
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++)
        if (expr_is_correlated(c, expr->args[i])) return true;
    return false;
}

static Status stop_if_correlated(void *correlation, const Expr **expr) {
    return expr_is_correlated(correlation, *expr) ? STATUS_DONE : STATUS_OK;
}

bool node_is_correlated(const Correlation *c, Plan *node) {
    if (node->kind == PLAN_READ) return correlation_find_with(c, node->read.with) != NULL;
    return plan_visit_exprs(node, stop_if_correlated, (Correlation *)c) == STATUS_DONE;
}

bool plan_is_correlated(const Correlation *c, Plan *node) {
    if (node_is_correlated(c, node)) return true;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (plan_is_correlated(c, node->inputs[i])) return true;
    return false;
}
