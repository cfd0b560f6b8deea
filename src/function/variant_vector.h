/* function/variant_vector.h: taking apart a flat vector of Variants. `out` comes from vector_new, with as many rows. */
#pragma once

#include "types/variant.h"
#include "vector/vector.h"

/* Each row's part, or NULL where it has none. */
MUST_USE Status variants_step(Arena *arena, const Vector *variants, VariantStep step, Vector *out);

/* Arrays into a list, or objects into a map; a row of another kind is left empty. Whatever the type of `out` says, its
 * elements or values are Variants and its keys VARCHAR. */
MUST_USE Status variants_split(Arena *arena, const Vector *variants, VariantKind kind, Vector *out);

/* Both into a list of STRUCT(key, value), in which an element's key is NULL. */
MUST_USE Status variants_split_entries(Arena *arena, const Vector *variants, Vector *out);
