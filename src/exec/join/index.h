/* exec/join/index.h: from a key to the chain of the build rows that have it.
 *
 * A key becomes one word. Integers are packed by the ranges that the build side turned out to have, so that equal
 * words mean equal keys, and where the words are dense they index an array. Other keys are hashed, and whoever probes
 * compares them. Word 0 stands for a key that matches nothing, and row 0 for no row. */
#pragma once

#include "exec/join/shape.h"
#include "vector/ordinals.h"

#define BUCKET_ENTRIES 5
#define INDEX_BYTES_PER_ROW 29 /* in a large one: the buckets, and `next` */

/* One cache line. It fills from the front, and overflows into the next. */
typedef struct Bucket {
    _Atomic uint64_t words[BUCKET_ENTRIES];
    _Atomic uint32_t heads[BUCKET_ENTRIES];
} Bucket;

typedef struct JoinIndex {
    const JoinShape *shape;
    const OrdinalRange *ranges; /* of each key; NULL if they are hashed */
    uint64_t word_count;        /* of packed words, word 0 included */
    uint64_t hash_mask;
    uint64_t capacity;       /* in heads or buckets */
    _Atomic uint32_t *heads; /* by word, if they are dense; else */
    Bucket *buckets;         /* by the word's hash */
    uint32_t *next;          /* by row */
    _Atomic uint32_t row_count, chain_count;
} JoinIndex;

/* `ranges` has one for each key that is a narrow integer, and is kept. */
JoinIndex join_index_of(const JoinShape *shape, const OrdinalRange *ranges);

static inline bool join_index_is_exact(const JoinIndex *index) { return index->ranges != NULL; }
static inline bool join_index_is_unique(const JoinIndex *index) { return index->row_count == index->chain_count; }

MUST_USE Status join_index_allocate(JoinIndex *index, Arena *arena, uint32_t row_count);

/* The index is divided into slices, for parallel work. Each must be cleared before the first insertion. */
uint64_t join_index_slice_count(const JoinIndex *index);
void join_index_clear(JoinIndex *index, uint64_t slice);

/* The first rows of the slice's chains. */
MUST_USE Status join_index_chains(const JoinIndex *index, Arena *arena, uint64_t slice, uint32_t **heads,
                                  uint32_t *count);

/* From any number of threads: rows from `first_row` on. */
MUST_USE Status join_index_insert(JoinIndex *index, Arena *scratch, const Vector *keys, uint32_t first_row,
                                  uint32_t count);

/* The first row of each key's chain. */
MUST_USE Status join_index_find(const JoinIndex *index, Arena *scratch, const Vector *keys, uint32_t count,
                                uint32_t *heads);
