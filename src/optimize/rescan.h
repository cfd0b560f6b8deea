/* optimize/rescan.h: aggregating a window's partitions in a second reading of its input, so that it need hold less. */
#pragma once

#include "optimize/rule.h"

typedef struct Rescan {
    /* The input is much of a large scan, under only filters and projections. Nothing in it or in the window is
     * volatile, so two readings agree. */
    bool is_cheap;
    double rows, partitions; /* estimates, if it is */
} Rescan;

MUST_USE Status rescan_assess(Planner *planner, Plan *window, Rescan *out);

/* An aggregate by the window's partition keys, over a copy of its input. The calls are written over the original. */
MUST_USE Status rescan_aggregate(PlanBuilder *builder, const Plan *window, const AggregateCall *calls,
                                 const Column *call_columns, uint32_t call_count, Plan **out);
