/* exec/window/operator.h: a plan's window node as pipelines. */
#pragma once

#include "exec/build.h"

/* `input` has no sink yet, and gives the rows of the node's input in any distribution: within one process, the
 * operator is its own exchange. `*out` gives the node's rows. */
MUST_USE Status window_build(PipelineBuilder *builder, Plan *node, Pipeline *input, Pipeline **out);
