/* format/parquet/column.h: one stored column of a table, nested to any depth, in one row group. */
#pragma once

#include "format/parquet/leaf.h"

typedef struct ColumnReader ColumnReader;

typedef LIST_OF(LeafReader *) LeafList;

/* Opens only the leaves that `path` needs, and appends them to `leaves`. `origin` is ORIGIN_STORED, and `type` is the
 * table's. */
MUST_USE Status column_open(ReadContext *context, Origin origin, const Type *type, const AccessPath *path,
                            LeafList *leaves, ColumnReader **out);

/* As leaf_read. Parts that were not opened are constant NULL. */
MUST_USE Status column_read(ColumnReader *reader, uint64_t first_row, uint32_t row_count, Vector *out);
