/* plan/key_elements.h: which of an aggregate's elements each of its grouping sets combines. */
#pragma once

#include "plan/plan.h"

bool aggregate_calls_have_elements(const Plan *aggregate);

typedef struct KeyElements {
    ExprList elements; /* at most LIMIT_KEY_ARRAYS */
    uint64_t *masks;   /* for each key, a bit for each of those that it reads */
    uint32_t key_count;
} KeyElements;

MUST_USE Status key_elements_find(Arena *arena, const Plan *aggregate, KeyElements *out);

/* Those that the set's own keys read. A row counts once for each combination of them, and of no others. */
uint64_t key_elements_of_set(const KeyElements *found, const GroupingSet *set);
