/* bind/bind_lambda.c: calls that apply an expression to a list's elements, in terms of expr/lambda.h.
 *
 * Several lists are zipped into one, and the names in the SQL then stand for the fields of its element. */
#include "bind/lambda.h"
#include "bind/multi_value.h"
#include "bind/variant.h"
#include "expr/lambda.h"
#include "sql/parse_lambda.h"
#include "types/coerce.h"

#define MAX_PARAMETERS 3

/* A call that is being bound. It lives in the arena, since binding recurses. */
typedef struct Application {
    Binder *binder;
    const Clause *clause;
    const LambdaForm *form;
    const Ast *call;
    Operands lists;
    const Expr *list; /* the one, or all of them zipped */
    Column parameters[MAX_PARAMETERS];
    uint32_t parameter_count;
    ExprList values; /* of the lambda's names */
} Application;

static uint32_t lambda_position(const Ast *call) {
    uint32_t position = 0;
    while (position < call->args.count && call->args.items[position]->kind != AST_LAMBDA) position++;
    return position;
}

const LambdaForm *call_lambda_form(const Ast *call) {
    const LambdaForm *form = lambda_form_of(scalar_function_find(call->text));
    return form && lambda_form_takes_lambda(form) && lambda_position(call) == call->args.count ? NULL : form;
}

static uint32_t name_count(const Ast *lambda) { return lambda->args.count - 1; }

static Status fail_arguments(const Application *a) {
    const char *name = a->form->kind == FORM_REDUCE ? "list_reduce" : a->form->name;
    return error_at(a->binder->error, STATUS_BIND, a->call->span, "wrong arguments for %s",
                    scalar_function_find(str_from_c(name))->usage);
}

static Status check_names(const Application *a, const Ast *lambda, uint32_t least, uint32_t most) {
    Error *error = a->binder->error;
    uint32_t count = name_count(lambda);
    if (least == most && count != least)
        return error_at(error, STATUS_BIND, lambda->span, "this lambda of %.*s takes %u parameter%s, not %u",
                        STR_ARG(a->call->text), least, least == 1 ? "" : "s", count);
    if (count < least || count > most)
        return error_at(error, STATUS_BIND, lambda->span, "this lambda of %.*s takes %u or %u parameters, not %u",
                        STR_ARG(a->call->text), least, most, count);
    NameIndex seen = {0};
    for (uint32_t i = 0; i < count; i++) {
        const Ast *name = lambda->args.items[i];
        if (name_index_find(&seen, name->text) != INDEX_NONE)
            return error_at(error, STATUS_BIND, name->span, "the lambda has two parameters named \"%.*s\"",
                            STR_ARG(name->text));
        TRY(name_index_set(a->binder->arena, &seen, name->text, i));
    }
    return STATUS_OK;
}

static Status call_function(Binder *b, const char *name, const Expr **exprs, uint32_t count, Span span,
                            const Expr **out) {
    Operands operands = {.count = count};
    TRY(ARENA_COPY(b->arena, exprs, count, &operands.exprs));
    TRY(ARENA_ARRAY(b->arena, count, &operands.args));
    for (uint32_t i = 0; i < count; i++) operands.args[i] = (Argument){.type = exprs[i]->type};
    return bind_function(b, str_from_c(name), &operands, span, out);
}

static Status bind_lists(Application *a, uint32_t first, uint32_t count) {
    Binder *b = a->binder;
    TRY(operands_bind(a->clause, a->call->args.items + first, count, 1, &a->lists));
    for (uint32_t i = 0; i < count; i++) {
        TRY(variant_as_list(b, &a->lists.exprs[i]));
        const Type *type = a->lists.exprs[i]->type;
        Span span = a->call->args.items[first + i]->span;
        if (type->id == TYPE_NULL) TRY(type_list(b->arena, type, &type));
        if (type->id != TYPE_LIST)
            return error_at(b->error, STATUS_BIND, span, "%.*s takes a list, not %s", STR_ARG(a->call->text),
                            type_name(b->arena, type));
        TRY(binder_cast(b, type, CAST_OR_FAIL, span, &a->lists.exprs[i]));
    }
    a->list = a->lists.exprs[0];
    return count > 1 ? call_function(b, "list_zip", a->lists.exprs, count, a->call->span, &a->list) : STATUS_OK;
}

