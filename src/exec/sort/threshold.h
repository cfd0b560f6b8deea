/* exec/sort/threshold.h: turning away rows that cannot be among a top-N, before anything is encoded. */
#pragma once

#include "plan/plan.h"

/* The rows that sort strictly before the row with the keys `threshold`, in ascending order. */
MUST_USE Status threshold_select(Arena *scratch, const SortKey *orders, const Value *threshold, const Vector *keys,
                                 uint32_t key_count, uint32_t **rows, uint32_t *count);
