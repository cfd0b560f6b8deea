/* exec/aggregate/operator.h: a plan's aggregate as a sink, a producer, and the pipelines between them. */
#pragma once

#include "exec/operator.h"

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

/* `node` is the step that reads rows; `exchange` is the node above it if that is a partial step, else NULL. */
MUST_USE Status aggregate_operator_new(const ExecContext *context, Plan *node, Plan *exchange, AggregateOperator *out);
