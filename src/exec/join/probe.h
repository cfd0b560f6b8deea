/* exec/join/probe.h: one worker's joining of left batches with a table. */
#pragma once

#include "exec/join/table.h"

typedef struct Prober Prober;

/* How a left row has fared, as bits. */
enum { OUTCOME_MATCHED = 1, OUTCOME_UNKNOWN = 2 };

/* For left rows that meet several tables in turn. The caller fills it in before each left batch. */
typedef struct Turn {
    uint8_t *outcomes; /* so far; the probe adds to them */
    bool is_last;      /* the rows that depend on the outcomes come out now */
    uint32_t *matches; /* if not NULL, each row's match is noted here, and no row comes out */
} Turn;

/* Lives in the worker's arena. The table is complete. `turn` may be NULL. */
MUST_USE Status prober_new(const JoinTable *table, Worker *worker, const Turn *turn, Prober **out);

/* As a transform's `apply`. */
MUST_USE Status prober_apply(Prober *prober, const Batch *in, Batch *out, Flow *flow);

/* After every worker's last probe: what a join that tracks its right rows owes for up to a batch of them, counted
 * from 0. STATUS_DONE if `first` is past the last. */
MUST_USE Status prober_finish(Prober *prober, uint64_t first, Batch *out);
