/* exec/window/sort.h: putting row numbers in the order of their keys. */
#pragma once

#include "exec/window/keys.h"

/* Sort each group of `rows` by itself; group g ends at ends[g]. Stable. */
MUST_USE Status sort_groups(const Keys *keys, const Layout *layout, Arena *scratch, const uint32_t *ends,
                            uint32_t group_count, uint32_t *rows);
