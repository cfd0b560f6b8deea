/* exec/sort/operator.h: ORDER BY, whole or as a top-N. */
#pragma once

#include "exec/operator.h"

/* The producer starts when the sink's pipeline has ended. */
MUST_USE Status sort_operator_new(const ExecContext *context, const Plan *node, Sink **sink, Producer **producer);
