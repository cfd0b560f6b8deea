/* expr/top_bound.h: what a running top-N tells the scan below it: a value of its first key that rows must reach.
 *
 * The scan is free to ignore it. One that does not may also take its morsels in any order, best first. */
#pragma once

#include <pthread.h>

#include "expr/expr.h"

#define TOP_BOUND_MAX_BYTES 256

typedef struct TopBound {
    const Expr *key; /* a leaf over the scan's columns, or a reading or its cast; neither nested nor a VARIANT */
    bool descending;
    bool nulls_first;

    pthread_mutex_t lock;
    _Atomic uint64_t version; /* 0 until there is a value; grows with each change */
    Value value;
    char bytes[TOP_BOUND_MAX_BYTES]; /* of a string value */
} TopBound;

/* From any thread: N rows are known whose first key sorts no later than `value`. */
void top_bound_offer(TopBound *bound, const Value *value);

/* From any thread: a condition, which cannot fail, that every wanted row meets; NULL if there is none yet. */
MUST_USE Status top_bound_condition(TopBound *bound, Arena *arena, const Expr **out);
