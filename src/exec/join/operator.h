/* exec/join/operator.h: a plan's join as pipelines. */
#pragma once

#include "exec/build.h"

/* Builds the node's inputs too. */
MUST_USE Status join_build(PipelineBuilder *builder, Plan *node, Pipeline **out);
