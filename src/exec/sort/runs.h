/* exec/sort/runs.h: one worker's records, sorted into runs. */
#pragma once

#include "exec/sort/entries.h"

#define RUN_MARK_STEP 16

/* Records in order, end to end. */
typedef struct Run {
    const uint8_t *end;
    const uint8_t **marks; /* the first record, and every RUN_MARK_STEP-th after it */
    size_t mark_count;
} Run;

typedef LIST_OF(Run) RunList;

/* Records that have not been sorted yet. */
typedef struct RunWriter {
    Arena *records;
    Arena *spare_records;
    Block *entries;
    size_t count;
} RunWriter;

MUST_USE Status run_writer_init(Arena *arena, RunWriter *out);

/* Take on records that were made in writer->records. */
MUST_USE Status run_writer_add(RunWriter *writer, uint8_t *const *records, size_t count);

/* Sort the records, of which there are some, and move the first `keep_count` to a run in `arena`. */
MUST_USE Status run_writer_drain(RunWriter *writer, uint64_t keep_count, Arena *arena, Run *out);

/* Sort the records and free all but the first `keep_count`. Gives the last of those. */
MUST_USE Status run_writer_trim(RunWriter *writer, size_t keep_count, const uint8_t **last);
