/* types/coerce.h: which types convert without being asked, and where two types meet. */
#pragma once

#include "types/type.h"

/* The type that holds values of both, for CASE, VALUES, lists and columns that differ between files. `*out` is NULL
 * when there is none. Structs meet field by field, by name. */
MUST_USE Status type_common(Arena *arena, const Type *a, const Type *b, const Type **out);

/* The type in which two values are compared. More pairs have one: text is read as the type beside it, and a BOOLEAN
 * as a number. */
MUST_USE Status type_common_for_comparison(Arena *arena, const Type *a, const Type *b, const Type **out);

/* Whether a function that takes `to`, with whatever parameters, accepts a value of `from` without a CAST. */
bool type_converts_implicitly(const Type *from, TypeId to);

/* Whether its values can become Variants: it holds no interval, and no map whose keys are not text. */
bool type_fits_variant(const Type *type);

/* As row(1, 2) makes. Its fields pair with another struct's by position. */
static inline bool type_is_unnamed_struct(const Type *type) {
    return type->id == TYPE_STRUCT && type->field_count && !type->fields[0].name.len;
}

/* The field of that name, preferring one whose case matches too; NULL if none. `likely` is the index to try first. */
const Field *type_find_field(const Type *type, Str name, uint32_t likely);