/* Make `*value` NULL where any of the lists is. */
static Status require_lists(const Application *a, const Expr **value) {
    Binder *b = a->binder;
    Span span = a->call->span;
    for (uint32_t i = 0; i < a->lists.count; i++) {
        const Expr *args[3] = {[2] = *value};
        Expr shape = {EXPR_IS_NULL, type_of(TYPE_BOOLEAN), span, .args = &a->lists.exprs[i], .arg_count = 1};
        TRY(binder_repeat(b, a->lists.exprs[i], 1, span));
        TRY(expr_new(b->arena, &shape, &args[0]));
        TRY(binder_constant(b, value_null(args[2]->type), span, &args[1]));
        shape = (Expr){EXPR_CASE, args[2]->type, span, .args = args, .arg_count = 3};
        TRY(expr_new(b->arena, &shape, value));
    }
    return STATUS_OK;
}

static void forget_parameters(Application *a) {
    a->parameter_count = 0;
    a->values = (ExprList){0};
}

static Status add_parameter(Application *a, Str name, const Type *type) {
    Column *column = &a->parameters[a->parameter_count++];
    const Expr *value;
    *column = plan_new_column(a->binder->builder, name.len ? name : STR("x"), type);
    TRY(binder_column(a->binder, column, a->call->span, &value));
    return LIST_PUSH(a->binder->arena, &a->values, value);
}

static Status add_position(Application *a, Str name) {
    TRY(add_parameter(a, name, type_of(TYPE_BIGINT)));
    if (!a->form->counts_from_zero) return STATUS_OK;
    const Expr **position = &a->values.items[a->values.count - 1], *sides[2] = {*position};
    TRY(binder_constant(a->binder, (Value){.type = type_of(TYPE_BIGINT), .integer = 1}, a->call->span, &sides[1]));
    return call_function(a->binder, "-", sides, 2, a->call->span, position);
}

/* Give values to the names of a lambda over a->list. */
static Status add_element(Application *a, const Ast *lambda) {
    Ast *const *names = lambda->args.items;
    forget_parameters(a);
    TRY(add_parameter(a, a->lists.count > 1 ? STR("zipped") : names[0]->text, type_element(a->list->type)));
    if (a->lists.count == 1) return name_count(lambda) > 1 ? add_position(a, names[1]->text) : STATUS_OK;
    const Expr *zipped = a->values.items[--a->values.count], *field;
    for (uint32_t i = 0; i < a->lists.count; i++) {
        TRY(bind_field_at(a->binder, zipped, i, names[i]->span, &field));
        TRY(LIST_PUSH(a->binder->arena, &a->values, field));
    }
    return STATUS_OK;
}

/* ARRAY_TO_MV stands for the elements of a row's list, and a parameter is not the row's. */
static Status refuse_elements_of_parameters(const Application *a, const Expr *expr, const Expr *element) {
    if (expr->kind == EXPR_ELEMENT) element = expr;
    if (element && expr->kind == EXPR_COLUMN &&
        column_position(a->parameters, a->parameter_count, expr->column.id) < a->parameter_count)
        return elements_refuse(a->binder, element);
    for (uint32_t i = 0; (element || expr->has_elements) && i < expr->arg_count; i++)
        TRY(refuse_elements_of_parameters(a, expr->args[i], element));
    return STATUS_OK;
}

static Status bind_body(const Application *a, const Ast *lambda, bool is_condition, const Expr **out) {
    Binder *b = a->binder;
    Lambda scope = {a->clause->lambda, lambda->args.items, a->values.items, a->values.count, NULL};
    Clause *inner;
    TRY(ARENA_COPY(b->arena, a->clause, 1, &inner));
    TRY(ARENA_COPY(b->arena, &scope, 1, &inner->lambda));
    TRY((is_condition ? bind_condition : bind_expr)(inner, lambda->args.items[name_count(lambda)], out));
    TRY(binder_fold(b, out));
    return refuse_elements_of_parameters(a, *out, NULL);
}

/* Over a->list. `initial` is a reduction's, or NULL. */
static NO_INLINE Status new_lambda(const Application *a, LambdaOp op, const Expr *initial, const Expr *body,
                                   const Expr **out) {
    const Expr *args[] = {a->list, initial};
    Expr shape = {EXPR_LAMBDA, body->type, a->call->span, args, initial ? 2 : 1, .lambda.op = op};
    if (op == LAMBDA_FILTER) shape.type = a->list->type;
    if (op == LAMBDA_TRANSFORM) TRY(type_list(a->binder->arena, body->type, &shape.type));
    return expr_new_lambda(a->binder->arena, &shape, a->parameters, a->parameter_count, body, out);
}

