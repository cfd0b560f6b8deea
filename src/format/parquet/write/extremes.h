/* format/parquet/write/extremes.h: the least and greatest of a stripe's values, in the order of Parquet's types. */
#pragma once

#include "format/parquet/write/stripe.h"

/* Bounds are PLAIN values, without a string's length. They borrow from the values. */
typedef struct Extremes {
    Str min, max;
    bool is_known; /* false if there are no values but NaN, or the type has no order */
    uint64_t nan_count;
} Extremes;

/* Of values that are laid out as a stripe's are. */
Extremes extremes_find(const WriteNode *leaf, const void *values, size_t count);

void extremes_merge(const WriteNode *leaf, const Extremes *from, Extremes *into);

/* The order of two bounds. */
int extremes_compare(const WriteNode *leaf, Str a, Str b);

/* Bounds that are fit to be stored: long strings are cut short, and a zero bounds both zeros. */
typedef struct StoredBounds {
    Str min, max;
    bool min_is_exact, max_is_exact;
} StoredBounds;

/* The result borrows nothing. */
MUST_USE Status extremes_store(Arena *arena, const WriteNode *leaf, const Extremes *extremes, StoredBounds *out);
