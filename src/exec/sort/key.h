/* exec/sort/key.h: sort keys as bytes that compare with memcmp.
 *
 * No key is a prefix of another, so keys that agree as far as one of them goes are equal. Used as
 * vector/row_codec.h is: measure every key column, place the rows, encode the columns in turn. */
#pragma once

#include "plan/plan.h"

void sort_key_measure(const Vector *vector, size_t *sizes);
void sort_key_encode(const Vector *vector, const SortKey *order, uint8_t **cursors);
