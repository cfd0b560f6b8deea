/* bind/lambda.h: calls that take a lambda, and the names that its body sees. */
#pragma once

#include "bind/binder.h"
#include "function/lambda_form.h"

/* The parameters of the lambda that a clause is in. Or a barrier: something in a body that is computed for each row or
 * group rather than for each element, and so cannot read the parameters around it. */
struct Lambda {
    const Lambda *outer;
    Ast *const *names;
    const Expr *const *values;
    uint32_t count;
    const char *barrier; /* for messages: "a subquery" */
};

/* lambda_scope.c */

bool lambda_has_parameter(const Lambda *lambda, Str name);

/* Of a name that lambda_has_parameter. */
MUST_USE Status bind_parameter(const Clause *clause, const Ast *name, const Expr **out);

/* Put a barrier into `*clause`, which is in a lambda, if the tree needs one. */
MUST_USE Status lambda_add_barrier(const Ast *ast, const Clause **clause);

/* The part of grouping_lift for a lambda, whose body may spell a computed key. */
MUST_USE Status lambda_lift(Binder *b, const Grouping *grouping, const Expr **expr);

/* bind_lambda.c */

/* The form in which the call applies an expression to elements, or NULL if it is an ordinary one. */
const LambdaForm *call_lambda_form(const Ast *call);
MUST_USE Status bind_lambda_call(const Clause *clause, const LambdaForm *form, const Ast *call, const Expr **out);
