/* exec/sort/ranges.h: dividing sorted runs into ranges of keys that workers can finish independently. */
#pragma once

#include "exec/sort/runs.h"

/* A place in the final order: just before this record. Equal keys are ordered by run and position, so that ranges stay
 * even when one key is most of the input. */
typedef struct Splitter {
    const uint8_t *record;
    uint32_t run;
} Splitter;

typedef struct Ranges {
    RunList runs;
    const Splitter *splitters; /* between the ranges */
    uint64_t count;
} Ranges;

/* Aim at `range_rows` rows in each. `ranges->runs` is filled in already. */
MUST_USE Status ranges_choose(Arena *arena, size_t range_rows, Ranges *ranges);

/* Put the entries of one range, in order, at the start of `block`. */
MUST_USE Status ranges_collect(const Ranges *ranges, uint64_t index, Budget *budget, Block *block, size_t *count);
