/* exec/window/pick.h: the functions that give another row's value: lag, lead, first_value, last_value and nth_value. */
#pragma once

#include "exec/window/call.h"

/* For IGNORE NULLS. */
MUST_USE Status pick_index(const Piece *piece, const CallLanes *lanes, const Workbench *bench, CallIndex *index);

MUST_USE Status pick_run(const CallRunner *runner, const Stretch *stretch, Vector *out);
