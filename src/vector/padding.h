/* vector/padding.h: giving a dictionary a NULL entry, so that NULL rows can be put among its rows. */
#pragma once

#include "vector/vector.h"

/* Remembers the last dictionary that it padded. Starts as zeros, with an arena of its own. */
typedef struct Padder {
    Arena *arena;
    uint64_t source_id;
    Dictionary padded;
} Padder;

/* Make `*dictionary` one with the same codes, whose last entry is NULL. */
MUST_USE Status padder_pad(Padder *padder, const Dictionary **dictionary);

/* For rows that need no NULL. A dictionary that was padded stays so, or what is kept under its id would be dropped at
 * each change. */
static inline void padder_keep(const Padder *padder, const Dictionary **dictionary) {
    if (padder->source_id == (*dictionary)->id) *dictionary = &padder->padded;
}
