/* expr/evaluate.h: running an expression over batches. */
#pragma once

#include "expr/expr.h"

/* One worker's: it keeps what it has computed for each entry of the current dictionaries. */
typedef struct Evaluator Evaluator;

/* `layout` names the columns of the batches to come, and holds all that `expr` reads. Lives in `arena`. */
MUST_USE Status evaluator_new(Arena *arena, Error *error, const Expr *expr, const Column *layout, uint32_t layout_count,
                              Evaluator **out);

/* Evaluate on the listed rows of the batch (NULL means the first `count`), giving a vector of `count` rows, of any
 * kind. It borrows from `scratch`, the batch and the evaluator, until the evaluator's next call. Columns that the
 * expression does not read are not looked at, and may be unset. */
MUST_USE Status evaluator_run(Evaluator *evaluator, Arena *scratch, const Batch *batch, const uint32_t *rows,
                              uint32_t count, Vector *out);

/* The same for a condition: write the batch's rows on which it is true to `kept`, which has room for `count` and may
 * be `rows`. An evaluator serves either this or evaluator_run, not both. */
MUST_USE Status evaluator_select(Evaluator *evaluator, Arena *scratch, const Batch *batch, const uint32_t *rows,
                                 uint32_t count, uint32_t *kept, uint32_t *kept_count);

/* The value of an expression that reads no column. It lives in `arena`. */
MUST_USE Status expr_evaluate_constant(Arena *arena, Error *error, const Expr *expr, Value *out);
