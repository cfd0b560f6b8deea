/* exec/aggregate/operator.h: a plan's aggregate as a sink, a producer, and the pipelines between them. */
#pragma once

#include "exec/aggregate/layout.h"

/* Carries one finished table to those that are made from it. */
typedef struct Relay {
    Producer *producer;
    Sink *sink;
} Relay;

/* The input's pipeline runs first, then each relay in turn, then the output's. */
typedef struct AggregateOperator {
    Sink *input;
    LIST_OF(Relay) relays;
    Producer *output;
} AggregateOperator;

/* From any thread that owns the context's arena. The profiles in `carried`, if not NULL, get the number of records that
 * reach a second phase. */
MUST_USE Status aggregate_operator_new(const ExecContext *context, const AggregateLayout *layout, AggregateScale scale,
                                       PlanProfile *const carried[2], AggregateOperator *out);
