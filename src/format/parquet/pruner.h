/* format/parquet/pruner.h: which rows of a row group may pass a scan's filters, judged without reading a data page. */
#pragma once

#include "format/parquet/context.h"

typedef struct RowRange {
    uint64_t first, end;
} RowRange;

/* Ascending, and none is empty. */
typedef LIST_OF(RowRange) RowRanges;

typedef struct ColumnPosition {
    ColumnId id;
    uint32_t position;
} ColumnPosition;

/* A request, with a way from the ids in its filters to its columns. */
typedef struct IndexedRequest {
    const ScanRequest *request;
    ColumnPosition *by_id;
} IndexedRequest;

MUST_USE Status request_index(Arena *arena, const ScanRequest *request, IndexedRequest *out);
uint32_t request_position(const IndexedRequest *index, ColumnId id);

/* In the context's arena. */
typedef struct Pruning {
    RowRanges rows;
    bool *always_holds;    /* for each filter */
    uint64_t pages_pruned; /* of the columns whose page index was consulted */
} Pruning;

/* Uses the context's scratch arena, and opens the file only if the footer does not settle the matter. After
 * STATUS_BLOCKED, call it again. */
MUST_USE Status prune_row_group(ReadContext *context, const IndexedRequest *request, const ExprList *filters,
                                const ScanFile *file, Pruning *out);

/* Of an expression over the whole row group, from the footer. They borrow from the context's scratch arena. */
MUST_USE Status prune_group_bounds(ReadContext *context, const IndexedRequest *request, const Expr *expr,
                                   const ScanFile *file, Bounds *out);
