/* exec/window/keys.h: comparing the rows of lanes, through 64-bit words that compare as the values do.
 *
 * A key is one or more levels, each of which gives every row a word. Rows compare as their first differing level does.
 * Nothing is encoded ahead, so a level that no tie reaches is never read. */
#pragma once

#include "exec/window/layout.h"

typedef enum LevelKind {
    LEVEL_NUMBER, /* all of one, or the low half of 128 bits */
    LEVEL_HIGH_HALF,
    LEVEL_TEXT, /* has a word for each TEXT_WORD_BYTES of it */
    LEVEL_VALIDITY,
} LevelKind;

#define TEXT_WORD_BYTES 7

typedef struct KeyLevel {
    LevelKind kind;
    const Vector *lane;
    uint64_t flip;      /* all ones if it descends */
    uint64_t null_word; /* the least or the greatest; the validity level tells it from a value's */
} KeyLevel;

typedef LIST_OF(KeyLevel) Keys;

/* Append the levels of some of `lanes`, which must stay where they are. Without `order`, they ascend. */
MUST_USE Status keys_add(Arena *arena, Keys *keys, const Vector *lanes, const uint32_t *which, const SortKey *order,
                         uint32_t count);

/* The words of `count` rows: those listed or, if `rows` is NULL, those from `first` on. Text is read at `depth`. */
void level_words(const KeyLevel *level, size_t depth, const uint32_t *rows, uint32_t first, uint32_t count,
                 uint64_t *out);

/* Whether rows that share this word have more words at this level. */
static inline bool level_goes_on(const KeyLevel *level, uint64_t word) {
    return level->kind == LEVEL_TEXT && (uint8_t)(word ^ level->flip) > TEXT_WORD_BYTES;
}

int keys_compare(const Keys *keys, uint32_t a, uint32_t b);

/* For at most a full batch of rows from `first` on, which is not 0: where `signs` is still 0, make it 1 if the row
 * sorts after the one before it, and -1 if it sorts before. With `rows`, these are places in that list. */
void keys_compare_neighbours(const Keys *keys, const uint32_t *rows, uint32_t first, uint32_t count, int8_t *signs);

/* Of at most a full batch, chosen as for level_words. Whether a lane without NULLs has validity does not count. */
void keys_hash(const Keys *keys, const uint32_t *rows, uint32_t first, uint32_t count, uint64_t *hashes);

/* Give rows the same number where they have the same one in `numbers` already and their keys are equal. There is at
 * least one level. Numbers count from 0, in the order in which they first appear. */
MUST_USE Status keys_number(const Keys *keys, const Layout *layout, Budget *budget, uint32_t count, uint32_t *numbers,
                            uint32_t *number_count);

#define WORD_SIGN (UINT64_C(1) << 63)

/* Element `row` as an integer that orders as it does. */
ALWAYS_INLINE Int128 ordinal_load(Physical physical, const void *data, size_t row) {
    if (physical_is_integer(physical)) return integer_load(physical, data, row);
    if (physical == PHYSICAL_INTERVAL) return interval_micros(((const Interval *)data)[row]);
    uint64_t bits = load_u64(&(double){real_canonical(real_load(physical, data, row))});
    return (int64_t)(bits & WORD_SIGN ? bits ^ ~WORD_SIGN : bits);
}
