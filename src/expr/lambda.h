/* expr/lambda.h: expressions that work through a list, evaluating a body for each element.
 *
 * A body is closed: it has columns of its own, numbered from 0, which are its parameters and then what it captures.
 * The captured values follow the list among the node's arguments. So whatever walks or rewrites an expression need
 * not know about bodies, and two lambdas that differ only in the names of their parameters are equal. */
#pragma once

#include "expr/expr.h"

/* `shape` is an EXPR_LAMBDA with its type, span and op, and its arguments up to the captures. `body` reads
 * `parameters` and any other columns, which are captured. Parameters are given in the order that the op lists them;
 * later ones may be left out. */
MUST_USE Status expr_new_lambda(Arena *arena, const Expr *shape, const Column *parameters, uint32_t parameter_count,
                                const Expr *body, const Expr **out);

/* The reverse: the body over the enclosing columns, with these values for all of its parameters. */
MUST_USE Status lambda_open_body(Arena *arena, const Expr *lambda, const Expr *const *values, const Expr **out);

static inline uint32_t lambda_column_count(const Expr *lambda) {
    return lambda->lambda.parameter_count + lambda->arg_count - lambda->lambda.first_capture;
}

/* The argument that gives the body this column, which is not a parameter. */
static inline const Expr *lambda_capture(const Expr *lambda, ColumnId id) {
    return lambda->args[lambda->lambda.first_capture + id - lambda->lambda.parameter_count];
}
