/* bind/stand_in.c: the columns that stand in for what a SELECT's input does not have, and putting the real thing in
 * their place as the plan is stacked. */
#include "bind/binder.h"
#include "plan/compose.h"

Status binder_stand_in(Binder *b, const Column *column, StandIn stand_in) {
    while (b->stand_ins.count <= column->id) TRY(LIST_PUSH(b->arena, &b->stand_ins, (StandIn){.role = ROLE_INPUT}));
    b->stand_ins.items[column->id] = stand_in;
    return STATUS_OK;
}

StandIn binder_role(const Binder *b, ColumnId id) {
    return id < b->stand_ins.count ? b->stand_ins.items[id] : (StandIn){.role = ROLE_INPUT};
}

uint32_t expr_roles(const Binder *b, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) {
        StandIn stand_in = binder_role(b, expr->column.id);
        return stand_in.role | (stand_in.role == ROLE_SUBQUERY ? subquery_roles(stand_in.subquery) : 0);
    }
    uint32_t roles = 0;
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++) roles |= expr_roles(b, expr->args[i]);
    return roles;
}

Status bind_in_outer(Outer *outer, const Ast *ast, const Expr **out) {
    Binder *b = outer->clause.binder;
    TRY(bind_expr(&outer->clause, ast, out));
    if (!(*out)->has_columns) return STATUS_OK;
    uint32_t position = expr_set_find(&outer->values, *out);
    if (position == INDEX_NONE) {
        position = outer->columns.count;
        Column column =
            plan_new_column(b->builder, (*out)->kind == EXPR_COLUMN ? (*out)->column.name : ast->text, (*out)->type);
        TRY(binder_stand_in(b, &column, (StandIn){ROLE_OUTER, position, .outer = outer}));
        TRY(expr_set_append(b->arena, &outer->values, *out));
        TRY(LIST_PUSH(b->arena, &outer->columns, column));
    }
    return binder_column(b, &outer->columns.items[position], ast->span, out);
}

typedef struct Resolution {
    Binder *binder;
    const Outer *outer;
    const Expr **values; /* for each of the outer's; NULL unless the plan reads it */
    bool substitutes;    /* in the second pass; the first only finds the values that are read */
} Resolution;

static Status resolve_column(void *context, const Expr **expr) {
    Resolution *resolution = context;
    if ((*expr)->kind != EXPR_COLUMN) return STATUS_OK;
    StandIn stand_in = binder_role(resolution->binder, (*expr)->column.id);
    if (stand_in.role != ROLE_OUTER || stand_in.outer != resolution->outer) return STATUS_OK;
    const Expr **value = &resolution->values[stand_in.position];
    if (!resolution->substitutes) {
        *value = resolution->outer->values.exprs.items[stand_in.position];
        return STATUS_OK;
    }
    *expr = *value;
    return (*value)->kind == EXPR_COLUMN ? STATUS_OK : binder_repeat(resolution->binder, *value, 1, (*value)->span);
}

static Status resolve_expr(void *context, const Expr **expr) {
    Binder *b = ((Resolution *)context)->binder;
    if (!(*expr)->has_columns) return STATUS_OK;
    TRY(expr_rewrite(b->arena, *expr, resolve_column, context, expr));
    return binder_check_expr(b, *expr, (*expr)->span);
}

typedef struct KeyUse {
    Arena *arena;
    const Expr *spelling; /* of a group key, as the subquery would have it */
    const Expr *key;
} KeyUse;

static Status use_key_at(void *context, const Expr **expr) {
    const KeyUse *use = context;
    if (expr_equal(*expr, use->spelling)) *expr = use->key;
    return STATUS_OK;
}

static Status use_key(void *context, const Expr **expr) {
    return expr_rewrite(((KeyUse *)context)->arena, *expr, use_key_at, context, expr);
}

/* Under GROUP BY k + 1, a subquery may read k + 1, though it may not read k. */
static NO_INLINE Status use_computed_keys(const Outer *outer, const Level *level, Plan *inner) {
    Arena *arena = level->binder->arena;
    const Grouping *grouping = level->grouping;
    for (uint32_t i = 0; i < grouping->key_columns.count; i++) {
        KeyUse use = {arena, .spelling = grouping->keys.exprs.items[i]};
        ColumnList columns = {0};
        ExprList stand_ins = {0};
        if (use.spelling->kind != EXPR_COLUMN) TRY(expr_collect_columns(arena, use.spelling, &columns));
        for (uint32_t j = 0; j < columns.count; j++) {
            const Expr *read;
            TRY(expr_new_column(arena, &columns.items[j], &read));
            uint32_t position = expr_set_find(&outer->values, read);
            if (position == INDEX_NONE) break;
            TRY(expr_new_column(arena, &outer->columns.items[position], &read));
            TRY(LIST_PUSH(arena, &stand_ins, read));
        }
        if (!columns.count || stand_ins.count < columns.count) continue;
        TRY(compose_substitute(arena, columns.items, stand_ins.items, columns.count, &use.spelling));
        TRY(expr_new_column(arena, &grouping->key_columns.items[i], &use.key));
        TRY(plan_visit_tree(inner, use_key, &use));
    }
    return STATUS_OK;
}

Status outer_resolve(Outer *outer, Level *level, Plan *inner) {
    Binder *b = level->binder;
    uint32_t count = outer->columns.count;
    if (!count) return STATUS_OK;
    Resolution resolution = {.binder = b, .outer = outer};
    TRY(binder_check_height(b, inner, outer->values.exprs.items[0]->span, NULL));
    if (level->grouping) TRY(use_computed_keys(outer, level, inner));
    TRY(ARENA_ZEROS(b->arena, count, &resolution.values));
    TRY(plan_visit_tree(inner, resolve_expr, &resolution));
    for (uint32_t i = 0; i < count; i++)
        if (resolution.values[i]) TRY(level_prepare(level, &resolution.values[i]));
    resolution.substitutes = true;
    return plan_visit_tree(inner, resolve_expr, &resolution);
}

Status level_prepare(void *level, const Expr **expr) {
    Level *self = level;
    if (self->grouping) TRY(grouping_lift(self->binder, self->grouping, expr));
    return expr_roles(self->binder, *expr) & ROLE_SUBQUERY ? subqueries_join(self, expr) : STATUS_OK;
}

Status level_filter(Level *level, const Expr *condition) {
    if (!condition) return STATUS_OK;
    TRY(level_prepare(level, &condition));
    return plan_new_filter(level->binder->builder, *level->plan, condition, level->plan);
}
