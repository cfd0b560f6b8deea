#include "optimize/conditions.h"

#include "expr/prune.h"

static bool is_partition_key(const Window *window, const Expr *column) {
    for (uint32_t i = 0; i < window->partition_key_count; i++)
        if (expr_equal(window->partition_keys[i], column)) return true;
    return false;
}

/* Whether the condition has one answer for all the rows of a group, if it reads only the node's keys. */
static bool keeps_groups_whole(const Plan *node, const Expr *expr) {
    if (node->kind == PLAN_WINDOW && is_partition_key(&node->window, expr)) return type_equals_are_alike(expr->type);
    if (expr->kind == EXPR_COLUMN) return plan_is_any_aggregate(node) && type_equals_are_alike(expr->type);
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++)
        if (!keeps_groups_whole(node, expr->args[i])) return false;
    return true;
}

uint32_t condition_ways(const Plan *node, const Expr *expr) {
    switch (node->kind) {
    case PLAN_PROJECT:
    case PLAN_UNNEST:
    case PLAN_WITH: return 1;
    case PLAN_SORT: return node->sort.keep_rows == NO_LIMIT;
    case PLAN_UNION: return node->input_count;
    case PLAN_MV_AGGREGATE: /* whose keys with elements have no source in the input */
    case PLAN_AGGREGATE: return !aggregate_has_total(node) && keeps_groups_whole(node, expr);
    case PLAN_WINDOW: return keeps_groups_whole(node, expr);
    default: return 0;
    }
}

typedef struct Padding {
    Statistics statistics;
    const Column *columns;
    uint32_t count;
} Padding;

static Status padded_bounds(Statistics *statistics, const Expr *leaf, Bounds *out) {
    const Padding *padding = (const Padding *)statistics;
    while (leaf->kind == EXPR_FIELD) leaf = leaf->args[0];
    out->all_null = leaf->kind == EXPR_COLUMN &&
                    column_position(padding->columns, padding->count, leaf->column.id) < padding->count;
    return STATUS_OK;
}

Status conditions_reject_nulls(Arena *arena, const Expr *const *conditions, uint32_t count, const Column *columns,
                               uint32_t column_count, bool *out) {
    Padding padding = {{.bounds = padded_bounds}, columns, column_count};
    Verdict verdict = VERDICT_SOME_ROWS;
    for (uint32_t i = 0; i < count && verdict != VERDICT_NO_ROWS; i++)
        TRY(prune_judge(arena, conditions[i], &padding.statistics, &verdict));
    *out = verdict == VERDICT_NO_ROWS;
    return STATUS_OK;
}
