/* exec/aggregate/masks.h: masks of condition bits: merging them in a DISTINCT table, and feeding calls from them.
 *
 * A mask is as many flat UBIGINT vectors as it has words, none with NULLs. */
#pragma once

#include "exec/aggregate/grouping.h"

/* Merges one word by OR. */
AggregateKernel mask_word_kernel(void);

/* The rows with any bit set. `rows` has room for `count`. */
MUST_USE Status masks_select(Arena *scratch, const Vector *words, uint32_t word_count, uint32_t count, uint32_t *rows,
                             uint32_t *kept_count);

/* Update the calls of a DISTINCT table's feed, whose inputs are its values and then its mask. */
MUST_USE Status masks_feed(const Grouping *grouping, const Workspace *workspace, const GroupedRows *rows);
