/* exec/exchange/build.h: a plan's exchange as pipelines, where it is not a part of the operator above it. */
#pragma once

#include "exec/build.h"

MUST_USE Status exchange_build(PipelineBuilder *builder, Plan *node, Pipeline **out);
