/* exec/scan.h: a plan's scan as a pipeline. */
#pragma once

#include "exec/build.h"

MUST_USE Status scan_build(PipelineBuilder *builder, Plan *node, Pipeline **out);
