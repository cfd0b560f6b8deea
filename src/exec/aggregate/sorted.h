/* exec/aggregate/sorted.h: GROUP BY over morsels that are sorted on the keys, in constant memory. */
#pragma once

#include "exec/operator.h"

/* No call is DISTINCT. */
MUST_USE Status sorted_aggregate_new(const ExecContext *context, const Plan *node, Transform **out);