static Status apply(Application *a, LambdaOp op, const Ast *lambda, const Expr **out) {
    const Expr *body;
    TRY(add_element(a, lambda));
    TRY(bind_body(a, lambda, a->form->kind != FORM_TRANSFORM, &body));
    return new_lambda(a, op, NULL, body, out);
}

static Status bind_for_each(Application *a, const Expr **out) {
    const LambdaForm *form = a->form;
    uint32_t position = lambda_position(a->call), list_count = a->call->args.count - 1;
    bool leads = position == 0 && form->may_lead;
    if (!list_count || (!leads && (position != list_count || list_count != 1u + form->zips))) return fail_arguments(a);
    const Ast *lambda = a->call->args.items[position];
    TRY(check_names(a, lambda, list_count, leads || form->zips || form->kind == FORM_TESTS ? list_count : 2));
    TRY(bind_lists(a, leads, list_count));
    TRY(apply(a, form->kind == FORM_FILTER ? LAMBDA_FILTER : LAMBDA_TRANSFORM, lambda, out));
    if (list_count > 1 && form->kind == FORM_FILTER) {
        a->list = *out;
        TRY(new_lambda(a, LAMBDA_TRANSFORM, NULL, a->values.items[0], out));
    }
    if (list_count > 1) TRY(require_lists(a, out));
    return form->kind == FORM_TESTS ? call_function(a->binder, form->name, out, 1, a->call->span, out) : STATUS_OK;
}

/* Without an initial value the first element is one, so the elements take the accumulator's type too. */
static Status bind_step(Application *a, const Ast *lambda, const Type *type, const Expr **initial, const Expr **body) {
    Binder *b = a->binder;
    const Type *list;
    TRY(type_list(b->arena, type, &list));
    TRY(binder_cast(b, *initial ? type : list, CAST_OR_FAIL, a->call->span, *initial ? initial : &a->list));
    forget_parameters(a);
    TRY(add_parameter(a, lambda->args.items[0]->text, type));
    TRY(add_parameter(a, lambda->args.items[1]->text, type_element(a->list->type)));
    if (name_count(lambda) > 2) TRY(add_position(a, lambda->args.items[2]->text));
    return bind_body(a, lambda, false, body);
}

/* The accumulator holds both the initial value and the body's, which is bound again if that widens it. A DECIMAL would
 * grow with each step, and so gets all the digits at once. */
static Status bind_steps(Application *a, const Ast *lambda, const Expr *initial, const Expr **out) {
    Binder *b = a->binder;
    const Type *first = initial ? initial->type : type_element(a->list->type), *type;
    const Expr *body;
    TRY(check_names(a, lambda, 2, 3));
    TRY(bind_step(a, lambda, first, &initial, &body));
    TRY(type_common(b->arena, first, body->type, &type));
    if (!type) {
        error_hint(b->error, "Give an initial value of the result's type.");
        return error_at(b->error, STATUS_BIND, lambda->span, "the reduction starts with %s, but its lambda gives %s",
                        type_name(b->arena, first), type_name(b->arena, body->type));
    }
    if (!type_equal(type, first)) {
        if (type->id == TYPE_DECIMAL) TRY(type_decimal(b->arena, DECIMAL_MAX_DIGITS, type->scale, &type));
        /* Nested reductions double this work at each level. The text's length stands for any subqueries. */
        TRY(binder_repeat(b, &(Expr){.node_count = MAX(body->node_count, lambda->span.length)}, 1, lambda->span));
        TRY(bind_step(a, lambda, type, &initial, &body));
    }
    TRY(binder_cast(b, type, CAST_OR_FAIL, body->span, &body));
    return new_lambda(a, LAMBDA_REDUCE, initial, body, out);
}

