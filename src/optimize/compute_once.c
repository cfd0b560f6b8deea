/* optimize/compute_once.c: give a volatile expression a column, where it would otherwise have two values for one row.
 *     Join mark; test: random() < y      =>      Join mark; test: r < y
 *       a, b                                       Project random() AS r, over a
 *                                                  b
 * The operand of IN or ANY is compared with many rows, and a grouping key is read by an exchange and its aggregate. */
#include "optimize/rule.h"
#include "plan/join_terms.h"

typedef struct Hoisting {
    PlanBuilder *builder;
    const Plan *node;
    ExprList exprs;
    ColumnList columns;
} Hoisting;

static Status hoist(Hoisting *hoisting, const Expr **place) {
    Arena *arena = hoisting->builder->arena;
    const Expr *expr = *place, **args;
    if (!expr->is_volatile) return STATUS_OK;
    if (hoisting->node->kind == PLAN_JOIN && (join_sides_of(hoisting->node, expr) & READS_RIGHT)) {
        Expr shape = *expr;
        TRY(ARENA_COPY(arena, expr->args, expr->arg_count, &args));
        for (uint32_t i = 0; i < expr->arg_count; i++) TRY(hoist(hoisting, &args[i]));
        shape.args = args;
        return expr_new(arena, &shape, place);
    }
    Column column;
    TRY(plan_new_column_for(hoisting->builder, expr, &column));
    TRY(LIST_PUSH(arena, &hoisting->exprs, expr));
    TRY(LIST_PUSH(arena, &hoisting->columns, column));
    return expr_new_column(arena, &column, place);
}

static Status compute_once(Planner *planner, Plan **place) {
    Plan *node = *place;
    Hoisting hoisting = {.builder = planner->builder, .node = node};
    if (node->kind == PLAN_JOIN && node->join.test) TRY(hoist(&hoisting, &node->join.test));
    for (uint32_t i = 0; node->kind == PLAN_AGGREGATE && i < node->aggregate.key_count; i++)
        TRY(hoist(&hoisting, &node->aggregate.keys[i]));
    if (!hoisting.exprs.count) return STATUS_OK;
    Plan **input = &node->inputs[0];
    for (uint32_t i = 0; i < (*input)->column_count; i++) {
        const Expr *column;
        TRY(expr_new_column(planner->arena, &(*input)->columns[i], &column));
        TRY(LIST_PUSH(planner->arena, &hoisting.exprs, column));
        TRY(LIST_PUSH(planner->arena, &hoisting.columns, column->column));
    }
    TRY(plan_new_project(planner->builder, *input, hoisting.exprs.items, hoisting.exprs.count, input));
    (*input)->columns = hoisting.columns.items;
    return STATUS_OK;
}

const Rule rule_compute_once = {
    .name = "compute_once", .order = RULE_BOTTOM_UP, .required = true, .apply = compute_once};
