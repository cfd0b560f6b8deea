/* exec/aggregate/relay.h: sinks that carry a finished table of one grouping set on: to the set's own calls, and to the
 * sets that are derived from it. `sets` has the tables of all, and `index` says which. */
#pragma once

#include "exec/aggregate/set_tables.h"

/* For the groups of a stream. */
MUST_USE Status stream_relay_new(Arena *arena, const SetTables *sets, uint32_t index, uint32_t stream, Sink **out);

/* For the rows of all its bitmaps. */
MUST_USE Status bitmap_relay_new(Arena *arena, const SetTables *sets, uint32_t index, Sink **out);

/* For the main grouping's keys, results and states. The keys and results go on to `results`, unless that is NULL. */
MUST_USE Status state_relay_new(Arena *arena, const SetTables *sets, uint32_t index, Sink *results, Sink **out);
