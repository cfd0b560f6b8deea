/* exec/values.h: the rows of a VALUES list. */
#pragma once

#include "exec/operator.h"

MUST_USE Status values_producer_new(const ExecContext *context, const Plan *node, Producer **out);
