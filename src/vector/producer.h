/* vector/producer.h: the start of a pipeline: a scan, or the output of an operator that had to see all its input.
 *
 * A producer's rows are divided into numbered morsels. Workers take morsels in turn, and morsel order is row order. */
#pragma once

#include "base/worker.h"
#include "vector/vector.h"

typedef struct Producer Producer;
typedef struct ProducerLocal ProducerLocal; /* each producer casts it to its own state */

/* A producer of one morsel may leave out `start` and `seek`. */
typedef struct ProducerOps {
    /* Once, before any worker, when the pipelines that it waits for have ended. */
    Status (*start)(Producer *producer, Error *error, uint64_t *morsel_count);

    /* Once for each worker, on the worker's task. `*out` lives in the worker's arena. */
    Status (*attach)(Producer *producer, Worker *worker, ProducerLocal **out);

    /* Move to a morsel, perhaps leaving the last one unfinished. Never blocks. */
    Status (*seek)(ProducerLocal *local, uint64_t morsel);

    /* The morsel's next batch, of at most worker->batch_rows rows; STATUS_DONE at its end, or STATUS_BLOCKED.
     * Cancellation is seen between calls, so long work without a row to show returns empty batches, whose columns
     * nobody reads. */
    Status (*next)(ProducerLocal *local, Batch *out);
} ProducerOps;

struct Producer {
    const ProducerOps *ops;
};

static inline MUST_USE Status producer_start(Producer *producer, Error *error, uint64_t *morsel_count) {
    *morsel_count = 1;
    return producer->ops->start ? producer->ops->start(producer, error, morsel_count) : STATUS_OK;
}

static inline MUST_USE Status producer_seek(Producer *producer, ProducerLocal *local, uint64_t morsel) {
    return producer->ops->seek ? producer->ops->seek(local, morsel) : STATUS_OK;
}
