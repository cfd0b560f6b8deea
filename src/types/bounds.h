/* types/bounds.h: what is known about a set of values without reading them. */
#pragma once

#include "types/value.h"

/* Zeroed, it says nothing. Each field set is a promise about every value of the set; none says that a value is
 * present, so `min` and `max` may be loose (truncated strings). They have the column's type and value.h's order. */
typedef struct Bounds {
    bool no_nulls;
    bool all_null;
    bool has_min, has_max; /* of the values that are neither NULL nor NaN */
    bool no_nans;          /* FLOAT and DOUBLE only */
    Value min, max;
} Bounds;

/* Of a set that holds this one value. */
Bounds bounds_of_value(const Value *value);

/* Of the union of two sets. */
Bounds bounds_union(const Bounds *a, const Bounds *b);
