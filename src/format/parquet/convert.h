/* format/parquet/convert.h: between stored values (see values.h) and values of a leaf's Tally type. */
#pragma once

#include "format/parquet/schema.h"

#define PLAIN_VALUE_MAX_BYTES 16

/* A flat vector of `type`, to which the leaf's own type casts. `stored` has room for one value beyond `count`, and may
 * become the result's data. That extra value is set to zero and is the vector's last row, for NULLs to use. */
MUST_USE Status convert_stored(Arena *arena, Error *error, const SchemaNode *leaf, void *stored, uint32_t count,
                               const Type *type, Vector *out);

/* One value of the leaf's type from its PLAIN bytes, without a length, as statistics hold it. False if it is none. */
MUST_USE bool convert_from_plain(const SchemaNode *leaf, Str plain, Value *out);

/* The reverse, as Bloom filters hash it. False unless every equal value is stored as these same bytes. */
MUST_USE bool convert_to_plain(const SchemaNode *leaf, const Value *value, uint8_t buffer[PLAIN_VALUE_MAX_BYTES],
                               Str *out);
