/* exec/aggregate/partial.h: the first phase of a grouping, on one worker. */
#pragma once

#include "exec/aggregate/grouping.h"

typedef struct Partial Partial;

/* How a worker's tables share the cache, and the bytes of their grouping: each has one part in so many. */
typedef struct Sharing {
    uint32_t of_cache, of_bytes;
} Sharing;

/* Lives in the worker's arena, and leaves its records in the slot's share. Other partials of that worker may use the
 * same share, and the same `scratch`, which each call resets. */
MUST_USE Status partial_new(const Grouping *grouping, Worker *worker, Arena *scratch, uint32_t slot, Sharing sharing,
                            Partial **out);

/* The rows' groups are left for it to find. */
MUST_USE Status partial_add(Partial *partial, const Vector *keys, GroupedRows rows);

/* True until a table fills without having reduced its rows. */
bool partial_is_reducing(const Partial *partial);

/* After the last rows. */
MUST_USE Status partial_finish(Partial *partial);
