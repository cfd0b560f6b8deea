/* vector/hash.h: hashing rows of columns. Values that compare equal hash alike, whatever the kind of their vector. */
#pragma once

#include "vector/vector.h"

/* One hash for each of the `row_count` rows of the columns. */
MUST_USE Status vectors_hash(Arena *arena, const Vector *columns, uint32_t column_count, uint32_t row_count,
                             uint64_t **out);
