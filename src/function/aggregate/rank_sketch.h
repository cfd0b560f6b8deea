/* function/aggregate/rank_sketch.h: a summary of any number of 64-bit numbers, in bounded memory, that finds the nth
 * least of them approximately. */
#pragma once

#include "function/aggregate.h"

typedef LIST_OF(uint64_t) Numbers;
typedef struct Tower Tower;

/* Zeroed, it is empty. */
typedef struct RankSketch {
    Numbers exact; /* all the numbers, until there is a tower */
    Tower *tower;
} RankSketch;

/* The numbers that a sketch has kept, in order. */
typedef struct RankSummary {
    uint64_t *numbers;
    uint64_t *ends; /* number i stands for the positions from ends[i - 1] to before ends[i] */
    uint32_t count;
    uint64_t total; /* of positions: near the count of numbers added */
    uint64_t least, greatest;
} RankSummary;

MUST_USE Status rank_sketch_add(Arena *arena, Arena *scratch, RankSketch *sketch, const uint64_t *numbers,
                                size_t count);
MUST_USE Status rank_sketch_add_one(Arena *arena, Arena *scratch, RankSketch *sketch, uint64_t number);
MUST_USE Status rank_sketch_merge(Arena *arena, Arena *scratch, RankSketch *target, const RankSketch *source);

/* For states that are a RankSketch. */
extern const StateCodec rank_sketch_codec;

/* Of a sketch that has a tower. */
MUST_USE Status rank_sketch_summarize(Arena *arena, const RankSketch *sketch, RankSummary *out);

/* `position` counts from 0, and is below the total. The first and the last are exact. */
uint64_t rank_summary_find(const RankSummary *summary, uint64_t position);
