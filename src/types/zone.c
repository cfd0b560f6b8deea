#include "types/zone.h"

/* The seconds, on one of the two scales, over which an offset holds. */
typedef struct Stretch {
    int64_t start, end;
    int32_t offset;
} Stretch;

/* `*skipped` is the length of the whole cycles by which the period lies before the instant. */
ALWAYS_INLINE const ZonePeriod *find_period(const Zone *zone, int64_t seconds, int64_t *skipped) {
    *skipped = 0;
    if (UNLIKELY(seconds >= zone->cycle_end))
        *skipped = ((seconds - zone->cycle_end) / ZONE_CYCLE_SECONDS + 1) * ZONE_CYCLE_SECONDS;
    seconds -= *skipped;
    const ZonePeriod *period = zone->periods;
    if (zone->index && seconds >= ZONE_INDEX_START)
        period += zone->index[MIN((seconds - ZONE_INDEX_START) >> ZONE_INDEX_SHIFT, ZONE_INDEX_LENGTH - 1)];
    period += period[1].start <= seconds; /* as likely as not, so without a branch */
    while (UNLIKELY(period[1].start <= seconds)) period++;
    return period;
}

/* A clock time belongs to the last period whose own clock had started by then. */
ALWAYS_INLINE Stretch find_stretch(const Zone *zone, int64_t seconds, bool on_clock) {
    int64_t skipped;
    const ZonePeriod *period = find_period(zone, seconds + (on_clock ? ZONE_MAX_OFFSET : 0), &skipped);
    while (on_clock && period > zone->periods && period->start + skipped + period->offset > seconds) period--;
    Stretch stretch = {period->start, period[1].start, period->offset};
    if (stretch.start != INT64_MIN) stretch.start += skipped + (on_clock ? period->offset : 0);
    if (stretch.end != INT64_MAX) stretch.end += skipped + (on_clock ? period[1].offset : 0);
    return stretch;
}

ALWAYS_INLINE int64_t seconds_of(int64_t ticks, int64_t ticks_per_day) {
    return ticks_per_day == NANOS_PER_DAY ? floor_divide(ticks, NANOS_PER_SECOND)
                                          : floor_divide(ticks, MICROS_PER_SECOND);
}

ALWAYS_INLINE int64_t ticks_of(int64_t seconds, int64_t ticks_per_day) {
    return seconds * (ticks_per_day == NANOS_PER_DAY ? NANOS_PER_SECOND : MICROS_PER_SECOND);
}

ALWAYS_INLINE int64_t convert(const Zone *zone, int64_t ticks, int64_t ticks_per_day, bool from_clock) {
    if (!zone || !timestamp_is_finite(ticks)) return ticks;
    int64_t offset = find_stretch(zone, seconds_of(ticks, ticks_per_day), from_clock).offset, moved;
    if (LIKELY(!__builtin_add_overflow(ticks, ticks_of(from_clock ? -offset : offset, ticks_per_day), &moved) &&
               timestamp_is_finite(moved)))
        return moved;
    return ticks < 0 ? -TIMESTAMP_INFINITY + 1 : TIMESTAMP_INFINITY - 1;
}

int32_t zone_offset(const Zone *zone, int64_t instant, int64_t ticks_per_day) {
    return zone ? find_stretch(zone, seconds_of(instant, ticks_per_day), false).offset : 0;
}

int64_t zone_to_clock(const Zone *zone, int64_t instant, int64_t ticks_per_day) {
    return convert(zone, instant, ticks_per_day, false);
}

int64_t zone_to_instant(const Zone *zone, int64_t clock, int64_t ticks_per_day) {
    return convert(zone, clock, ticks_per_day, true);
}

