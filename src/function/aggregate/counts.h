/* function/aggregate/counts.h: the state of an aggregate that counts how often each value occurs.
 *
 * It is a hash table of its own, so memory follows the number of distinct values. */
#pragma once

#include "function/aggregate/family.h"

/* A string's bytes, or the canonical row encoding of any other value that does not fit a word. */
typedef struct LongKey {
    uint64_t hash;
    size_t len;
    char bytes[];
} LongKey;

typedef struct Slot {
    union {
        uint64_t rank;
        const LongKey *key;
    };
    uint64_t count; /* 0 if the slot is free */
} Slot;

typedef struct Counts {
    Slot *slots;
    uint32_t used, capacity;
} Counts;

/* Of the first argument, where it is not NULL. */
MUST_USE Status counts_update(const AggregateUpdate *update);
MUST_USE Status counts_combine(const AggregateCombine *combine);

extern const StateCodec counts_codec;
