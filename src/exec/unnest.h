/* exec/unnest.h: the transform of a PLAN_UNNEST. */
#pragma once

#include "exec/operator.h"

MUST_USE Status unnest_transform_new(const ExecContext *context, const Plan *node, Transform **out);
