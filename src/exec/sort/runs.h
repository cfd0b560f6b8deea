/* exec/sort/runs.h: one worker's rows, encoded and sorted into runs. */
#pragma once

#include "exec/operator.h"
#include "exec/sort/entries.h"

typedef struct Run {
    const SortEntry *entries;
    size_t count;
} Run;

typedef LIST_OF(Run) RunList;

typedef struct RunWriter {
    const Plan *node;
    Arena *arena;   /* outlives the worker */
    Arena *records; /* likewise */
    Arena *spare_records;
    Block *entries; /* of the run being filled */
    Block *spare;
    size_t count;
    RunList runs;
} RunWriter;

MUST_USE Status run_writer_init(Arena *arena, const Plan *node, RunWriter *out);

/* Add a record for each row: the keys in the node's order, and the columns of `payload`. */
MUST_USE Status run_writer_add(RunWriter *writer, Arena *scratch, Error *error, const Vector *keys,
                               const Batch *payload);

/* Sort what has been added since the last run, and make it one. */
MUST_USE Status run_writer_end_run(RunWriter *writer);

/* Sort what has been added, and free all but the first `keep_count` records, which stay open. Gives the last kept. */
MUST_USE Status run_writer_trim(RunWriter *writer, size_t keep_count, const uint8_t **last);
