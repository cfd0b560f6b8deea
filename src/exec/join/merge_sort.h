/* exec/join/merge_sort.h: a sort that sees cancellation. With a constant size and order it is compiled for them. */
#pragma once

#include <string.h>

#include "base/pacer.h"

#define MERGE_SORT_RUN 16

typedef bool Precedes(const void *a, const void *b);

ALWAYS_INLINE void insertion_sort_into(const char *from, char *to, size_t count, size_t size, Precedes *precedes) {
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at && precedes(from + i * size, to + (at - 1) * size); at--)
            memcpy(to + at * size, to + (at - 1) * size, size);
        memcpy(to + at * size, from + i * size, size);
    }
}

/* Merge each two neighbouring runs of `width` items. */
ALWAYS_INLINE Status merge_runs_into(const Budget *budget, const char *from, char *to, size_t count, size_t width,
                                     size_t size, Precedes *precedes) {
    for (size_t first = 0; first < count; first += 2 * width) {
        size_t middle = MIN(first + width, count), end = MIN(middle + width, count);
        for (size_t a = first, b = middle, at = first; at < end; at++) {
            bool takes_b = b < end && (a == middle || precedes(from + b * size, from + a * size));
            memcpy(to + at * size, from + (takes_b ? b : a) * size, size);
            a += !takes_b;
            b += takes_b;
            TRY(pace_item(budget, at));
        }
    }
    return STATUS_OK;
}

/* `out` gets the items in order, and `items` is overwritten. */
ALWAYS_INLINE Status merge_sort_into(const Budget *budget, void *items, void *out, size_t count, size_t size,
                                     Precedes *precedes) {
    size_t run = MERGE_SORT_RUN;
    if (count > run && bit_width((count - 1) / run) % 2) run /= 2; /* An even number of merges ends in `out`. */
    for (size_t first = 0; first < count; first += run) {
        insertion_sort_into((char *)items + first * size, (char *)out + first * size, MIN(run, count - first), size,
                            precedes);
        TRY(pace_item(budget, first + run - 1));
    }
    for (size_t width = run; width < count; width *= 4) {
        TRY(merge_runs_into(budget, out, items, count, width, size, precedes));
        TRY(merge_runs_into(budget, items, out, count, 2 * width, size, precedes));
    }
    return STATUS_OK;
}
