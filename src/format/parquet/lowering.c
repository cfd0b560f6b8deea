#include "format/parquet/lowering.h"

#include "expr/lambda.h"
#include "expr/variant_reading.h"
#include "format/parquet/typed_half.h"
#include "function/variant.h"

/* The element of a stored list, within a lambda. Parameters have ids from the top down, which no column has. */
struct Parameter {
    ColumnId id;
    Held held;
    const Parameter *outer;
};

static Status locate(Lowering *l, const Expr *expr, Held *out);

static Arena *arena_of(const Lowering *l) { return l->holder.context->arena; }

static Status or_null(const Lowering *l, const Type *type, const Expr **expr) {
    return *expr ? STATUS_OK : expr_new_constant(arena_of(l), value_null(type), expr);
}

/* The node over `first`, which is lowered already, and its other arguments. */
static Status lower_over(Lowering *l, const Expr *expr, const Expr *first, const Expr **out) {
    Expr shape = *expr;
    const Expr **args;
    TRY(ARENA_ARRAY(arena_of(l), expr->arg_count, &args));
    args[0] = first;
    for (uint32_t i = 1; i < expr->arg_count; i++) TRY(lower_expr(l, expr->args[i], &args[i]));
    shape.args = args;
    return expr_new(arena_of(l), &shape, out);
}

/* Lambdas */

static Column new_parameter(Lowering *l, const Type *type) {
    return (Column){.id = UINT32_MAX - l->parameter_count++, .type = type};
}

static Status hold_element(Lowering *l, const Held *list, const Column *parameter, Held *out) {
    const Expr *element;
    TRY(expr_new_column(arena_of(l), parameter, &element));
    return held_child(&l->holder, list, 0, element, out);
}

/* The lambda over `list`, which is either half of `held`. Its body is opened, so that the paths in it show. */
static NO_INLINE Status lower_lambda(Lowering *l, const Expr *lambda, const Held *held, const Expr *list,
                                     const Expr **out) {
    Arena *arena = arena_of(l);
    Expr shape = *lambda;
    uint32_t count = lambda->lambda.parameter_count;
    Column *parameters;
    const Expr **reads, **args, *body;
    TRY(ARENA_ARRAY(arena, count, &parameters));
    TRY(ARENA_ARRAY(arena, count, &reads));
    for (uint32_t i = 0; i < count; i++) {
        parameters[i] = new_parameter(l, lambda->lambda.parameters[i].type);
        TRY(expr_new_column(arena, &parameters[i], &reads[i]));
    }
    TRY(lambda_open_body(arena, lambda, reads, &body));
    Parameter element = {.id = parameters->id, .outer = l->parameters};
    if (list == held->stored) {
        parameters->type = type_element(list->type);
        TRY(hold_element(l, held, parameters, &element.held));
        l->parameters = &element;
    }
    Status status = lower_expr(l, body, &body);
    l->parameters = element.outer;
    TRY(status);

    shape.arg_count = lambda->lambda.first_capture;
    TRY(ARENA_ARRAY(arena, shape.arg_count, &args));
    args[0] = list;
    for (uint32_t i = 1; i < shape.arg_count; i++) TRY(lower_expr(l, lambda->args[i], &args[i]));
    shape.args = args;
    if (lambda->lambda.op == LAMBDA_FILTER) shape.type = list->type;
    return expr_new_lambda(arena, &shape, parameters, count, body, out);
}

/* Whole values */

static Status join_halves(Lowering *l, const Held *variant, bool drops_null, const Expr **out) {
    Halves halves;
    TRY(held_halves(&l->holder, variant, drops_null, &halves));
    if (halves.typed) TRY(expr_new_cast(arena_of(l), halves.typed, variant->type, CAST_OR_FAIL, &halves.typed));
    TRY(expr_new_coalesce(arena_of(l), halves.typed, halves.rest, out));
    return or_null(l, variant->type, out);
}

