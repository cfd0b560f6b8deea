/* exec/aggregate/per_morsel.h: a direct aggregate: each morsel of the input is grouped by itself, by the worker that
 * has it, and its groups come out when it ends. Memory follows the largest morsel, not the input. */
#pragma once

#include "exec/operator.h"

MUST_USE Status per_morsel_aggregate_new(const ExecContext *context, const Plan *node, Transform **out);
