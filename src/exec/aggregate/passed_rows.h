/* exec/aggregate/passed_rows.h: the inputs of rows that skip the first phase, to and from their records. */
#pragma once

#include "exec/aggregate/grouping.h"

/* False if an input has NULLs for which the records have no room. */
bool passed_rows_fit(const Grouping *grouping, const Vector *inputs);

MUST_USE Status passed_rows_write(const Grouping *grouping, const Workspace *workspace, const KeyBatch *keys,
                                  const Vector *inputs, Partitions *rows);

/* Uses up `payloads`. Strings point into the records. */
MUST_USE Status passed_rows_read(const Grouping *grouping, Arena *scratch, const uint8_t **payloads, uint32_t count,
                                 const Vector **inputs);
