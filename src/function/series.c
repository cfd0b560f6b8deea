#include "function/series.h"

#include "types/decimal.h"

/* Steps of a day reach this after 40,000 years. */
#define LISTED_MAX_COUNT (1u << 24)

static UInt128 count_steps(Int128 start, Int128 stop, Int128 step, bool includes_stop) {
    Int128 distance = (step > 0 ? stop - start : start - stop) - !includes_stop;
    return distance < 0 || !step ? 0 : (UInt128)distance / integer_magnitude(step) + 1;
}

Series series_of_integers(int64_t start, int64_t stop, int64_t step, bool includes_stop) {
    return (Series){start, step, count_steps(start, stop, step, includes_stop), NULL};
}

Status series_of_timestamps(Arena *arena, Error *error, const Zone *zone, int64_t start, int64_t stop, Interval step,
                            bool includes_stop, Series *out) {
    bool rises = step.months > 0 || step.days > 0 || step.micros > 0;
    if (rises && (step.months < 0 || step.days < 0 || step.micros < 0))
        return error_set(error, STATUS_VALUE, "the step of a series cannot have both positive and negative parts");
    if (!timestamp_is_finite(start) || !timestamp_is_finite(stop))
        return error_set(error, STATUS_VALUE, "the ends of a series must be finite");
    if (!step.months && (!step.days || zone_is_fixed(zone))) {
        Int128 micros = interval_micros(step);
        *out = (Series){start, (int64_t)micros, count_steps(start, stop, micros, includes_stop), NULL};
        return STATUS_OK;
    }
    LIST_OF(int64_t) values = {0};
    for (int64_t value = start, next; value == stop ? includes_stop : (value < stop) == rises; value = next) {
        if (values.count == LISTED_MAX_COUNT)
            return error_set(error, STATUS_LIMIT, "a series by months or a zone's days exceeds the limit of %u values",
                             LISTED_MAX_COUNT);
        TRY(LIST_PUSH(arena, &values, value));
        if (!zone_add(zone, value, MICROS_PER_DAY, step, &next)) break;
        /* Stepping back onto a day that the zone skipped would land where it began. */
        if (next == value && !timestamp_add(value, MICROS_PER_DAY, step, &next)) break;
    }
    *out = (Series){.count = values.count, .listed = values.items};
    return STATUS_OK;
}

/* Unsigned arithmetic wraps, and every value that is returned lies between the ends. */
void series_fill(const Series *series, uint64_t first, size_t count, int64_t *out) {
    if (series->listed) {
        memcpy(out, series->listed + first, count * sizeof *out);
        return;
    }
    uint64_t step = (uint64_t)series->step, value = (uint64_t)series->start + first * step;
    for (size_t i = 0; i < count; i++, value += step) out[i] = (int64_t)value;
}
