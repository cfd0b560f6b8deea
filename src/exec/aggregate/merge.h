/* exec/aggregate/merge.h: the second phase of a grouping: one partition at a time, through one reused table. */
#pragma once

#include "exec/aggregate/grouping.h"

typedef struct Merger {
    const Grouping *grouping;
    Workspace workspace;
    LIST_OF(Chunk *) held; /* string keys in the table point into these */
    Arena *owner;
} Merger;

/* `state_arena` gets what the merged states point to. The merger lives in the worker's arena. */
MUST_USE Status merger_new(const Grouping *grouping, Worker *worker, Arena *state_arena, Merger **out);

/* Take one worker's records of a partition, and fold them into the table. */
MUST_USE Status merger_absorb(Merger *merger, const Share *share, uint32_t partition);

/* Empty the table, and free the records taken. */
void merger_clear(Merger *merger);

/* What follows the keys in a batch. States come last, as a column of their addresses. */
typedef enum MergeOutput { MERGE_RESULTS = 1, MERGE_STATES = 2, MERGE_BOTH = 3 } MergeOutput;

/* The grouping's result: a morsel for each partition. `carried` gets the number of records that reached the merge. */
MUST_USE Status merge_producer_new(Arena *arena, Grouping *grouping, PlanProfile *const carried[2], MergeOutput output,
                                   Producer **out);
