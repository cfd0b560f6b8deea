/* function/lambda_form.h: the functions that apply an expression to a list's elements.
 *
 * They have their names and manual entries among the scalar functions, but no kernels: the binder builds each from the
 * few lambdas that the evaluator has. */
#pragma once

#include "function/scalar.h"

typedef enum LambdaFormKind {
    FORM_TRANSFORM,
    FORM_FILTER,
    FORM_REDUCE,
    FORM_TESTS, /* the function itself, of the list of the condition's values */
    /* Filters whose condition is not written as a lambda: */
    FORM_VALUE_IN,
    FORM_FILTER_TEXT,
} LambdaFormKind;

typedef struct LambdaForm {
    const char *name; /* of the scalar function */
    LambdaFormKind kind;
    bool may_lead;         /* the lambda may come first, and then has a parameter for each list, as in Doris */
    bool zips;             /* it has one for each list when it comes last too */
    bool counts_from_zero; /* as Spark's positions do */
} LambdaForm;

/* NULL if the function, which may be NULL, has none. */
const LambdaForm *lambda_form_of(const ScalarFunction *function);

static inline bool lambda_form_takes_lambda(const LambdaForm *form) { return form->kind < FORM_VALUE_IN; }
