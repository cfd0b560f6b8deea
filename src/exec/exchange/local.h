/* exec/exchange/local.h: dealing rows among the threads of one stage, by key or to whichever is free. Both sides run at
 * the same time. */
#pragma once

#include "exec/operator.h"

/* The producer has a morsel for each thread, which lasts until the sink's pipeline has ended.
 *
 * With `straight`, the sink that the rows are bound for, a writer feeds it directly for as long as it reduces them. It
 * then takes the slots from `threads` up to twice that. */
MUST_USE Status local_exchange_new(const ExecContext *context, Plan *node, Sink *straight, Sink **sink,
                                   Producer **producer);
