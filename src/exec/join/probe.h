/* exec/join/probe.h: one worker's joining of left batches with a table. */
#pragma once

#include "exec/join/table.h"

typedef struct Prober Prober;

/* Lives in the worker's arena. The table is complete. */
MUST_USE Status prober_new(const JoinTable *table, Worker *worker, Prober **out);

/* As a transform's `apply`. */
MUST_USE Status prober_apply(Prober *prober, const Batch *in, Batch *out, Flow *flow);

/* After every worker's last probe: what a join that tracks its right rows owes for up to a batch of them, counted
 * from 0. STATUS_DONE if `first` is past the last. */
MUST_USE Status prober_finish(Prober *prober, uint64_t first, Batch *out);
