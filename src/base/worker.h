/* base/worker.h: what an operator sees of the task that runs it.
 *
 * A task runs on one thread at a time, though not always the same one. State made for a worker needs no locks. */
#pragma once

#include "base/arena.h"

/* Reschedules a parked task. Whoever answers STATUS_BLOCKED keeps the waker and calls it, from any thread, when
 * progress is possible. Waking early, or twice, is harmless. */
typedef struct Waker Waker;
struct Waker {
    void (*wake)(Waker *waker);
};

typedef struct Worker {
    Arena *arena; /* destroyed when the task ends, however it ends */
    Error *error;
    Waker *waker;
    uint32_t batch_rows; /* the most rows in a batch: 1 to BATCH_MAX_ROWS */
} Worker;

#define BATCH_MAX_ROWS 2048u
