/* exec/window/aggregate.h: any aggregate over any frame, by the cheapest method that serves the two. */
#pragma once

#include "exec/window/call.h"

typedef enum Comparison { COMPARES_NOTHING, COMPARES_EQUALITY, COMPARES_ORDER } Comparison;

/* What it needs to know of its arguments, as keys. */
Comparison aggregate_comparison(const WindowCall *call);

/* As call.h describes them. */
MUST_USE Status aggregate_index_open(const Piece *piece, const WindowCall *call, const CallLanes *lanes,
                                     const Workbench *bench, AggregateIndex **out);
MUST_USE Status aggregate_index_fill(const AggregateIndex *index, const Workbench *bench, uint32_t first,
                                     uint32_t count);
MUST_USE Status aggregate_index_seal(const AggregateIndex *index, const Workbench *bench);
MUST_USE Status aggregate_run(const CallRunner *runner, const Stretch *stretch, Vector *out);