/* Events cluster in time, so a batch usually lies in one stretch, and is then moved by one addition a row. */
ALWAYS_INLINE void convert_all(const Zone *zone, const int64_t *in, size_t count, int64_t ticks_per_day,
                               bool from_clock, int64_t *out) {
    size_t done = 0;
    if (zone && count) {
        Stretch stretch = find_stretch(zone, seconds_of(in[0], ticks_per_day), from_clock);
        int64_t limit = seconds_of(TIMESTAMP_INFINITY, ticks_per_day) - ZONE_MAX_OFFSET;
        int64_t low = ticks_of(MIN(MAX(stretch.start, -limit), limit), ticks_per_day);
        int64_t high = ticks_of(MAX(MIN(stretch.end, limit), -limit), ticks_per_day);
        int64_t shift = ticks_of(from_clock ? -stretch.offset : stretch.offset, ticks_per_day);
        for (; done < count && in[done] >= low && in[done] < high; done++) out[done] = in[done] + shift;
    }
    for (; done < count; done++) out[done] = convert(zone, in[done], ticks_per_day, from_clock);
}

void zone_to_clocks(const Zone *zone, const int64_t *in, size_t count, int64_t ticks_per_day, int64_t *out) {
    convert_all(zone, in, count, ticks_per_day, false, out);
}

void zone_to_instants(const Zone *zone, const int64_t *in, size_t count, int64_t ticks_per_day, int64_t *out) {
    convert_all(zone, in, count, ticks_per_day, true, out);
}

static bool add_months(const Zone *zone, int64_t ticks_per_day, int32_t months, int64_t *instant) {
    if (!months) return true;
    int64_t clock = zone_to_clock(zone, *instant, ticks_per_day);
    if (!timestamp_add(clock, ticks_per_day, (Interval){.months = months}, &clock)) return false;
    *instant = zone_to_instant(zone, clock, ticks_per_day);
    return true;
}

/* Of a clock time that occurs twice, this takes the instant whose offset holds that many times 24 hours on. */
static bool add_days(const Zone *zone, int64_t ticks_per_day, int32_t days, int64_t *instant) {
    if (!days) return true;
    int32_t before = zone_offset(zone, *instant, ticks_per_day);
    if (!timestamp_make(days, *instant, ticks_per_day, instant)) return false;
    int32_t after = zone_offset(zone, *instant, ticks_per_day);
    if (after == before) return true;
    int64_t clock;
    if (!timestamp_make(0, (Int128)*instant + ticks_of(before, ticks_per_day), ticks_per_day, &clock) ||
        !timestamp_make(0, (Int128)clock - ticks_of(after, ticks_per_day), ticks_per_day, instant))
        return false;
    if (zone_offset(zone, *instant, ticks_per_day) != after) *instant = zone_to_instant(zone, clock, ticks_per_day);
    return true;
}

/* Going back, the time is taken off first, which undoes going forward. */
bool zone_add(const Zone *zone, int64_t instant, int64_t ticks_per_day, Interval interval, int64_t *out) {
    if (!zone || !timestamp_is_finite(instant)) return timestamp_add(instant, ticks_per_day, interval, out);
    bool goes_back = interval.months < 0 || interval.days < 0 || interval.micros < 0;
    Interval time = {.micros = interval.micros};
    *out = instant;
    return (!goes_back || timestamp_add(*out, ticks_per_day, time, out)) &&
           add_months(zone, ticks_per_day, interval.months, out) && add_days(zone, ticks_per_day, interval.days, out) &&
           (goes_back || timestamp_add(*out, ticks_per_day, time, out));
}

bool zone_subtract(const Zone *zone, int64_t end, int64_t start, Interval *out) {
    int64_t micros, reached = start;
    if (__builtin_sub_overflow(end, start, &micros)) return false;
    int32_t sign = micros < 0 ? -1 : 1, days = (int32_t)(micros / MICROS_PER_DAY) + sign;
    while (!add_days(zone, MICROS_PER_DAY, days, &reached) || (sign > 0 ? reached > end : reached < end)) {
        days -= sign;
        reached = start;
    }
    *out = (Interval){0, days, end - reached};
    return true;
}
