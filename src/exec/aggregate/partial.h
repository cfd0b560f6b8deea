/* exec/aggregate/partial.h: the first phase of a grouping, on one worker. */
#pragma once

#include "exec/aggregate/grouping.h"

typedef struct Partial Partial;

/* Lives in the worker's arena, and leaves its records in the slot's share, which other partials of that worker may
 * use too if the states point to nothing. Its table has one part in `sharing` of the usual size. */
MUST_USE Status partial_new(const Grouping *grouping, Worker *worker, uint32_t slot, uint32_t sharing, Partial **out);

/* The rows' groups are left for it to find. */
MUST_USE Status partial_add(Partial *partial, const Vector *keys, GroupedRows rows);

/* True until a table fills without having reduced its rows. */
bool partial_is_reducing(const Partial *partial);

/* After the last rows. */
MUST_USE Status partial_finish(Partial *partial);
