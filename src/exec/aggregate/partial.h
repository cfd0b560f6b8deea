/* exec/aggregate/partial.h: the first phase of a grouping, on one worker. */
#pragma once

#include "exec/aggregate/grouping.h"

typedef struct Partial Partial;

/* Lives in the worker's arena, and leaves its records in the slot's share. */
MUST_USE Status partial_new(const Grouping *grouping, Worker *worker, uint32_t slot, uint32_t feed, Partial **out);

MUST_USE Status partial_add(Partial *partial, const Vector *keys, const Vector *inputs, uint32_t row_count);

/* True until a table fills without having reduced its rows. */
bool partial_is_reducing(const Partial *partial);

/* After the last rows. */
MUST_USE Status partial_finish(Partial *partial);
