/* bind/element_match.c: a comparison of an array's elements, as a condition on the row that has the array.
 *     ARRAY_TO_MV(c) > 3       =>      any_match(c, x -> x > 3)
 *     ARRAY_TO_MV(c) != 3      =>      NOT any_match(c, x -> x = 3)
 *     ARRAY_TO_MV(c) IS NULL   =>      c IS NULL
 * A comparison is an operator, IN, a whole BETWEEN, or any function that gives a BOOLEAN. Inner ones go first, so each
 * picks its own element. NOT IN and NOT LIKE come as NOT over their positive forms.
 * In a group key a comparison is about one element instead, and only one with a subquery needs rewriting. */
#include "bind/multi_value.h"

#include "expr/lambda.h"
#include "plan/compose.h"

typedef struct Parameters {
    Binder *binder;
    ExprSet elements;
    ColumnList columns;
} Parameters;

static Status read_parameter(void *context, const Expr **expr) {
    Parameters *parameters = context;
    Binder *b = parameters->binder;
    if ((*expr)->kind != EXPR_ELEMENT) return STATUS_OK;
    uint32_t position = expr_set_find(&parameters->elements, *expr);
    if (position == INDEX_NONE) {
        position = parameters->columns.count;
        TRY(expr_set_append(b->arena, &parameters->elements, *expr));
        TRY(LIST_PUSH(b->arena, &parameters->columns, plan_new_column(b->builder, STR("x"), (*expr)->type)));
    }
    return binder_column(b, &parameters->columns.items[position], (*expr)->span, expr);
}

static Status new_lambda(Binder *b, LambdaOp op, const Type *type, const Expr *list, const Column *parameter,
                         const Expr **body) {
    Expr shape = {.kind = EXPR_LAMBDA, .type = type, .span = (*body)->span, .args = &list, .arg_count = 1};
    shape.lambda.op = op;
    return expr_new_lambda(b->arena, &shape, parameter, 1, *body, body);
}

/* Whether any combination of the elements meets the condition; NULL if any of their arrays is. */
static Status match_any(Binder *b, const Expr **condition) {
    Parameters parameters = {.binder = b};
    const Type *boolean = type_of(TYPE_BOOLEAN);
    const Expr *others_exist = NULL;
    TRY(expr_rewrite(b->arena, *condition, read_parameter, &parameters, condition));
    for (uint32_t i = parameters.columns.count; i--;) {
        const Expr *list = parameters.elements.exprs.items[i]->args[0], *exists;
        TRY(new_lambda(b, LAMBDA_MATCH, boolean, list, &parameters.columns.items[i], condition));
        if (!i) break;
        TRY(binder_repeat(b, list, 1, list->span));
        TRY(compose_predicate(b->arena, EXPR_IS_NULL, list, &exists));
        TRY(compose_predicate(b->arena, EXPR_NOT, exists, &exists));
        TRY(compose_and(b->arena, exists, &others_exist));
    }
    return compose_guard(b->arena, others_exist, value_null(boolean), condition);
}

static Status match_comparison(Binder *b, const Expr **expr) {
    Expr positive = **expr;
    bool compares = positive.kind == EXPR_COMPARE;
    if (!compares || (positive.compare_op != COMPARE_NOT_EQUAL && positive.compare_op != COMPARE_DISTINCT))
        return match_any(b, expr);
    positive.compare_op = COMPARE_EQUAL;
    TRY(expr_new(b->arena, &positive, expr));
    TRY(match_any(b, expr));
    return compose_predicate(b->arena, EXPR_NOT, *expr, expr);
}

