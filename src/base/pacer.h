/* base/pacer.h: looks at the time for loops over any amount of memory, seldom enough to cost nothing. */
#pragma once

#include "base/budget.h"

#define PACE_BYTES ((size_t)1 << 20)
#define PACE_ITEMS ((size_t)1 << 16)

/* For steps of different sizes, or for many short loops together. It starts with `bytes` at 0. */
typedef struct Pacer {
    const Budget *budget;
    size_t bytes; /* gone through since the last look */
} Pacer;

ALWAYS_INLINE MUST_USE Status pace(Pacer *pacer, size_t bytes) {
    if (LIKELY((pacer->bytes += bytes) < PACE_BYTES)) return STATUS_OK;
    pacer->bytes = 0;
    return budget_check_time(pacer->budget);
}

/* For one loop, at each of its items. */
ALWAYS_INLINE MUST_USE Status pace_item(const Budget *budget, size_t index) {
    return UNLIKELY(index % PACE_ITEMS == PACE_ITEMS - 1) ? budget_check_time(budget) : STATUS_OK;
}
