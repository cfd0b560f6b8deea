/* exec/recurse.h: the rounds of a recursive CTE. */
#pragma once

#include "exec/operator.h"

/* Has one morsel. It runs the node's inputs itself, each time as a query of its own. */
MUST_USE Status recurse_producer_new(const ExecContext *context, Plan *node, Producer **out);
