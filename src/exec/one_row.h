/* exec/one_row.h: the check that a scalar subquery gives no more than one row. */
#pragma once

#include "exec/operator.h"

MUST_USE Status one_row_operator_new(const ExecContext *context, const Plan *node, Sink **sink, Producer **producer);

/* The error for a subquery's second row. */
Status one_row_error(Error *error, Span span);
