/* exec/projection.h: a list of expressions, evaluated together by one worker. */
#pragma once

#include "expr/evaluate.h"
#include "plan/plan.h"

typedef struct Projection {
    Evaluator **evaluators;
    uint32_t count;
} Projection;

/* The expressions read the columns of `input`. Lives in the worker's arena. */
MUST_USE Status projection_init(Worker *worker, const Expr *const *exprs, uint32_t count, const Plan *input,
                                Projection *out);

MUST_USE Status projection_run(const Projection *projection, Arena *scratch, const Batch *in, Batch *out);
