/* exec/build.h: cutting a plan into pipelines. */
#pragma once

#include "exec/join/key_summary.h"
#include "exec/pipeline.h"
#include "exec/shared_rows.h"

/* What one part of the plan computes for nodes elsewhere in it. */
typedef struct Offer {
    const void *origin; /* a JoinFilter, or a PLAN_WITH */
    Pipeline *ready;    /* when this has ended */
    union {
        KeySummary *summary;
        SharedRows *rows;
    };
} Offer;

typedef struct PipelineBuilder {
    ExecContext context;
    PipelineList pipelines;
    LIST_OF(Offer) offers;
} PipelineBuilder;

/* A pipeline without stages or a sink. Here and below, `profile` may be NULL. */
MUST_USE Status pipelines_add(PipelineBuilder *builder, Producer *producer, PlanProfile *profile, Pipeline **out);

MUST_USE Status pipelines_add_stage(PipelineBuilder *builder, Pipeline *pipeline, Transform *transform,
                                    PlanProfile *profile);

/* `then` starts only after `first` has ended. */
MUST_USE Status pipelines_order(PipelineBuilder *builder, Pipeline *first, Pipeline *then);

/* One pipeline in place of several that have no sinks, as exec/concat.h describes. */
MUST_USE Status pipelines_concat(PipelineBuilder *builder, Pipeline *const *parts, uint32_t count, bool last_waits,
                                 Pipeline **out);

/* It was made earlier. */
const Offer *pipelines_find_offer(const PipelineBuilder *builder, const void *origin);

/* Add the pipelines that compute `node`. `*out` is the one that gives its rows, and has no sink yet. */
MUST_USE Status pipelines_build(PipelineBuilder *builder, Plan *node, Pipeline **out);

/* The pipeline that pours the node's first input into `sink`. */
MUST_USE Status pipelines_build_input(PipelineBuilder *builder, Plan *node, Sink *sink, Pipeline **out);

/* For a node that has nothing to do at run time: count the pipeline's rows as its own. */
MUST_USE Status pipelines_count_rows(PipelineBuilder *builder, Pipeline *pipeline, Plan *node);
