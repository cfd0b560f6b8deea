/* vector/row_codec.h: values of any type as compact bytes that hold no pointers.
 *
 * Rows are written a column at a time: measure every column into `sizes`, place the rows, then encode the columns
 * in turn, each advancing the rows' cursors. */
#pragma once

#include "vector/vector.h"

typedef enum RowForm {
    ROW_EXACT, /* decodes to the very same value */
    /* Values that compare equal have equal bytes, and decode to one of them. Variants must have been cut to keys. */
    ROW_CANONICAL,
} RowForm;

/* Add each row's encoded size. The vector is of any kind. */
void row_measure(const Vector *vector, size_t *sizes);
void row_encode(const Vector *vector, RowForm form, uint8_t **cursors);

/* Both steps, for at least one column. `out` has room for the rows. */
MUST_USE Status rows_as_bytes(Arena *arena, const Vector *columns, uint32_t column_count, RowForm form, Str *out);

/* A flat vector whose strings point into the rows. */
MUST_USE Status row_decode(Arena *arena, const Type *type, const uint8_t **cursors, uint32_t count, Vector *out);

/* The same for a single value. */
size_t row_measure_one(const Vector *vector, uint32_t row);
uint8_t *row_encode_one(const Vector *vector, uint32_t row, RowForm form, uint8_t *at);
MUST_USE Status row_decode_one(Arena *arena, const Type *type, const uint8_t **cursor, Value *out);
