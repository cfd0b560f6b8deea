/* exec/gather.h: a bounded queue that brings all workers' rows to one reader, in morsel order.
 *
 * It is the gathering exchange, and the way results reach the caller. Both sides run at the same time. */
#pragma once

#include "exec/operator.h"

typedef struct Gather Gather;

MUST_USE Status gather_new(const ExecContext *context, Gather **out);

Sink *gather_sink(Gather *gather);

/* Has one morsel, of vectors that are flat at every level. When its worker ends, the sink wants no more rows. */
Producer *gather_producer(Gather *gather);
