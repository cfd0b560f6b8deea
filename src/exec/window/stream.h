/* exec/window/stream.h: row_number() OVER (), which numbers rows as they pass and so keeps none. */
#pragma once

#include "exec/build.h"

/* As window_build. */
MUST_USE Status window_build_streaming(PipelineBuilder *builder, Plan *node, Pipeline *input, Pipeline **out);
