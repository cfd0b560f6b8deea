/* exec/jobs.h: parallel work that gives no rows, as a pipeline. */
#pragma once

#include "exec/build.h"

typedef struct Jobs {
    void *context;
    /* Once, when the pipelines that it waits for have ended. */
    Status (*count)(void *context, Error *error, uint64_t *out);
    /* Each is short, since cancellation is seen between them. */
    Status (*run)(void *context, Arena *scratch, Error *error, uint64_t index);
} Jobs;

/* Add a pipeline that starts when `*last` has ended, and make it the last. */
MUST_USE Status jobs_add(PipelineBuilder *builder, Jobs jobs, PlanProfile *profile, Pipeline **last);
