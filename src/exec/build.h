/* exec/build.h: cutting a plan into pipelines. */
#pragma once

#include "exec/pipeline.h"

typedef struct PipelineBuilder {
    ExecContext context;
    PipelineList pipelines;
} PipelineBuilder;

/* Add the pipelines that compute `node`. `*out` is the one that gives its rows, and has no sink yet. */
MUST_USE Status pipelines_build(PipelineBuilder *builder, Plan *node, Pipeline **out);