/* The lambda of `*value`, as list_transform([value], lambda)[1]. */
static Status finish_reduction(Application *a, const Ast *lambda, const Expr **value) {
    Binder *b = a->binder;
    Span span = a->call->span;
    const Expr *body, *args[2];
    TRY(check_names(a, lambda, 1, 1));
    TRY(call_function(b, "list_value", value, 1, span, &a->list));
    TRY(add_element(a, lambda));
    TRY(bind_body(a, lambda, false, &body));
    TRY(new_lambda(a, LAMBDA_TRANSFORM, NULL, body, &args[0]));
    TRY(binder_constant(b, (Value){.type = type_of(TYPE_BIGINT), .integer = 1}, span, &args[1]));
    TRY(call_function(b, "list_extract", args, 2, span, value));
    return require_lists(a, value);
}

/* DuckDB's (list, lambda[, initial]), or Spark's (list, initial, lambda[, lambda]). */
static Status bind_reduction(Application *a, const Expr **out) {
    Ast *const *args = a->call->args.items;
    uint32_t position = lambda_position(a->call), count = a->call->args.count;
    bool finishes = position == 2 && count == 4 && args[3]->kind == AST_LAMBDA;
    if (position == 0 || (count > 3 && !finishes)) return fail_arguments(a);
    Operands initial = {0};
    TRY(bind_lists(a, 0, 1));
    if (count > 2) TRY(operands_bind(a->clause, &args[position == 1 ? 2 : 1], 1, 1, &initial));
    TRY(bind_steps(a, args[position], initial.count ? initial.exprs[0] : NULL, out));
    return finishes ? finish_reduction(a, args[3], out) : STATUS_OK;
}

static Status filter_by(Application *a, Str name, Ast *condition, const Expr **out) {
    Ast *parts[2] = {NULL, condition}, shape = {.kind = AST_NAME, .span = a->call->span, .text = name};
    TRY(ARENA_COPY(a->binder->arena, &shape, 1, &parts[0]));
    shape = (Ast){.kind = AST_LAMBDA, .span = a->call->span, .args.count = 2};
    TRY(ARENA_COPY(a->binder->arena, parts, 2, &shape.args.items));
    return apply(a, LAMBDA_FILTER, &shape, out);
}

/* The element's name is empty, which none in the SQL can be. */
static NO_INLINE Status bind_value_in(Application *a, const Expr **out) {
    if (a->call->args.count < 2) return fail_arguments(a);
    Ast element = {.kind = AST_NAME, .span = a->call->args.items[0]->span, .text = STR("")};
    Ast in = {.kind = AST_IN, .span = a->call->span, .args.count = a->call->args.count};
    TRY(ARENA_COPY(a->binder->arena, a->call->args.items, in.args.count, &in.args.items));
    in.args.items[0] = &element;
    TRY(bind_lists(a, 0, 1));
    return filter_by(a, element.text, &in, out);
}

static NO_INLINE Status bind_filter_text(Application *a, const Expr **out) {
    Binder *b = a->binder;
    if (a->call->args.count != 2) return fail_arguments(a);
    Operands text;
    TRY(bind_lists(a, 0, 1));
    TRY(operands_bind(a->clause, a->call->args.items + 1, 1, 1, &text));
    const Value *value = text.args[0].constant;
    Span place = a->call->args.items[1]->span;
    if (!value || value->is_null || value->type->id != TYPE_VARCHAR)
        return error_at(b->error, STATUS_BIND, place, "the condition of filterMv must be constant text, as in 'v > 0'");
    Ast *condition;
    TRY(sql_parse_expression(b->arena, b->error, value->bytes, place, &condition));
    Clause alone = {.binder = b, .name = "the condition of filterMv", .scope = &scope_empty};
    TRY(ARENA_COPY(b->arena, &alone, 1, &a->clause));
    return filter_by(a, STR("v"), condition, out);
}

Status bind_lambda_call(const Clause *clause, const LambdaForm *form, const Ast *call, const Expr **out) {
    Application *a;
    TRY(ARENA_NEW(clause->binder->arena, &a));
    a->binder = clause->binder;
    a->clause = clause;
    a->form = form;
    a->call = call;
    for (uint32_t i = 0; i < call->args.count; i++)
        if (call->args.items[i]->label.len) return fail_arguments(a);
    switch (form->kind) {
    case FORM_REDUCE: return bind_reduction(a, out);
    case FORM_VALUE_IN: return bind_value_in(a, out);
    case FORM_FILTER_TEXT: return bind_filter_text(a, out);
    default: return bind_for_each(a, out);
    }
}
