/* vector/variant_keys.h: making Variants fit for code that compares bytes. */
#pragma once

#include "vector/vector.h"

/* The same rows with every Variant, at any depth, cut to its key. Free for a type that has none. A dictionary of
 * Variants becomes flat. */
MUST_USE Status vector_variant_keys(Arena *arena, const Vector *vector, Vector *out);

/* The same for several columns. `*out` may be `columns`. */
MUST_USE Status vectors_variant_keys(Arena *arena, const Vector *columns, uint32_t count, const Vector **out);
