/* exec/aggregate/build.h: a plan's aggregate as pipelines. */
#pragma once

#include "exec/build.h"

/* Builds the node's input too. */
MUST_USE Status aggregate_build(PipelineBuilder *builder, Plan *node, Pipeline **out);
