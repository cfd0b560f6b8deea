/* format/parquet/leaf.h: the rows of one leaf column in one row group. Errors name the column. */
#pragma once

#include "format/parquet/context.h"
#include "format/parquet/levels.h"

typedef struct LeafReader LeafReader;

/* `type` is what the values are cast to, or NULL when only the levels are wanted. Reads nothing yet. */
MUST_USE Status leaf_open(ReadContext *context, const SchemaNode *leaf, const Type *type, LeafReader **out);

const ColumnChunk *leaf_chunk(const LeafReader *reader);

/* In the context's scratch arena, and valid until that is reset. */
typedef struct LeafRows {
    Levels levels;
    Vector values; /* one for each position at which the leaf exists */
} LeafRows;

/* Read `row_count` rows, at most BATCH_MAX_ROWS, from `first_row` of the row group, which lies at or after the end of
 * the last read. Whole pages in between are not decompressed, unless nothing else tells how many rows they hold. */
MUST_USE Status leaf_read(LeafReader *reader, uint64_t first_row, uint32_t row_count, LeafRows *out);
