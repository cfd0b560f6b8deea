/* exec/join/filters.h: carrying a join's run-time filters from its right side to the scans that use them. */
#pragma once

#include "exec/build.h"

/* Sum up the right rows as they pass through `right`. Comes before the left side is built. */
MUST_USE Status join_filters_collect(PipelineBuilder *builder, Plan *node, Pipeline *right);
