/* exec/build.h: cutting a plan into pipelines. */
#pragma once

#include "exec/pipeline.h"

typedef struct PipelineBuilder {
    ExecContext context;
    PipelineList pipelines;
} PipelineBuilder;

/* A pipeline without stages or a sink. `profile` may be NULL. */
MUST_USE Status pipelines_add(PipelineBuilder *builder, Producer *producer, PlanProfile *profile, Pipeline **out);

/* `then` starts only after `first` has ended. */
MUST_USE Status pipelines_order(PipelineBuilder *builder, Pipeline *first, Pipeline *then);

/* Add the pipelines that compute `node`. `*out` is the one that gives its rows, and has no sink yet. */
MUST_USE Status pipelines_build(PipelineBuilder *builder, Plan *node, Pipeline **out);
