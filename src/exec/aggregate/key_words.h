/* exec/aggregate/key_words.h: a batch of packed keys, held word by word, so that the loops over a field vectorize. */
#pragma once

#include "vector/vector.h"

typedef struct BitField {
    uint32_t word, shift, width;
} BitField;

typedef struct KeyWords {
    uint64_t *words; /* word w of row i is at `w * row_count + i` */
    size_t word_count, row_count;
} KeyWords;

/* Add integers of up to 64 bits, less `base`, to a field that is zero. A row whose byte in `valid` is 0 stays zero.
 * Returns whether all of them fitted. */
bool key_words_put(const KeyWords *keys, BitField field, Physical physical, const void *values, uint64_t base,
                   const uint8_t *valid);

/* The reverse, into integers of `value_bytes` each, at most 8. */
void key_words_get(const KeyWords *keys, BitField field, size_t value_bytes, uint64_t base, void *values);

/* With each row's words together, as tables have them. May borrow from `keys`. */
MUST_USE Status key_words_to_rows(Arena *arena, const KeyWords *keys, const uint64_t **out);

/* Fill `keys` from rows that lie `stride` bytes apart. */
void key_words_from_rows(const uint8_t *rows, size_t stride, const KeyWords *keys);
