/* exec/aggregate/input.h: one pass over an aggregate's input, for all of its calls and of the sets that read it. */
#pragma once

#include "exec/aggregate/set_tables.h"

/* `sets` has the tables of each of the layout's. */
MUST_USE Status aggregate_input_new(Arena *arena, const SetTables *sets, Sink **out);
