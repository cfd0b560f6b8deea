/* exec/aggregate/pairs.h: one worker's evaluation of an aggregate's expressions, for its (row, group) pairs.
 *
 * Without elements a pair is just a row. With them, what has no element is still evaluated once a row, and pairs refer
 * to it by number. Should that fail, it may be on a row that has no pair, so it is evaluated for the pairs instead. */
#pragma once

#include "exec/aggregate/layout.h"
#include "expr/evaluate.h"

typedef struct Pairs {
    Arena *scratch; /* is rewound at each step */
    uint32_t count;
    const uint32_t *rows; /* of each pair; NULL if pair i is row i */
} Pairs;

MUST_USE Status pairs_new(const AggregateLayout *layout, Worker *worker, Pairs **out);

/* `in` must last until its last pass has ended. */
MUST_USE Status pairs_start(Pairs *pairs, const Batch *in);

/* Step to a pass's next pairs, of which there may be none. STATUS_DONE at its end; another pass may then begin. */
MUST_USE Status pairs_next(Pairs *pairs, uint32_t pass);

/* Keep only the listed ones of this step's pairs. The list must last as long as they do. */
MUST_USE Status pairs_narrow(Pairs *pairs, const uint32_t *listed, uint32_t count);

/* One of the layout's expressions, for each pair. */
MUST_USE Status pairs_evaluate(Pairs *pairs, uint32_t expr, Vector *out);

/* Several, as inputs: for each row, with the list of the pairs' rows, if all are to be had so. */
MUST_USE Status pairs_evaluate_inputs(Pairs *pairs, const IndexList *exprs, GroupedRows *out);

/* A DISTINCT table's arguments, for the listed pairs, or for all if there is no list. */
MUST_USE Status pairs_evaluate_values(Pairs *pairs, uint32_t table, const uint32_t *listed, uint32_t count,
                                      const Vector **out);
