/* exec/transforms.h: the operators that work on one batch at a time: filter, project and limit. */
#pragma once

#include "exec/operator.h"

/* A limit's input has one morsel. */
MUST_USE Status transform_new(const ExecContext *context, const Plan *node, Transform **out);

/* Passes batches on, for a profile to count them. */
Transform *transform_identity(void);
