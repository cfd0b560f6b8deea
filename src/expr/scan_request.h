/* expr/scan_request.h: what a query asks of a scan, in terms that sources and file formats share. */
#pragma once

#include "expr/top_bound.h"
#include "types/access_path.h"

#define NO_SOURCE_INDEX UINT32_MAX

typedef struct ScanColumn {
    Column column;
    uint32_t source_index; /* among the source's columns; NO_SOURCE_INDEX for a reading */
    AccessPath path;       /* parts outside it keep their type, and may be returned as NULL */
    const Expr *reading;   /* if set, the scan computes this from another of its columns; see expr/variant_reading.h */
} ScanColumn;

/* How a row group's Variants are read, from the cheapest way to the dearest. */
typedef enum VariantAccess {
    ACCESS_NONE,
    ACCESS_LEAF,     /* typed columns alone */
    ACCESS_RESIDUAL, /* some `value` too, or a part of the document is rebuilt */
    ACCESS_FULL,     /* the document is rebuilt */
} VariantAccess;

/* Added to by all workers; EXPLAIN ANALYZE shows them. */
typedef struct ScanCounters {
    _Atomic uint64_t bytes_read; /* from files, footers included */
    _Atomic uint64_t decompress_nanos;
    _Atomic uint64_t files_read, files_pruned;
    _Atomic uint64_t row_groups_read, row_groups_pruned;
    _Atomic uint64_t pages_pruned;
    _Atomic uint64_t variant_row_groups[ACCESS_FULL + 1]; /* each under its dearest access */
    _Atomic uint64_t variant_rows_rebuilt;
} ScanCounters;

typedef struct SplitOrder {
    uint32_t source_index;
    bool descending;
    bool nulls_first;
} SplitOrder;

/* Columns by which a source has placed its rows, as in buckets: those that are equal on all are in splits that have the
 * same number for this clustering. */
typedef struct Clustering {
    const uint32_t *source_indexes;
    uint32_t count;
} Clustering;

/* The smallest part of a source that has statistics of its own: a row group. */
typedef struct Split {
    Str path;
    uint32_t file, part; /* the source's own numbers */
    uint32_t partition;  /* as the user sees them: the same for the splits of a Hive partition, or else of a file */
    uint64_t row_count;
    const SplitOrder *order; /* that its rows are declared to have */
    uint32_t order_count;
    const uint32_t *clusters; /* for each of the source's clusterings */
} Split;

typedef LIST_OF(Split) SplitList;

typedef struct ScanRequest {
    ScanColumn *columns;
    uint32_t column_count;
    uint32_t output_count; /* batches hold this many leading columns, perhaps none; the rest serve the filters */
    /* Only rows that pass all of them are returned. None is volatile. A filter that can fail sees only rows that
     * passed those before it; the others run in any order. */
    ExprList filters;
    uint64_t row_limit;     /* a hint: only this many leading rows are needed. UINT64_MAX for all. */
    TopBound *top;          /* if a top-N reads the rows; its key is within the output columns */
    SplitList splits;       /* if there are any, each is one morsel; they are all of the source's, in some order */
    bool projects_variants; /* otherwise a document is rebuilt for any use of it */
} ScanRequest;

static inline bool scan_reads_variants(const ScanRequest *request) {
    for (uint32_t i = 0; i < request->column_count; i++)
        if (type_contains(request->columns[i].column.type, TYPE_VARIANT)) return true;
    return false;
}
