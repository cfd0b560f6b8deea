/* plan/grouping_sets.h: an aggregate that groups its rows in several ways at once. */
#pragma once

#include "plan/call.h"

#define FROM_INPUT UINT32_MAX
#define SET_KEYS_MAX 64

typedef struct GroupingSet {
    uint64_t
        absent; /* bit i: key i is not among this set's, and is NULL. Keys from SET_KEYS_MAX on are in every set. */
    /* The optimizer's: */
    uint32_t parent; /* an earlier set that has all of this one's keys, and whose groups feed it; or FROM_INPUT */
    bool is_hidden;  /* it only feeds others */
} GroupingSet;

/* Empty for a plain GROUP BY. */
typedef LIST_OF(GroupingSet) GroupingSetList;

static inline bool grouping_set_has(const GroupingSet *set, uint32_t key) {
    return key >= SET_KEYS_MAX || !(set->absent >> key & 1);
}

/* grouping(a, b, ...) is a call without arguments or a state, whose value depends only on the set: a BIGINT with a bit
 * for each of these keys that is absent, the last one's lowest. Keeps the array. */
MUST_USE Status grouping_call_new(Arena *arena, const uint32_t *keys, const Expr *const *key_exprs, uint32_t count,
                                  Span span, AggregateCall *out);

bool call_is_grouping(const AggregateCall *call);
int64_t grouping_call_value(const AggregateCall *call, const GroupingSet *set);
