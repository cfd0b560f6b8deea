/* exec/aggregate/operator.h: a plan's aggregate as a sink, a producer, and the pipelines between them. */
#pragma once

#include "exec/aggregate/grouping.h"

/* Carries one DISTINCT table's values to the aggregates that read them. */
typedef struct Relay {
    Producer *producer;
    Sink *sink;
} Relay;

/* The input's pipeline runs first, then each relay in turn, then the output's. */
typedef struct AggregateOperator {
    Sink *input;
    Relay *relays;
    uint32_t relay_count;
    Producer *output;
} AggregateOperator;

/* Which tables a node's calls need, and what each reads. `node` is the step that reads rows. */
typedef struct AggregateLayout AggregateLayout;

MUST_USE Status aggregate_layout_new(const ExecContext *context, const Plan *node, const AggregateLayout **out);

/* From any thread. The profiles in `carried`, if not NULL, get the number of records that reach the second phase. */
MUST_USE Status aggregate_operator_new(Arena *arena, const AggregateLayout *layout, AggregateScale scale,
                                       PlanProfile *const carried[2], AggregateOperator *out);
