/* exec/aggregate/direct.h: finding a row's group by one array look-up, where the keys' domain is small.
 *
 * Dictionary codes and narrow integers are the axes of an array of group numbers. It is only a cache in front of the
 * hash table: a cell is filled when first met, and all are forgotten when a dictionary changes or a value falls off an
 * axis. It therefore needs no statistics, and no agreement between workers. */
#pragma once

#include "vector/vector.h"

typedef struct Axis Axis;

typedef struct DirectIndex {
    Axis *axes;
    uint32_t axis_count;
    Block *cells;
    size_t max_cells;
    bool is_valid; /* clear it when the groups are renumbered */
    /* Whether it is paying its way: */
    uint64_t rows, cost;
    uint64_t rest_rows; /* to let by before trying again */
} DirectIndex;

MUST_USE Status direct_index_init(Arena *arena, uint32_t key_count, size_t max_bytes, DirectIndex *out);

typedef struct DirectLookup {
    const uint32_t *cells;   /* of each row; NULL if the index does not serve this batch */
    const uint32_t *unknown; /* the rows whose cells are not yet filled */
    const uint32_t *misses;  /* one of those rows for each cell */
    uint32_t unknown_count, miss_count;
} DirectLookup;

/* If it serves the batch and nothing is missing, `groups` is complete. */
MUST_USE Status direct_index_look_up(DirectIndex *index, Arena *scratch, const Vector *keys, uint32_t count,
                                     uint32_t *groups, DirectLookup *out);

/* Fill in the groups of the missing rows, and complete `groups`. */
void direct_index_learn(DirectIndex *index, const DirectLookup *lookup, const uint32_t *missing_groups,
                        uint32_t *groups);
