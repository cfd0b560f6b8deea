/* exec/exchange/merge.h: merging morsels that are each sorted on the keys into one that is. Both sides run at the same
 * time, and the writing side needs a worker for every morsel. */
#pragma once

#include "exec/operator.h"

MUST_USE Status merge_exchange_new(const ExecContext *context, const Plan *node, Sink **sink, Producer **producer);
