/* vector/product.h: for each row of a batch, every combination of one element from each of its lists.
 *
 * Combinations come in row order, the last list varying fastest, and a bounded number at a time. Each list has a stage,
 * which pairs what the stage before it gave with the elements of its own list; so nothing is ever counted, and no row
 * has too many. */
#pragma once

#include "vector/vector.h"

typedef struct Product Product;

/* `pads[i]` says that list i, where it is NULL, has one element, which is NULL. Otherwise it has none there. */
MUST_USE Status product_new(Arena *arena, const bool *pads, uint32_t list_count, uint32_t batch_rows, Product **out);

/* The lists, and `scratch`, must last until the last combination has been given. */
MUST_USE Status product_start(Product *product, Arena *scratch, const Vector *lists);

/* Valid until the next call. */
typedef struct Combinations {
    const uint32_t *rows;
    const Vector *elements; /* from each list; a dictionary stays one */
    uint32_t count;         /* 0 for a step that had nothing to show */
} Combinations;

/* STATUS_DONE after the last. */
MUST_USE Status product_next(Product *product, Combinations *out);
