/* format/parquet/describe.h: what a footer tells the planner about row groups. As in FileFormat. */
#pragma once

#include "format/parquet/footer.h"

MUST_USE Status describe_group(const DataFile *base, Arena *arena, uint32_t group, Split *out);
MUST_USE Status describe_bounds(const DataFile *base, Arena *arena, uint32_t group, StoredField field, const Type *type,
                                Bounds *out);
double describe_distinct(const DataFile *base, StoredField field);
