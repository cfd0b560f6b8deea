/* format/parquet/group_reader.h: one worker's batches from one row group at a time, with the filters applied. */
#pragma once

#include "format/parquet/pruner.h"

typedef struct GroupReader GroupReader;

/* Lives in the worker's arena. */
MUST_USE Status group_reader_new(Worker *worker, const IndexedRequest *request, ScanCounters *counters,
                                 GroupReader **out);

/* The calls below do not name the file or the row group in their errors. After STATUS_BLOCKED, call again. */

/* Prune a row group that has rows, and get ready to read what is left of it. */
MUST_USE Status group_reader_open(GroupReader *reader, const ScanFile *file, uint32_t group, const Pruning **out);

VariantAccess group_reader_variant_access(const GroupReader *reader);

/* Announce the bytes that these rows need. */
MUST_USE Status group_reader_request(GroupReader *reader, RowRange rows);

/* For a reader that only looks ahead in remote files, and never waits. In place of announcing the bytes, it sends for
 * them, and says how many they are. */
void group_reader_make_scout(GroupReader *reader);
MUST_USE Status group_reader_prefetch(GroupReader *reader, RowRange rows, uint64_t *bytes);

/* The next batch, perhaps empty, from the start of `*rows`, which it moves on; STATUS_DONE when none is left. Within
 * a row group, rows are asked for in ascending order. */
MUST_USE Status group_reader_next(GroupReader *reader, RowRange *rows, Batch *out);

/* Add what it has read and decompressed since the last call. */
void group_reader_report(GroupReader *reader, ScanCounters *counters);

/* After a failure to decode: replace the error if the cause is that the file has changed. */
MUST_USE Status group_reader_explain(GroupReader *reader, Status status);
