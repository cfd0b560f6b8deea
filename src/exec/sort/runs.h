/* exec/sort/runs.h: one worker's records, sorted into runs, which rest in pages. */
#pragma once

#include "exec/sort/entries.h"
#include "io/spill.h"

#define PAGE_MARK_STEP 16
#define PAGE_SAMPLE_BYTES 256

/* The page has records end to end, and then the 32-bit offsets of the first and of every PAGE_MARK_STEP-th after it. */
typedef struct RunPage {
    SpillPage *page;
    size_t records_bytes;
    uint32_t mark_count;
    Str sample; /* of its first key: at most PAGE_SAMPLE_BYTES */

    /* Set when the ranges are chosen: */
    uint32_t run;
    size_t rank; /* of its first record, among those of all pages */
    atomic_size_t readers_left;
} RunPage;

typedef LIST_OF(RunPage) RunPageList;

typedef struct Run {
    Arena *arena; /* its own, for `pages` and their samples */
    RunPage *pages;
    uint32_t page_count;
    uint32_t merge_count; /* that its records have been through */
} Run;

typedef LIST_OF(Run) RunList;

/* Records that have not been sorted yet. */
typedef struct RunWriter {
    Spill *spill;
    size_t page_bytes;
    uint64_t seed;
    Arena *records;
    Arena *spare_records;
    Block *entries;
    size_t count;
} RunWriter;

MUST_USE Status run_writer_init(Arena *arena, Spill *spill, size_t page_bytes, uint32_t slot, RunWriter *out);

/* Take on records that were made in writer->records. */
MUST_USE Status run_writer_add(RunWriter *writer, uint8_t *const *records, size_t count);

/* What it holds, and needs in order to sort. */
static inline size_t run_writer_bytes(const RunWriter *writer) {
    return arena_used_bytes(writer->records) + 2 * writer->count * sizeof(SortEntry);
}

/* Sort the records, of which there are some, and move the first `keep_count` to a run, whose arena is a child of
 * `arena`. */
MUST_USE Status run_writer_drain(RunWriter *writer, uint64_t keep_count, Arena *arena, Run *out);

/* The same in steps, for records from elsewhere that are in order. The run has its arena. */
MUST_USE Status run_writer_extend(RunWriter *writer, const SortEntry *entries, size_t count, Run *run,
                                  RunPageList *pages);
MUST_USE Status run_writer_end(RunWriter *writer, const RunPageList *pages, Run *run);

/* Sort the records and free all but the first `keep_count`. Gives the last of those. */
MUST_USE Status run_writer_trim(RunWriter *writer, size_t keep_count, const uint8_t **last);
