/* optimize/bound_scan.c: let a top-N tell its scan which rows can no longer matter.
 *     TopN 10 by ts DESC          TopN 10 by ts DESC
 *       Scan                =>      Scan; top: ts DESC
 * Fires only when the first key is a stored column, field or Variant's path, with nothing but projections in between:
 * the scan may then change the order of its rows, which the sort alone sees. */
#include "expr/variant_reading.h"
#include "optimize/rule.h"

static Status substitute_column(void *project, const Expr **expr) {
    const Plan *node = project;
    if ((*expr)->kind == EXPR_COLUMN)
        *expr = node->project.exprs[column_position(node->columns, node->column_count, (*expr)->column.id)];
    return STATUS_OK;
}

static bool is_stored(const Expr *key) {
    const Expr *attempt = settled_attempt(key);
    return attempt ? attempt->kind == EXPR_COLUMN : expr_is_leaf(key);
}

/* Statistics can judge a cast, but not its attempt. */
static Status undo_attempt(Arena *arena, const Plan *scan, const Expr **key) {
    const Expr *attempt = settled_attempt(*key);
    if (!attempt) return STATUS_OK;
    return expr_with_first(arena, (*key)->args[1], plan_scan_column(scan, attempt->column.id)->reading->args[0], key);
}

static Status bound_scan(Planner *planner, Plan **place) {
    Plan *sort = *place;
    if (sort->kind != PLAN_SORT || sort->sort.keep_rows == NO_LIMIT || !sort->sort.key_count) return STATUS_OK;
    const SortKey *first = sort->sort.keys;
    const Expr *key = first->expr;
    Plan *below = sort->inputs[0];
    for (; below->kind == PLAN_PROJECT && is_stored(key); below = below->inputs[0])
        TRY(expr_rewrite(planner->arena, key, substitute_column, below, &key));
    if (below->kind != PLAN_SCAN || !below->scan.source->accepts_filters) return STATUS_OK;
    if (!is_stored(key) || type_is_nested(key->type) || key->type->id == TYPE_VARIANT) return STATUS_OK;
    TRY(undo_attempt(planner->arena, below, &key));
    TopBound bound = {key, first->descending, first->nulls_first, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(ARENA_COPY(planner->arena, &bound, 1, &sort->sort.bound));
    below->scan.request.top = sort->sort.bound;
    return STATUS_OK;
}

const Rule rule_bound_scan = {.name = "bound_scan", .order = RULE_TOP_DOWN, .apply = bound_scan};
