/* format/parquet/statistics.h: the bounds that a file's statistics can be trusted to give. */
#pragma once

#include "format/parquet/footer.h"

/* For `row_count` rows of a leaf outside any list, cast to `type`. They borrow from the arena and the statistics. */
MUST_USE Status statistics_bounds(Arena *arena, const ParquetFile *file, const SchemaNode *leaf,
                                  const StoredStatistics *statistics, uint64_t row_count, const Type *type,
                                  Bounds *out);

/* For any node outside a list. A chunk that is damaged has no bounds; reading it reports the fault. */
MUST_USE Status statistics_of_group(Arena *arena, const ParquetFile *file, const RowGroup *group,
                                    const SchemaNode *node, const Type *type, Bounds *out);