static NO_INLINE Status join_elements(Lowering *l, const Held *list, const Expr **out) {
    Expr shape = {.kind = EXPR_LAMBDA, .type = list->type, .args = &list->stored, .arg_count = 1};
    Column parameter = new_parameter(l, type_element(list->stored->type));
    Held element;
    const Expr *body;
    shape.lambda.op = LAMBDA_TRANSFORM;
    TRY(hold_element(l, list, &parameter, &element));
    TRY(join_halves(l, &element, false, &body));
    return expr_new_lambda(arena_of(l), &shape, &parameter, 1, body, out);
}

static Status materialize(Lowering *l, const Held *held, const Expr **out) {
    if (held->type->id == TYPE_VARIANT) return join_halves(l, held, false, out);
    const Expr *stored = NULL;
    if (held->stored) TRY(held->metadata ? join_elements(l, held, &stored) : held_rebuild(&l->holder, held, &stored));
    TRY(expr_new_coalesce(arena_of(l), stored, held->plain, out));
    return or_null(l, held->type, out);
}

Status lower_expr(Lowering *l, const Expr *expr, const Expr **out) {
    Held held;
    TRY(locate(l, expr, &held));
    return materialize(l, &held, out);
}

/* Uses that need less */

static Status cast_halves(const Lowering *l, const Expr *cast, Halves halves, const Expr **out) {
    if (halves.typed) TRY(typed_cast(arena_of(l), cast, halves.typed, &halves.typed));
    if (halves.rest) TRY(expr_with_first(arena_of(l), cast, halves.rest, &halves.rest));
    TRY(expr_new_coalesce(arena_of(l), halves.typed, halves.rest, out));
    return or_null(l, cast->type, out);
}

/* Only the misfits of rows without a value are looked at, so the whole residual may stand for its own. */
static NO_INLINE Status attempt_halves(const Lowering *l, const Expr *attempt, Halves halves, const Expr **out) {
    Arena *arena = arena_of(l);
    if (!halves.typed && halves.rest) return expr_with_first(arena, attempt, halves.rest, out);
    const Expr *strict = attempt_cast(attempt), *lenient, *fields[2], *misfit = NULL;
    TRY(variant_cast_lenient(arena, strict, &lenient));
    TRY(cast_halves(l, lenient, halves, &fields[ATTEMPT_VALUE]));
    if (halves.typed) TRY(typed_misfits(arena, strict, halves.typed, &misfit));
    TRY(expr_new_coalesce(arena, misfit, halves.rest, &fields[ATTEMPT_MISFIT]));
    TRY(or_null(l, type_of(TYPE_VARIANT), &fields[ATTEMPT_MISFIT]));
    return expr_new_struct(arena, attempt->type, fields, out);
}

/* `comparison` has a comparand on the left, and constants on the right. */
static NO_INLINE Status lower_comparison(Lowering *l, const Expr *comparison, const Expr **out) {
    Arena *arena = arena_of(l);
    Held variant;
    Halves halves;
    TRY(locate(l, comparison->args[0]->args[0], &variant));
    TRY(held_halves(&l->holder, &variant, true, &halves));
    if (halves.typed) TRY(typed_comparison(arena, comparison, halves.typed, &halves.typed));
    if (halves.rest) TRY(comparison_over(arena, comparison, halves.rest, &halves.rest));
    TRY(expr_new_coalesce(arena, halves.typed, halves.rest, out));
    return or_null(l, comparison->type, out);
}

/* Of a node whose first argument is held so. */
static NO_INLINE Status lower_use(Lowering *l, const Expr *expr, const Held *first, const Expr **out) {
    const Expr *operand;
    if (expr_is_variant_cast(expr) || attempt_cast(expr)) {
        Halves halves;
        TRY(held_halves(&l->holder, first, true, &halves));
        return (attempt_cast(expr) ? attempt_halves : cast_halves)(l, expr, halves, out);
    }
    if ((expr->kind == EXPR_IS_NULL || expr_is_presence(expr)) && first->stored) {
        TRY(held_presence(&l->holder, first, out));
        TRY(or_null(l, expr->type, out));
        return expr->kind == EXPR_IS_NULL ? expr_with_first(arena_of(l), expr, *out, out) : STATUS_OK;
    }
    if (expr_calls(expr, &function_variant_comparand))
        TRY(join_halves(l, first, true, &operand));
    else if (expr->kind == EXPR_CALL && (expr->call.flags & FUNCTION_READS_LENGTH) && first->stored && !first->plain)
        operand = first->stored;
    else
        TRY(materialize(l, first, &operand));
    return expr->kind == EXPR_LAMBDA ? lower_lambda(l, expr, &(Held){0}, operand, out)
                                     : lower_over(l, expr, operand, out);
}

