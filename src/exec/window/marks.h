/* exec/window/marks.h: a bit for each row, with counts, so that the marked rows can be numbered and found. */
#pragma once

#include "base/arena.h"

#define MARK_WORD_ROWS 64

/* The place after the last row counts as marked. */
typedef struct Marks {
    uint64_t *words;
    uint32_t *before; /* for each word, the marks in those before it */
    uint32_t row_count;
} Marks;

/* For each of some rows, a run of rows: from starts[i] to just before ends[i]. */
typedef struct Spans {
    uint32_t *starts, *ends;
} Spans;

MUST_USE static inline Status spans_new(Arena *arena, uint32_t count, Spans *out) {
    TRY(ARENA_ARRAY(arena, count, &out->starts));
    return ARENA_ARRAY(arena, count, &out->ends);
}

/* No row is marked. */
MUST_USE Status marks_new(Arena *arena, uint32_t row_count, Marks *out);

static inline void marks_set(Marks *marks, uint32_t row) {
    marks->words[row / MARK_WORD_ROWS] |= UINT64_C(1) << row % MARK_WORD_ROWS;
}

static inline bool marks_has(const Marks *marks, uint32_t row) {
    return marks->words[row / MARK_WORD_ROWS] >> row % MARK_WORD_ROWS & 1;
}

/* Mark the rows whose byte is not 0, and no others. `first` is at the start of a word. */
void marks_assign(Marks *marks, uint32_t first, uint32_t count, const void *bytes);

/* Once the rows are marked. The rest need it. */
void marks_count(Marks *marks);

/* The marks before a row. */
static inline uint32_t marks_before(const Marks *marks, uint32_t row) {
    uint64_t lower = marks->words[row / MARK_WORD_ROWS] & ((UINT64_C(1) << row % MARK_WORD_ROWS) - 1);
    return marks->before[row / MARK_WORD_ROWS] + (uint32_t)__builtin_popcountll(lower);
}

/* The marked row that has `index` marks before it. */
uint32_t marks_find(const Marks *marks, uint32_t index);

/* Where marks begin runs, as row 0's must: the run of each of `count` rows from `first` on. */
void marks_runs(const Marks *marks, uint32_t first, uint32_t count, Spans out);

/* And the number of that run. */
void marks_number(const Marks *marks, uint32_t first, uint32_t count, uint32_t *out);
