#include "plan/lineage.h"

#include "base/limits.h"
#include "expr/element.h"

/* Substituting into stacked projections can double an expression at every level. */
#define MAX_ADDED_NODES 200

static Status column_of(Arena *arena, const Plan *node, uint32_t position, ColumnSource *out) {
    out->node = node;
    return expr_new_column(arena, &node->columns[position], &out->expr);
}

Status plan_column_source(Arena *arena, const Plan *node, const Expr *column, uint32_t branch, ColumnSource *out) {
    ColumnId id = column->column.id;
    uint32_t position = column_position(node->columns, node->column_count, id);
    *out = (ColumnSource){.node = node->input_count ? node->inputs[0] : node};
    if (position == node->column_count) return STATUS_OK;
    switch (node->kind) {
    case PLAN_SCAN:
    case PLAN_VALUES:
    case PLAN_RECURSE: return STATUS_OK;
    case PLAN_PROJECT: out->expr = node->project.exprs[position]; return STATUS_OK;
    case PLAN_MV_AGGREGATE:
    case PLAN_AGGREGATE:
        if (position >= node->aggregate.key_count || node->aggregate.keys[position]->has_elements) return STATUS_OK;
        out->expr = node->aggregate.keys[position];
        out->may_be_padded = !grouping_sets_all_have(&node->aggregate.sets, position);
        return STATUS_OK;
    case PLAN_UNION: return column_of(arena, node->inputs[branch], position, out);
    case PLAN_READ: {
        const Plan *rows = node->read.with->inputs[1];
        return column_of(arena, rows, column_position(rows->columns, rows->column_count, node->read.origins[position]),
                         out);
    }
    case PLAN_JOIN: {
        bool is_left = plan_has_column(node->inputs[0], id);
        out->node = node->inputs[!is_left];
        out->may_be_padded = (is_left ? join_pads_left : join_pads_right)(node->join.kind);
        break;
    }
    default: out->may_be_padded = node->kind == PLAN_ONE_ROW; break;
    }
    if (plan_has_column(out->node, id)) out->expr = column;
    return STATUS_OK;
}

Status plan_value_source(Arena *arena, const Plan *node, const Expr *column, bool of_elements, uint32_t branch,
                         ColumnSource *out) {
    const UnnestedList *list = node->kind == PLAN_UNNEST ? unnest_find_list(&node->unnest, column->column.id) : NULL;
    TRY(plan_column_source(arena, node, column, branch, out));
    if (list && !of_elements) {
        out->may_be_padded = true;
        return expr_new_element(arena, list->list, 0, &out->expr);
    }
    return out->expr && of_elements ? expr_new_element(arena, out->expr, 0, &out->expr) : STATUS_OK;
}

typedef struct Translation {
    Arena *arena;
    const Plan *node;
    uint32_t index;
    bool is_possible;
} Translation;

static Status translate_column(void *context, const Expr **expr) {
    Translation *translation = context;
    if ((*expr)->kind != EXPR_COLUMN) return STATUS_OK;
    ColumnSource source;
    TRY(plan_column_source(translation->arena, translation->node, *expr, translation->index, &source));
    if (source.expr && !source.may_be_padded && source.node == translation->node->inputs[translation->index])
        *expr = source.expr;
    else
        translation->is_possible = false;
    return STATUS_OK;
}

Status plan_translate(Arena *arena, const Plan *node, uint32_t index, const Expr *expr, const Expr **out) {
    Translation translation = {arena, node, index, .is_possible = true};
    const Expr *below;
    TRY(expr_rewrite(arena, expr, translate_column, &translation, &below));
    bool is_modest = below->node_count - expr->node_count <= MAX_ADDED_NODES && below->depth <= LIMIT_NESTING;
    *out = translation.is_possible && is_modest && !below->is_volatile ? below : NULL;
    return STATUS_OK;
}