/* Parts */

static NO_INLINE Status locate_column(Lowering *l, const Expr *expr, Held *out) {
    ColumnId id = expr->column.id;
    for (const Parameter *parameter = l->parameters; parameter; parameter = parameter->outer)
        if (parameter->id == id) *out = parameter->held;
    if (UINT32_MAX - id < l->parameter_count) return STATUS_OK;
    uint32_t position = request_position(l->index, id);
    const ScanColumn *column = &l->stored[position];
    if (column->reading) return locate(l, column->reading, out);
    const Expr *stored;
    TRY(expr_new_column(arena_of(l), &column->column, &stored));
    return held_column(&l->holder, expr->type, l->file->columns[position], stored, out);
}

/* A field of a struct, or an element of a list. */
static NO_INLINE Status locate_child(Lowering *l, const Expr *expr, const Held *parent, Held *out) {
    uint32_t index = expr->kind == EXPR_FIELD ? expr->field_index : 0;
    Expr shape = *expr;
    const Expr *stored, *plain = NULL;
    shape.type = parent->stored->type->fields[index].type;
    TRY(lower_over(l, &shape, parent->stored, &stored));
    TRY(held_child(&l->holder, parent, index, stored, out));
    if (parent->plain) TRY(lower_over(l, expr, parent->plain, &plain));
    return expr_new_coalesce(arena_of(l), out->plain, plain, &out->plain);
}

static NO_INLINE Status locate_lambda(Lowering *l, const Expr *lambda, const Held *list, Held *out) {
    const Expr *stored, *plain = NULL;
    TRY(lower_lambda(l, lambda, list, list->stored, &stored));
    if (list->plain) TRY(lower_lambda(l, lambda, list, list->plain, &plain));
    if (lambda->lambda.op != LAMBDA_FILTER) return expr_new_coalesce(arena_of(l), stored, plain, &out->plain);
    *out = *list;
    out->stored = stored;
    out->plain = plain;
    return STATUS_OK;
}

static Status locate(Lowering *l, const Expr *expr, Held *out) {
    *out = (Held){.type = expr->type, .plain = expr};
    if (!expr->has_columns) return STATUS_OK;
    if (expr->kind == EXPR_COLUMN) return locate_column(l, expr, out);
    const Expr *comparison;
    TRY(comparison_with_constants(arena_of(l), expr, &comparison));
    if (comparison) return lower_comparison(l, comparison, &out->plain);
    Held first;
    TRY(locate(l, expr->args[0], &first));
    if (expr_is_variant_step(expr)) return held_step(&l->holder, &first, expr, out);
    if (expr_calls(expr, &function_variant_elements)) return held_elements(&l->holder, &first, expr, out);
    if (expr->kind == EXPR_FIELD && !first.stored && expr_is_struct(first.plain)) {
        out->plain = first.plain->args[expr->field_index];
        return STATUS_OK;
    }
    bool is_list = first.stored && first.type->id == TYPE_LIST;
    bool picks_element = is_list && expr->kind == EXPR_CALL && (expr->call.flags & FUNCTION_PICKS_ELEMENT);
    if (picks_element || (first.stored && expr->kind == EXPR_FIELD)) return locate_child(l, expr, &first, out);
    if (is_list && expr->kind == EXPR_LAMBDA && expr->lambda.op <= LAMBDA_MATCH)
        return locate_lambda(l, expr, &first, out);
    return lower_use(l, expr, &first, &out->plain);
}
