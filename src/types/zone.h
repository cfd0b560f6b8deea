/* types/zone.h: time zones: the offset from UTC at each instant, and moving between instants and a zone's clock.
 *
 * Wherever a zone is passed, NULL stands for UTC. Zones are immutable and last as long as the process.
 *
 * A clock time that a transition skips is read with the offset from before it, so 02:30 becomes 03:30; one that occurs
 * twice is its later instant. Neither direction of conversion keeps order, unless the zone is fixed. A result that
 * would pass the end of the type's range stops there, so that no conversion fails. */
#pragma once

#include "types/calendar.h"

/* From the instant `start`, in seconds since 1970, the clock is `offset` seconds ahead of UTC. */
typedef struct ZonePeriod {
    int64_t start;
    int32_t offset;
} ZonePeriod;

#define ZONE_MAX_OFFSET (26 * 3600)
#define ZONE_CYCLE_SECONDS ((int64_t)CYCLE_DAYS * SECONDS_PER_DAY)

/* The index has an entry for every 97 days, from 1833 to past any cycle's end. */
#define ZONE_INDEX_START (-(INT64_C(1) << 32))
#define ZONE_INDEX_SHIFT 23
#define ZONE_INDEX_LENGTH 2560

typedef struct Zone {
    Str name;
    const ZonePeriod *periods; /* the first starts at INT64_MIN, and one past the last at INT64_MAX */
    uint32_t period_count;
    int64_t cycle_end;     /* from here on the last 400 years repeat; INT64_MAX if the last period has no end */
    const uint16_t *index; /* the period in which each entry's time begins; NULL if there is only one */
    bool dates_ascend;     /* no transition takes the clock back over midnight */
} Zone;

static inline Str zone_name(const Zone *zone) { return zone ? zone->name : STR("UTC"); }
static inline bool zone_is_fixed(const Zone *zone) { return !zone || zone->period_count == 1; }
static inline bool zone_dates_ascend(const Zone *zone) { return !zone || zone->dates_ascend; }

/* The zone in which a value of this type is read. */
static inline const Zone *zone_for_type(const Zone *zone, const Type *type) {
    return type_is_zoned(type) ? zone : NULL;
}

/* In seconds, at an instant given in ticks. */
int32_t zone_offset(const Zone *zone, int64_t instant, int64_t ticks_per_day);

/* Infinities stay as they are. */
int64_t zone_to_clock(const Zone *zone, int64_t instant, int64_t ticks_per_day);
int64_t zone_to_instant(const Zone *zone, int64_t clock, int64_t ticks_per_day);

/* The same for many. `out` may be `in`. */
void zone_to_clocks(const Zone *zone, const int64_t *in, size_t count, int64_t ticks_per_day, int64_t *out);
void zone_to_instants(const Zone *zone, const int64_t *in, size_t count, int64_t ticks_per_day, int64_t *out);

/* As timestamp_add, to an instant: months and days move the zone's clock, and the rest is time that passes. */
bool zone_add(const Zone *zone, int64_t instant, int64_t ticks_per_day, Interval interval, int64_t *out);

/* The whole days on the zone's clock from `start` to `end`, and the time left over. Both are finite microseconds. */
bool zone_subtract(const Zone *zone, int64_t end, int64_t start, Interval *out);
