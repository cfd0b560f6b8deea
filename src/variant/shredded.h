/* variant/shredded.h: putting shredded Variants together again, as VariantShredding.md specifies.
 *
 * A wrapper is a STRUCT with a BLOB named `value`, a `typed_value`, or both. That is a scalar, a LIST of wrappers, or a
 * STRUCT of wrappers named exactly as the object's keys are. The outermost has a BLOB named `metadata` too. */
#pragma once

#include "vector/vector.h"

#define NO_FIELD UINT32_MAX

/* Positions among a wrapper's fields, or NO_FIELD. */
typedef struct WrapperFields {
    uint32_t metadata, value, typed;
} WrapperFields;

WrapperFields wrapper_fields(const Type *wrapper);

/* For a row of a wrapper that has a scalar or an array, and a `value` too. */
Status shredded_fail_both(Error *error);

/* The VARIANT of each wrapper, of any kind of vector; NULL where the wrapper is. Where both of its fields are NULL, an
 * object's field is missing and gives NULL, and any other value is the Variant null. Faults are as in binary.h. */
MUST_USE Status shredded_rebuild(Arena *arena, Error *error, const Vector *metadata, const Vector *wrappers,
                                 bool is_field, Vector *out);
