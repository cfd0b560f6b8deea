/* exec/sort/key.h: sort keys as bytes that compare with memcmp.
 *
 * No key is a prefix of another, so keys that agree as far as one of them goes are equal. Used as
 * vector/row_codec.h is: measure every key column, place the rows, encode the columns in turn. */
#pragma once

#include "plan/plan.h"

void sort_key_measure(const Vector *vector, size_t *sizes);
void sort_key_encode(const Vector *vector, const SortKey *order, uint8_t **cursors);

/* Integers and text read back exactly; a float reads back as one that compares equal. */
bool sort_key_can_decode(const Type *type);
MUST_USE Status sort_key_decode(Arena *arena, const SortKey *order, const uint8_t **cursors, uint32_t count,
                                Vector *out);
