/* format/parquet/statistics.h: the bounds that a file's statistics can be trusted to give. */
#pragma once

#include "format/parquet/footer.h"

/* For a leaf's values, cast to `type`, at `position_count` positions in its levels; 0 if that is not known. They borrow
 * from the arena and the statistics. */
MUST_USE Status statistics_bounds(Arena *arena, const ParquetFile *file, const SchemaNode *leaf,
                                  const StoredStatistics *statistics, uint64_t position_count, const Type *type,
                                  Bounds *out);

/* For any node. A chunk that is damaged has no bounds; reading it reports the fault. */
MUST_USE Status statistics_of_group(Arena *arena, const ParquetFile *file, const RowGroup *group,
                                    const SchemaNode *node, const Type *type, Bounds *out);
