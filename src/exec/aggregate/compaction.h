/* exec/aggregate/compaction.h: merging a worker's partitions early, so that they grow with the groups and not the rows.
 */
#pragma once

#include "exec/aggregate/grouping.h"

/* Whenever an open share has grown by half, merge one partition as a sample and, if that shrinks it by a third, all. */
MUST_USE Status share_compact_if_grown(const Grouping *grouping, Share *share, Error *error);
