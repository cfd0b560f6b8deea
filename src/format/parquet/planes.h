/* format/parquet/planes.h: repetition or definition levels, held as bit planes.
 *
 * Plane k has bit k of every level, 64 positions to a word. All that is ever asked of levels is which of them reach
 * some number, and on planes that takes an AND or an OR a word. Bits past the last position are arbitrary. */
#pragma once

#include "format/parquet/hybrid.h"

#define WORD_BITS 64

/* The most positions that are decoded or compared in one call. */
#define PLANES_STEP 16384u
#define PLANES_STEP_WORDS (PLANES_STEP / WORD_BITS)

typedef struct Planes {
    uint64_t *words;
    uint32_t stride; /* words from one plane to the next: one more than its positions need */
    uint32_t width;  /* the number of planes */
} Planes;

ALWAYS_INLINE uint32_t count_bits(uint64_t bits) { return (uint32_t)__builtin_popcountll(bits); }
ALWAYS_INLINE uint64_t low_bits(size_t count) { return count >= WORD_BITS ? UINT64_MAX : (UINT64_C(1) << count) - 1; }
ALWAYS_INLINE size_t words_for(size_t count) { return (count + WORD_BITS - 1) / WORD_BITS; }

/* Make room for `count` positions, keeping what is there. At first, only `width` is set. */
MUST_USE Status planes_reserve(Arena *arena, Planes *planes, size_t count);

/* Decode the next `count` levels, at most PLANES_STEP, to the start of `out`. False if they are damaged, or above
 * `most`. */
MUST_USE bool planes_decode(Hybrid *runs, Level most, uint32_t count, const Planes *out);

/* Both write from position `at` on, and keep the positions before it. */
void planes_copy(const Planes *from, uint32_t first, uint32_t count, const Planes *to, uint32_t at);
void planes_fill(Level level, uint32_t count, const Planes *to, uint32_t at);

/* A bit for each of `count` positions, at most PLANES_STEP, from `first`, which starts a word: whether its level is at
 * least `least`. The rest of the last word is zero. Planes without words reach every level. */
void planes_at_least(const Planes *planes, size_t first, size_t count, uint32_t least, uint64_t *out);

/* Among the first `count` positions. */
uint32_t planes_count_at_least(const Planes *planes, uint32_t count, uint32_t least);

/* Of repetition levels: how many positions from `first` on, and before `end`, finish the current row and start at most
 * `*row_count` more. Subtracts those started. */
uint32_t planes_span_rows(const Planes *repetition, uint32_t first, uint32_t end, uint64_t *row_count);