/* The operand's value for each element of its one array that is not NULL. */
static Status list_operand(Binder *b, const Parameters *parameters, const Expr *operand, const Expr **out) {
    const Expr *list = parameters->elements.exprs.items[0]->args[0], *present;
    const Type *type;
    *out = list;
    if (operand->kind == EXPR_COLUMN) return STATUS_OK;
    TRY(expr_new_column(b->arena, parameters->columns.items, &present));
    TRY(compose_predicate(b->arena, EXPR_IS_NULL, present, &present));
    TRY(compose_predicate(b->arena, EXPR_NOT, present, &present));
    TRY(new_lambda(b, LAMBDA_FILTER, list->type, list, parameters->columns.items, &present));
    TRY(type_list(b->arena, operand->type, &type));
    *out = operand;
    return new_lambda(b, LAMBDA_TRANSFORM, type, present, parameters->columns.items, out);
}

/* Both operands have the types that the function takes. */
static Status call_on_pair(Binder *b, Str name, const Expr *first, const Expr *second, Span span, const Expr **out) {
    Operands operands = {(const Expr *[]){first, second}, (Argument[]){{.type = first->type}, {.type = second->type}},
                         2};
    return bind_function(b, name, &operands, span, out);
}

/* A set of values is much faster to search than a list, and list_has_any makes one. Leaves `*out` alone unless the
 * operand is a scalar made from one array. */
static Status match_in_values(Binder *b, const Expr *operand, const Expr *values, Span span, const Expr **out) {
    Parameters parameters = {.binder = b};
    const Expr *list;
    TRY(expr_rewrite(b->arena, operand, read_parameter, &parameters, &operand));
    if (parameters.columns.count > 1 || type_is_nested(operand->type)) return STATUS_OK;
    TRY(list_operand(b, &parameters, operand, &list));
    return call_on_pair(b, STR("list_has_any"), list, values, span, out);
}

/* `elements op ANY (query)`: the query's rows become a list. */
static Status match_subquery(Binder *b, const Subquery *subquery, const Expr **expr) {
    const Expr *test, *values, *fast = NULL;
    Column value;
    TRY(subquery_as_list(subquery, &test, &value, &values));
    if (!test) return STATUS_OK;
    if (test->compare_op == COMPARE_EQUAL) TRY(match_in_values(b, test->args[0], values, (*expr)->span, &fast));
    *expr = fast ? fast : test;
    if (fast) return STATUS_OK;
    TRY(new_lambda(b, LAMBDA_MATCH, test->type, values, &value, expr));
    return match_any(b, expr);
}

/* A cast that would rather fail than give NULL changes nothing for IS NULL. */
static const Expr *below_casts(const Expr *expr) {
    while (expr->kind == EXPR_CAST && expr->cast_mode == CAST_OR_FAIL) expr = expr->args[0];
    return expr;
}

/* With `is_part`, the node belongs to a larger form, and is no comparison of its own. */
static Status match_within(Binder *b, bool is_part, const Expr **expr) {
    Expr node = **expr;
    if (node.kind == EXPR_COLUMN) {
        StandIn stand_in = binder_role(b, node.column.id);
        return stand_in.role == ROLE_SUBQUERY ? match_subquery(b, stand_in.subquery, expr) : STATUS_OK;
    }
    if (!node.has_columns || node.kind == EXPR_ELEMENT) return STATUS_OK;
    bool is_between = node.kind == EXPR_AND && node.is_between, is_nullif = node.kind == EXPR_CASE && node.is_nullif;
    const Expr **args = NULL;
    for (uint32_t i = 0; i < node.arg_count; i++) {
        const Expr *arg = node.args[i];
        TRY(match_within(b, is_between || (is_nullif && !i), &arg));
        if (!args && arg != node.args[i]) TRY(ARENA_COPY(b->arena, node.args, node.arg_count, &args));
        if (args) args[i] = arg;
    }
    if (args) {
        node.args = args;
        TRY(expr_new(b->arena, &node, expr));
    }
    if (is_part || !(*expr)->has_elements) return STATUS_OK;
    if (node.kind == EXPR_IS_NULL && below_casts(node.args[0])->kind == EXPR_ELEMENT)
        return compose_predicate(b->arena, EXPR_IS_NULL, below_casts(node.args[0])->args[0], expr);
    bool is_predicate = (node.kind == EXPR_CALL || node.kind == EXPR_LAMBDA) && node.type->id == TYPE_BOOLEAN;
    bool is_in = node.kind == EXPR_IN || node.kind == EXPR_IN_SET;
    bool compares = node.kind == EXPR_COMPARE || is_in || is_between || is_predicate;
    return compares ? match_comparison(b, expr) : STATUS_OK;
}

