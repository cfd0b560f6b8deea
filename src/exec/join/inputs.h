/* exec/join/inputs.h: where a join's rows go.
 *
 * The right rows fill one table for as long as there is room to finish it. If there is not, the join is divided: they
 * all move to partitions, and the left rows follow them there. Without keys the right rows stay together, and only the
 * left ones are shared out. */
#pragma once

#include "exec/exchange/scatter.h"
#include "exec/join/table.h"

typedef struct JoinInputs {
    Sink sinks[2]; /* by side. The left's is only for a divided join. */
    const JoinShape *shape;
    ExecContext context;
    JoinTable *table;   /* NULL if the plan divides the join */
    Arena *arena;       /* of the partitions */
    SpoolSet *sides[2]; /* once divided */
    atomic_bool has_null_key;
    uint32_t tag_shift; /* where a left row's morsel lies in its tag */

    pthread_mutex_t lock;
    atomic_bool is_divided;
    uint32_t adder_count; /* of the workers that are adding to the table */
    uint64_t table_rows, table_bytes;
    size_t reserved_bytes; /* charged ahead for what the table has yet to allocate, so that other joins count on less */
} JoinInputs;

MUST_USE Status join_inputs_new(const ExecContext *context, const JoinShape *shape, JoinInputs **out);

/* After the last right row, and before the table is finished. */
void join_inputs_end_right(JoinInputs *inputs);

/* Before the first left row, if the shape has a tag. */
void join_inputs_expect_left(JoinInputs *inputs, uint64_t morsel_count);

/* Free the rows of both sides. */
void join_inputs_release(JoinInputs *inputs);
