/* exec/join/partitioned.h: joining two inputs that are partitioned alike on the keys. Each partition is a morsel. */
#pragma once

#include "exec/join/shape.h"

/* The two producers have the same number of morsels, and never block. */
MUST_USE Status partitioned_join_new(Arena *arena, const JoinShape *shape, Producer *left, Producer *right,
                                     Producer **out);
