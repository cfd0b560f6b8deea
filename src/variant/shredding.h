/* variant/shredding.h: which parts of Variants get typed columns in Parquet.
 *
 * A shredding is a type: STRUCT for an object's chosen fields, LIST for an array, a scalar type, or VARIANT for a part
 * that is stored encoded. */
#pragma once

#include "types/variant.h"
#include "vector/vector.h"

typedef struct ShreddingLimits {
    uint32_t leaves; /* the paths that are not shredded further */
    uint32_t levels; /* of Parquet's schema, below the Variant's group */
} ShreddingLimits;

/* From a sample of the rows of flat vectors. The result borrows nothing. */
MUST_USE Status shredding_choose(Arena *arena, Arena *scratch, const Vector *vectors, uint32_t vector_count,
                                 ShreddingLimits limits, const Type **out);

/* Whether the specification has a typed column of this scalar type. */
bool shredding_allows(const Type *type);

bool shredding_convert_other(Value *scalar, const Type *type);

/* Turn a value, as variant_ref_scalar gives it, into one for a column of such a type. False, leaving it as it was, if
 * it would then read back as another Variant. */
static inline bool shredding_convert(Value *scalar, const Type *type) {
    return (scalar->type->id == type->id && type->id != TYPE_DECIMAL) || shredding_convert_other(scalar, type);
}
