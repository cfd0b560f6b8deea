/* exec/window/groups.h: finding the partitions among some rows, and the rows that lead each. */
#pragma once

#include "exec/window/keys.h"

typedef struct Groups {
    uint32_t *rows; /* partition by partition, and within each as they came */
    uint32_t *ends; /* of each partition, among those */
    uint32_t count;
} Groups;

/* Of the first `count` rows of the lanes, at least one. If the window has a wanted rank, rows that are sure to lie
 * beyond it are left out. */
MUST_USE Status groups_find(const Layout *layout, Arena *arena, const Vector *lanes, uint32_t count, Groups *out);

static inline uint32_t groups_row_count(const Groups *groups) { return groups->ends[groups->count - 1]; }