Status elements_match(Binder *b, const Expr **expr) {
    if (!*expr || !b->has_elements) return STATUS_OK;
    return match_within(b, false, expr);
}

/* Keys */

static Status call_on_one(Binder *b, Str name, const Expr **expr) {
    Operands operands = {(const Expr *[]){*expr}, &(Argument){.type = (*expr)->type}, 1};
    return bind_function(b, name, &operands, (*expr)->span, expr);
}

/* Whether comparing the operand with some value gives NULL:
 *     len(values) > 0 AND (operand IS NULL OR list_position(values, NULL) IS NOT NULL) */
static Status meets_null(Binder *b, const Expr *operand, const Expr *values, const Expr **out) {
    const Expr *nulls[2], *constant, *length = values;
    TRY(compose_predicate(b->arena, EXPR_IS_NULL, operand, &nulls[0]));
    TRY(expr_new_constant(b->arena, value_null(operand->type), &constant));
    TRY(call_on_pair(b, STR("list_position"), values, constant, values->span, &nulls[1]));
    TRY(compose_predicate(b->arena, EXPR_IS_NULL, nulls[1], &nulls[1]));
    TRY(compose_predicate(b->arena, EXPR_NOT, nulls[1], &nulls[1]));
    TRY(expr_new_junction(b->arena, EXPR_OR, nulls, 2, out));
    TRY(call_on_one(b, STR("array_length"), &length));
    TRY(expr_new_constant(b->arena, (Value){.type = length->type}, &constant));
    TRY(expr_new_compare(b->arena, COMPARE_GREATER, length, constant, &length));
    return compose_and(b->arena, length, out);
}

/* CASE WHEN some value compares so THEN true WHEN some comparison is NULL THEN NULL ELSE false END */
static Status compare_with_list(void *binder, const Expr **expr) {
    Binder *b = binder;
    if ((*expr)->kind != EXPR_COLUMN) return STATUS_OK;
    StandIn stand_in = binder_role(b, (*expr)->column.id);
    if (stand_in.role != ROLE_SUBQUERY) return STATUS_OK;
    const Expr *test, *values, *args[5];
    Column value;
    TRY(subquery_as_list(stand_in.subquery, &test, &value, &values));
    if (!test) return STATUS_OK;
    const Expr *operand = test->args[0];
    Span span = (*expr)->span;
    TRY(binder_repeat(b, operand, 1, span));
    if (test->compare_op == COMPARE_EQUAL && !type_is_nested(operand->type)) {
        args[0] = operand;
        TRY(call_on_one(b, STR("list_value"), &args[0]));
        TRY(call_on_pair(b, STR("list_has_any"), args[0], values, span, &args[0]));
    } else {
        args[0] = test;
        TRY(new_lambda(b, LAMBDA_MATCH, test->type, values, &value, &args[0]));
    }
    TRY(expr_new_constant(b->arena, value_boolean(true), &args[1]));
    TRY(meets_null(b, operand, values, &args[2]));
    TRY(expr_new_constant(b->arena, value_null(test->type), &args[3]));
    TRY(expr_new_constant(b->arena, value_boolean(false), &args[4]));
    return expr_new(b->arena,
                    &(Expr){.kind = EXPR_CASE, .type = test->type, .span = span, .args = args, .arg_count = 5}, expr);
}

Status elements_compare_each(Binder *b, const Expr **key) {
    return b->has_elements ? expr_rewrite(b->arena, *key, compare_with_list, b, key) : STATUS_OK;
}
