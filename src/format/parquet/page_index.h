/* format/parquet/page_index.h: where a chunk's pages are, and the statistics of each. An indexed page starts a row. */
#pragma once

#include "format/parquet/context.h"

typedef struct PageLocation {
    uint64_t offset;
    uint64_t first_row; /* in the row group */
} PageLocation;

typedef struct OffsetIndex {
    const PageLocation *pages; /* with one more, for the chunk's end */
    uint32_t page_count;
} OffsetIndex;

/* The chunk has an offset index. The result lives in the context's arena. */
MUST_USE Status offset_index_read(ReadContext *context, const ColumnChunk *chunk, OffsetIndex *out);

/* The page that holds a row. */
uint32_t offset_index_find(const OffsetIndex *index, uint64_t row);

/* The chunk has a column index. Gives the statistics of each page. */
MUST_USE Status column_index_read(ReadContext *context, const ColumnChunk *chunk, uint32_t page_count,
                                  const StoredStatistics **out);
