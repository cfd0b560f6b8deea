/* vector/selection.h: masks (a byte a row, 0 or 1) and selections (ascending lists of row numbers). */
#pragma once

#include "base/arena.h"

/* The rows whose byte is 1. `rows` has room for `count`. Returns how many there are. */
uint32_t selection_from_mask(const uint8_t *mask, uint32_t count, uint32_t *rows);

uint32_t mask_count(const uint8_t *mask, uint32_t count);

/* a[i] & b[i], where NULL stands for all ones: the result may be either input. */
MUST_USE Status mask_and(Arena *arena, const uint8_t *a, const uint8_t *b, uint32_t count, const uint8_t **out);

/* out[i] = values[rows[i]], for values of 1, 2, 4, 8 or 16 bytes. */
void selection_gather(const void *values, size_t value_bytes, const uint32_t *rows, uint32_t count, void *out);
