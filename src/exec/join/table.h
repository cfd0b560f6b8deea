/* exec/join/table.h: a join's right side, ready to be probed by any number of workers. */
#pragma once

#include "exec/join/ordered.h"

typedef struct JoinTable {
    const JoinShape *shape;
    Arena *arena;
    BuildRows rows;
    OrdinalRange *ranges; /* for each slot, of each key */
    bool has_null_key;    /* among all the right rows */
    bool is_part;         /* of a divided join, which has more right rows than these */
    bool is_indexed;      /* else every row is a candidate for every probe */
    JoinIndex index;
    atomic_bool has_collisions; /* some chain holds more than one key */
    JoinOrder *order;           /* or NULL */
    _Atomic uint8_t *found;     /* by row, if the join tracks its right rows */
} JoinTable;

MUST_USE Status join_table_new(Arena *arena, const JoinShape *shape, uint32_t slot_count, JoinTable **out);

/* A right row with a NULL key matches nothing, so it is dropped unless it comes out unmatched. */
MUST_USE Status join_drop_null_keys(const JoinShape *shape, Arena *scratch, Batch *batch);

/* About what a table of so many rows needs beside their values. */
uint64_t join_index_bytes(const JoinShape *shape, uint64_t row_count);

/* From one worker for each slot. The batch has rows, with the shape's right expressions. */
MUST_USE Status join_table_add(JoinTable *table, uint32_t slot, Arena *scratch, const Batch *batch, RowBytes *out);

/* After the last batch, these are taken in turn. Each is begun once, and its jobs may then run in parallel. */
typedef enum TableStep { STEP_CLEAR, STEP_INSERT, STEP_CHECK, STEP_SORT, TABLE_STEP_COUNT } TableStep;

MUST_USE Status join_table_begin(JoinTable *table, TableStep step, Error *error, uint64_t *job_count);
MUST_USE Status join_table_run(JoinTable *table, TableStep step, Arena *scratch, uint64_t job);

/* The mask of the pairs whose keys are equal. Pair i is the probe's row `left_rows[i]`, or i, and `right_rows[i]`. */
MUST_USE Status join_table_compare(const JoinTable *table, Arena *scratch, const Vector *keys,
                                   const uint32_t *left_rows, const uint32_t *right_rows, uint32_t count,
                                   const uint8_t **out);
