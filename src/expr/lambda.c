#include "expr/lambda.h"

typedef struct Closing {
    Arena *arena;
    const Column *parameters;
    uint32_t parameter_count, first_capture;
    ExprList args;
} Closing;

static uint32_t parameter_position(const Closing *closing, const Expr *leaf) {
    while (leaf->kind == EXPR_FIELD) leaf = leaf->args[0];
    return column_position(closing->parameters, closing->parameter_count, leaf->column.id);
}

static Status capture(Closing *closing, const Expr *value, ColumnId *out) {
    uint32_t at = closing->first_capture;
    while (at < closing->args.count && !expr_equal(closing->args.items[at], value)) at++;
    *out = closing->parameter_count + at - closing->first_capture;
    return at < closing->args.count ? STATUS_OK : LIST_PUSH(closing->arena, &closing->args, value);
}

/* From the root down, so that a chain of fields is captured whole. */
static Status close_over(Closing *closing, const Expr *expr, const Expr **out) {
    *out = expr;
    if (!expr->has_columns) return STATUS_OK;
    bool is_captured = expr->kind == EXPR_ELEMENT ||
                       (expr_is_leaf(expr) && parameter_position(closing, expr) == closing->parameter_count);
    Expr shape = *expr;
    if (is_captured) {
        shape = (Expr){.kind = EXPR_COLUMN, .type = expr->type, .span = expr->span, .column = {.type = expr->type}};
        TRY(capture(closing, expr, &shape.column.id));
    } else if (expr->kind == EXPR_COLUMN) {
        shape.column.id = parameter_position(closing, expr);
    } else {
        const Expr **args;
        TRY(ARENA_ARRAY(closing->arena, expr->arg_count, &args));
        for (uint32_t i = 0; i < expr->arg_count; i++) TRY(close_over(closing, expr->args[i], &args[i]));
        shape.args = args;
    }
    return expr_new(closing->arena, &shape, out);
}

Status expr_new_lambda(Arena *arena, const Expr *shape, const Column *parameters, uint32_t parameter_count,
                       const Expr *body, const Expr **out) {
    Closing closing = {arena, parameters, parameter_count, .first_capture = shape->arg_count};
    for (uint32_t i = 0; i < shape->arg_count; i++) TRY(LIST_PUSH(arena, &closing.args, shape->args[i]));
    Expr lambda = *shape;
    TRY(close_over(&closing, body, &lambda.lambda.body));
    TRY(ARENA_COPY(arena, parameters, parameter_count, &lambda.lambda.parameters));
    lambda.lambda.parameter_count = parameter_count;
    lambda.lambda.first_capture = closing.first_capture;
    lambda.args = closing.args.items;
    lambda.arg_count = closing.args.count;
    return expr_new(arena, &lambda, out);
}

typedef struct Opening {
    const Expr *lambda;
    const Expr *const *values;
} Opening;

static Status open_column(void *context, const Expr **node) {
    const Opening *opening = context;
    if ((*node)->kind != EXPR_COLUMN) return STATUS_OK;
    ColumnId id = (*node)->column.id;
    *node = id < opening->lambda->lambda.parameter_count ? opening->values[id] : lambda_capture(opening->lambda, id);
    return STATUS_OK;
}

Status lambda_open_body(Arena *arena, const Expr *lambda, const Expr *const *values, const Expr **out) {
    return expr_rewrite(arena, lambda->lambda.body, open_column, &(Opening){lambda, values}, out);
}
