/* exec/join/partitioned.h: the rows of a divided join. Each of the left side's partitions is a morsel. */
#pragma once

#include "exec/join/inputs.h"

/* It starts when both sides have ended. */
MUST_USE Status partitioned_join_new(Arena *arena, JoinInputs *inputs, Producer **out);
