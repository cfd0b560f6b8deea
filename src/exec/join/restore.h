/* exec/join/restore.h: putting a divided join's rows back in their left rows' morsels, or order, by their tags. */
#pragma once

#include "exec/operator.h"

/* The sink takes the join's columns and then a tag. The producer starts when its pipeline has ended. */
MUST_USE Status join_restore_new(const ExecContext *context, const Plan *node, Sink **sink, Producer **producer);
