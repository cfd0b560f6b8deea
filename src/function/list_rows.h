/* function/list_rows.h: going from lists to their elements and back. Lengths vary at random from row to row, so these
 * loops do not branch on them. */
#pragma once

#include "vector/vector.h"

/* Where the elements of some lists lie in their child. */
typedef struct ListExtent {
    const ListEntry *lists; /* one a row; a NULL list is empty */
    uint32_t row_count;
    uint32_t first, count; /* the stretch of the child that covers them all */
    uint64_t total;        /* of their lengths */
    bool is_exact;         /* each begins where the last ended, so the stretch is just their elements, in order */
} ListExtent;

/* Of a flat or constant vector. */
MUST_USE Status list_extent(Arena *arena, const Vector *lists, ListExtent *out);

/* Whether working through the whole stretch, gaps and all, is cheaper than picking out the elements. */
static inline bool list_extent_is_dense(const ListExtent *extent) { return extent->count <= extent->total * 4; }

/* For each of the `total` elements of these lists, in order: the number of its list, counted from `first_row`. */
MUST_USE Status list_element_rows(Arena *arena, const ListEntry *lists, uint32_t count, uint32_t total,
                                  uint32_t first_row, uint32_t **out);

/* The same, giving its row of the child. */
MUST_USE Status list_element_slots(Arena *arena, const ListEntry *lists, uint32_t count, uint32_t total,
                                   uint32_t **out);

/* `mask` has a byte for each element of the stretch. Add to counts[row] how many of the row's are 1. */
MUST_USE Status list_count_marked(Arena *arena, const ListExtent *extent, const uint8_t *mask, uint32_t *counts);

/* The same, setting found[row] if any is. */
MUST_USE Status list_find_marked(Arena *arena, const ListExtent *extent, const uint8_t *mask, uint8_t *found);
