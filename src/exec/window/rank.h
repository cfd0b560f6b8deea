/* exec/window/rank.h: the functions that number rows: row_number, the ranks, cume_dist and ntile. */
#pragma once

#include "exec/window/call.h"

MUST_USE Status rank_run(const CallRunner *runner, const Stretch *stretch, Vector *out);
