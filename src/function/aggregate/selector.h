/* function/aggregate/selector.h: finding the nth least of some numbers without sorting them all. */
#pragma once

#include "base/pacer.h"

#define SELECTOR_MAX_CUTS 128

/* Set `pacer`, `numbers` and `count`, and `cut_count` to 0. Each search reorders the numbers, and narrows later
 * searches. */
typedef struct Selector {
    Pacer pacer;
    uint64_t *numbers;
    size_t count;
    size_t cut_count;
    size_t cuts[SELECTOR_MAX_CUTS]; /* no number before a cut is greater than one after it; the oldest give way */
} Selector;

/* `position` counts from 0. */
MUST_USE Status selector_find(Selector *selector, size_t position, uint64_t *out);
