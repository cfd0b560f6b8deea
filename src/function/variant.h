/* function/variant.h: the functions of Variants that the planner and the scan know by identity. Each gives NULL for
 * NULL, and only the strict casts can fail. */
#pragma once

#include "function/scalar.h"

/* (VARIANT, VARCHAR or BIGINT): one step of a path, as VariantStep has it. NULL if there is no such part. */
extern const ScalarFunction function_variant_extract;

/* (VARIANT): an array's elements as VARIANT[]; NULL for anything else. */
extern const ScalarFunction function_variant_elements;

/* (VARIANT): a list of STRUCT(key, value) for an object's fields or, with NULL keys, an array's elements. It is empty
 * for anything else. */
extern const ScalarFunction function_variant_entries;

/* (VARIANT, VARCHAR): what stands for a Variant that is compared with a plain value, which is itself cast to VARIANT.
 * It is the Variant, but NULL for the Variant null and, under <, <=, > or >=, for another kind than the plain value's.
 * Beside a date or a timestamp, any date or timestamp is converted to that kind. The constant text says which case
 * this is. Unless it converts, it keeps order. */
extern const ScalarFunction function_variant_comparand;

/* How a Variant is compared with a plain value that stands on its right. */
typedef enum VariantComparison {
    VARIANT_BY_EQUALITY,
    VARIANT_BY_LESS,       /* < or >= */
    VARIANT_BY_LESS_EQUAL, /* <= or > */
} VariantComparison;

/* A comparand's text, such as "=" or "< number". The plain type casts to VARIANT, and is not that or NULL. */
MUST_USE Status variant_comparand_text(Arena *arena, VariantComparison comparison, const Type *plain, Str *out);

/* Whether a comparand with that text leaves every value of this type as it is. */
bool variant_comparand_keeps(Str which, const Type *type);

/* (VARIANT): Spark's cast, as variant_get and try_variant_get make it, to the type of the call. Both take the same
 * `data`, so one becomes the other by a change of function, kernel and flags. They are bound with `result` set. */
extern const ScalarFunction function_spark_cast, function_try_spark_cast;
ScalarKernel try_spark_cast_kernel;

/* Whether casting every value of `from` to VARIANT and then to `to` gives what the plain cast from one to the other
 * does, failures included. */
bool variant_cast_is_plain(const Type *from, const Type *to, bool is_sparks);
