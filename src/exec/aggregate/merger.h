/* exec/aggregate/merger.h: folding a grouping's records into one reused table, as far as there is room. */
#pragma once

#include "exec/aggregate/share.h"

typedef struct Merger {
    const Grouping *grouping;
    Workspace workspace;
    RecordReader reader;
} Merger;

/* The grouping's codec is settled. The merger's memory is freed with `arena`. */
MUST_USE Status merger_init(Arena *arena, Error *error, const Grouping *grouping, Merger *out);

/* Use up the piece's records: a page of them, and then more until the groups take over `max_bytes` or the table is
 * full.
 */
MUST_USE Status merger_absorb(Merger *merger, Piece *piece, size_t max_bytes);

/* Whether the table, without what its states point to, is what stops it. */
bool merger_table_is_full(const Merger *merger);
