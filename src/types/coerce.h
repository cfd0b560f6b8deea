/* types/coerce.h: which types convert without being asked, and where two types meet. */
#pragma once

#include "types/type.h"

/* The type that holds values of both, for CASE, VALUES, lists and columns that differ between files. `*out` is NULL
 * when there is none. Structs meet field by field, by name. */
MUST_USE Status type_common(Arena *arena, const Type *a, const Type *b, const Type **out);
