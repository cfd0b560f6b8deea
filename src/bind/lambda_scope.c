/* bind/lambda_scope.c: what a lambda's body may read. A parameter hides any column, alias or outer parameter. */
#include "bind/lambda.h"
#include "bind/multi_value.h"
#include "expr/lambda.h"
#include "function/name.h"

/* NULL if there is none. `*barrier` gets the outermost that lies in between, if any does. */
static const Expr *find_parameter(const Lambda *lambda, Str name, const char **barrier) {
    for (; lambda; lambda = lambda->outer) {
        if (lambda->barrier) *barrier = lambda->barrier;
        for (uint32_t i = 0; i < lambda->count; i++)
            if (str_equal_nocase(lambda->names[i]->text, name)) return lambda->values[i];
    }
    return NULL;
}

bool lambda_has_parameter(const Lambda *lambda, Str name) {
    return find_parameter(lambda, name, &(const char *){NULL}) != NULL;
}

Status bind_parameter(const Clause *clause, const Ast *name, const Expr **out) {
    Binder *b = clause->binder;
    const char *barrier = NULL;
    Expr value = *find_parameter(clause->lambda, name->text, &barrier);
    value.span = name->span;
    if (!barrier) return expr_new(b->arena, &value, out);
    error_hint(b->error, "Use a list function, such as list_sum or list_contains, or unnest the list in FROM.");
    return error_at(b->error, STATUS_BIND, name->span, "%s cannot read \"%.*s\", which is a lambda's parameter",
                    barrier, STR_ARG(name->text));
}

static const char *barrier_of(const Ast *ast) {
    if (ast->kind >= AST_SCALAR_QUERY && ast->kind <= AST_ANY) return "a subquery";
    if (ast->kind != AST_CALL) return NULL;
    if (ast->call.window) return "a window function";
    if (function_name_matches(ast->text, "array_to_mv", NULL)) return NULL; /* it has a message of its own */
    return aggregate_function_find(ast->text) || is_multi_value_function(ast->text) ? "an aggregate" : NULL;
}

Status lambda_add_barrier(const Ast *ast, const Clause **clause) {
    Arena *arena = (*clause)->binder->arena;
    Lambda barrier = {.outer = (*clause)->lambda, .barrier = barrier_of(ast)};
    if (!barrier.barrier) return STATUS_OK;
    Clause inner = **clause;
    TRY(ARENA_COPY(arena, &barrier, 1, &inner.lambda));
    return ARENA_COPY(arena, &inner, 1, clause);
}

Status lambda_lift(Binder *b, const Grouping *grouping, const Expr **expr) {
    Expr shape = **expr;
    uint32_t count = shape.lambda.parameter_count;
    Column *parameters;
    const Expr **values, **args, *body;
    TRY(ARENA_COPY(b->arena, shape.lambda.parameters, count, &parameters));
    TRY(ARENA_ARRAY(b->arena, count, &values));
    for (uint32_t i = 0; i < count; i++) {
        parameters[i] = plan_new_column(b->builder, parameters[i].name, parameters[i].type);
        TRY(binder_stand_in(b, &parameters[i], (StandIn){0})); /* it is no input, and so need not be a key */
        TRY(expr_new_column(b->arena, &parameters[i], &values[i]));
    }
    TRY(lambda_open_body(b->arena, *expr, values, &body));
    TRY(grouping_lift(b, grouping, &body));
    shape.arg_count = shape.lambda.first_capture;
    TRY(ARENA_COPY(b->arena, shape.args, shape.arg_count, &args));
    for (uint32_t i = 0; i < shape.arg_count; i++) TRY(grouping_lift(b, grouping, &args[i]));
    shape.args = args;
    return expr_new_lambda(b->arena, &shape, parameters, count, body, expr);
}
