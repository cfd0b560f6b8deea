/* optimize/bound_scan.c: let a top-N tell its scan which rows can no longer matter.
 *     TopN 10 by ts DESC          TopN 10 by ts DESC
 *       Scan                =>      Scan; top: ts DESC
 * Fires only when the first key is a stored column or field, with nothing but projections in between: the scan may
 * then change the order of its rows, which the sort alone sees. */
#include "optimize/rule.h"

static Status substitute_column(void *project, const Expr **expr) {
    const Plan *node = project;
    if ((*expr)->kind == EXPR_COLUMN)
        *expr = node->project.exprs[column_position(node->columns, node->column_count, (*expr)->column.id)];
    return STATUS_OK;
}

static Status bound_scan(Planner *planner, Plan **place) {
    Plan *sort = *place;
    if (sort->kind != PLAN_SORT || sort->sort.keep_rows == NO_LIMIT || !sort->sort.key_count) return STATUS_OK;
    const SortKey *first = sort->sort.keys;
    const Expr *key = first->expr;
    Plan *below = sort->inputs[0];
    for (; below->kind == PLAN_PROJECT && expr_is_leaf(key); below = below->inputs[0])
        TRY(expr_rewrite(planner->arena, key, substitute_column, below, &key));
    if (below->kind != PLAN_SCAN || !below->scan.source->accepts_filters) return STATUS_OK;
    if (!expr_is_leaf(key) || type_is_nested(key->type)) return STATUS_OK;
    const Expr *root = key;
    while (root->kind == EXPR_FIELD) root = root->args[0];
    if (plan_scan_column(below, root->column.id)->reading || type_contains(root->type, TYPE_VARIANT)) return STATUS_OK;
    TopBound bound = {key, first->descending, first->nulls_first, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(ARENA_COPY(planner->arena, &bound, 1, &sort->sort.bound));
    below->scan.request.top = sort->sort.bound;
    return STATUS_OK;
}

const Rule rule_bound_scan = {.name = "bound_scan", .order = RULE_TOP_DOWN, .apply = bound_scan};
