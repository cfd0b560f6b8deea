/* exec/aggregate/merge.h: the second phase of a grouping: one partition at a time, through one reused table. */
#pragma once

#include "exec/aggregate/grouping.h"

/* What follows the keys in a batch. States come last, as a column of their addresses. */
typedef enum MergeOutput { MERGE_RESULTS = 1, MERGE_STATES = 2, MERGE_BOTH = 3 } MergeOutput;

/* The grouping's result: a morsel for each partition. `carried` gets the number of records that reached the merge. */
MUST_USE Status merge_producer_new(Arena *arena, Grouping *grouping, PlanProfile *const carried[2], MergeOutput output,
                                   Producer **out);
