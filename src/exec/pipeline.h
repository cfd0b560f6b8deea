/* exec/pipeline.h: a producer, any transforms and a sink, and the loop that pushes batches through them. */
#pragma once

#include "exec/operator.h"

typedef struct Stage {
    Transform *transform;
    PlanProfile *profile;
} Stage;

typedef struct Pipeline Pipeline;
typedef LIST_OF(Pipeline *) PipelineList;

/* A profile may be NULL. A sink's gets the time only: its rows are counted where they come out. */
struct Pipeline {
    Producer *producer;
    PlanProfile *producer_profile;
    LIST_OF(Stage) stages;
    Sink *sink;
    PlanProfile *sink_profile;
    PipelineList dependents; /* those that start only after this one has ended */
    uint32_t awaited_count;  /* of pipelines that have it as a dependent and have not ended */

    uint64_t morsel_count;
    _Atomic uint64_t next_morsel;
    atomic_bool satisfied; /* an operator wants no more rows */
};

/* Once, before any worker: sets `morsel_count`. */
MUST_USE Status pipeline_start(Pipeline *pipeline, Error *error);

/* One worker's way through a pipeline. */
typedef struct PipelineRun PipelineRun;

/* The run lives in the worker's arena. */
MUST_USE Status pipeline_attach(Pipeline *pipeline, Worker *worker, uint32_t slot, bool timed, PipelineRun **out);

/* Make one call to one operator. STATUS_DONE when this worker has finished; STATUS_BLOCKED as from an operator. */
MUST_USE Status pipeline_advance(PipelineRun *run);
