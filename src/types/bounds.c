#include "types/bounds.h"

#include <math.h>

Bounds bounds_of_value(const Value *value) {
    if (value->is_null) return (Bounds){.all_null = true};
    if (type_is_float(value->type) && isnan(value->real)) return (Bounds){.no_nulls = true};
    return (Bounds){.no_nulls = true, .has_min = true, .has_max = true, .no_nans = true, .min = *value, .max = *value};
}

Bounds bounds_union(const Bounds *a, const Bounds *b) {
    Bounds both = a->all_null ? *b : *a;
    both.no_nulls = a->no_nulls && b->no_nulls;
    if (a->all_null || b->all_null) return both;
    both.no_nans &= b->no_nans;
    both.has_min &= b->has_min;
    both.has_max &= b->has_max;
    if (both.has_min && value_compare(&b->min, &a->min) < 0) both.min = b->min;
    if (both.has_max && value_compare(&b->max, &a->max) > 0) both.max = b->max;
    return both;
}
