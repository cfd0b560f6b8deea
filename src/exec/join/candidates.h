/* exec/join/candidates.h: the pairs of rows that may match, for one left batch, a bounded number at a time.
 *
 * All open left rows advance together, one candidate each a round, so that their cache misses overlap. */
#pragma once

#include "exec/join/table.h"

typedef struct Pairs {
    uint32_t *left;  /* NULL when pair i has row i */
    uint32_t *right; /* NULL when all have `only_right` */
    uint32_t only_right;
    uint32_t count;
} Pairs;

typedef struct Candidates {
    const JoinTable *table;
    uint32_t left_count;
    uint32_t *open; /* the left rows that have candidates left */
    uint32_t open_count;
    uint32_t *chains;    /* by left row: its next candidate, */
    EntryRange *ranges;  /* or those that it has left in an ordered table; */
    uint32_t next_right; /* or, without an index, the next for all of them */
} Candidates;

/* `left` has the shape's left expressions. `heads` is NULL without an index, and is used up. */
MUST_USE Status candidates_begin(const JoinTable *table, Arena *arena, const Batch *left, uint32_t *heads,
                                 Candidates *out);

/* At least one pair; call it only while a row is open. For ASOF a row has one pair a call, the nearest first. */
MUST_USE Status candidates_next(Candidates *candidates, Arena *scratch, Pairs *out);

/* Close the left rows whose byte has the low bit set. */
void candidates_close(Candidates *candidates, const uint8_t *outcomes);

/* Keep the pairs at these ascending positions. */
MUST_USE Status pairs_keep(Arena *scratch, uint32_t *positions, uint32_t count, Pairs *pairs);
