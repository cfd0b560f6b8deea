/* function/series.h: the values of range() and generate_series(), whether as rows or as a list. */
#pragma once

#include "types/zone.h"

typedef struct Series {
    int64_t start, step;
    UInt128 count;         /* a series over every BIGINT has 2^64 */
    const int64_t *listed; /* the values, if the steps are not all of one length */
} Series;

/* Empty if the step is 0. */
Series series_of_integers(int64_t start, int64_t stop, int64_t step, bool includes_stop);

/* In microseconds. Each value is the last plus the step, so a month after 29 February is 29 March. */
MUST_USE Status series_of_timestamps(Arena *arena, Error *error, const Zone *zone, int64_t start, int64_t stop,
                                     Interval step, bool includes_stop, Series *out);

void series_fill(const Series *series, uint64_t first, size_t count, int64_t *out);
