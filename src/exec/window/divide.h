/* exec/window/divide.h: dividing a window's segments among pieces, none empty. */
#pragma once

#include "exec/window/piece.h"

/* By buckets, as they were collected. `*fits` says whether those pieces can be worked on in the memory that there is.
 */
MUST_USE Status divide_by_buckets(const Layout *layout, Arena *arena, const SegmentList sections[SECTION_COUNT],
                                  PieceList *pieces, bool *fits);

/* Between partitions, once all rows are in order. A piece that is too large to load is paged. */
MUST_USE Status divide_sorted(const Layout *layout, Arena *arena, Error *error, const SegmentList *segments,
                              PieceList *pieces);
