/* function/map_keys.h: the rule that a map's keys are unique and not NULL. */
#pragma once

#include "vector/vector.h"

/* Checks map after map, in the same memory. Start with `{.arena = arena}`. */
typedef struct KeyChecker {
    Arena *arena;
    LIST_OF(Value) keys;
} KeyChecker;

/* `*offender` is a key among those rows of `keys` that is NULL or repeats, or NULL if none does. It lasts until the
 * next call. */
MUST_USE Status map_keys_check(KeyChecker *checker, const Vector *keys, ListEntry rows, const Value **offender);
