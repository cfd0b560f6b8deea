/* format/parquet/write/coding.h: a stripe's values as a dictionary and codes, where that pays.
 *
 * The whole chunk is judged at once, so it is either all coded or not at all. */
#pragma once

#include "format/parquet/write/stripe.h"

typedef struct Coding {
    const void *entries; /* laid out as the stripe's values are, in the order in which they first occur */
    uint32_t entry_count;
    const uint32_t *codes; /* for each value; NULL if a dictionary does not pay */
} Coding;

MUST_USE Status coding_build(Arena *arena, const Stripe *stripe, uint32_t max_entries, Coding *out);
