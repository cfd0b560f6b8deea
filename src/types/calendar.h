/* types/calendar.h: the proleptic Gregorian calendar, and arithmetic on dates, timestamps and intervals.
 *
 * Year 0 is 1 BC. The greatest value of a date's or timestamp's layout is infinity, and its negation -infinity.
 *
 * Everything here works on a clock with no zone. types/zone.h puts a TIMESTAMPTZ on such a clock. */
#pragma once

#include "types/value.h"

#define MICROS_PER_MILLI INT64_C(1000)
#define MICROS_PER_SECOND INT64_C(1000000)
#define MICROS_PER_MINUTE INT64_C(60000000)
#define MICROS_PER_HOUR INT64_C(3600000000)
#define NANOS_PER_MICRO INT64_C(1000)
#define NANOS_PER_SECOND INT64_C(1000000000)
#define NANOS_PER_DAY (MICROS_PER_DAY * NANOS_PER_MICRO)
#define SECONDS_PER_DAY 86400
#define DAYS_PER_MONTH 30 /* of an interval */

#define DATE_INFINITY INT32_MAX
#define TIMESTAMP_INFINITY INT64_MAX

static inline bool type_is_time(const Type *type) { return type->id == TYPE_TIME || type->id == TYPE_TIME_NS; }
static inline bool type_is_timestamp(const Type *type) {
    return type->id >= TYPE_TIMESTAMP && type->id <= TYPE_TIMESTAMPTZ_NS;
}
static inline bool type_is_zoned(const Type *type) {
    return type->id == TYPE_TIMESTAMPTZ || type->id == TYPE_TIMESTAMPTZ_NS;
}
static inline bool type_has_nanos(const Type *type) {
    return type->id == TYPE_TIME_NS || type->id == TYPE_TIMESTAMP_NS || type->id == TYPE_TIMESTAMPTZ_NS;
}

/* The units of a time or timestamp type in a day. */
static inline int64_t type_ticks_per_day(const Type *type) {
    return type_has_nanos(type) ? NANOS_PER_DAY : MICROS_PER_DAY;
}

ALWAYS_INLINE bool date_is_finite(Int128 days) { return days > -DATE_INFINITY && days < DATE_INFINITY; }
ALWAYS_INLINE bool timestamp_is_finite(int64_t ticks) {
    return ticks > -TIMESTAMP_INFINITY && ticks < TIMESTAMP_INFINITY;
}

/* `divisor` is positive. */
ALWAYS_INLINE int64_t floor_divide(int64_t value, int64_t divisor) {
    int64_t flip = value >> 63;
    return (int64_t)((uint64_t)(value ^ flip) / (uint64_t)divisor) ^ flip;
}
ALWAYS_INLINE int64_t floor_modulo(int64_t value, int64_t divisor) {
    return (int64_t)((uint64_t)value - (uint64_t)floor_divide(value, divisor) * (uint64_t)divisor);
}

/* Nanoseconds to microseconds, or those to milliseconds. Halves go away from zero. */
ALWAYS_INLINE int64_t round_thousandths(int64_t ticks) { return ticks / 1000 + ticks % 1000 / 500; }

typedef struct Civil {
    int32_t year, month, day; /* month and day count from 1 */
} Civil;

/* Both conversions count years from March, which puts the leap day last, in cycles of 400 years that start so long
 * ago that every number is positive. */
#define CYCLE_DAYS 146097
#define CYCLES_BEFORE_YEAR_0 INT64_C(6000000)
#define DAYS_BEFORE_1970 (CYCLES_BEFORE_YEAR_0 * CYCLE_DAYS + 719468)

ALWAYS_INLINE Civil civil_from_days(int64_t days) {
    uint64_t quarter_days = 4 * (uint64_t)(days + DAYS_BEFORE_1970) + 3, century = quarter_days / CYCLE_DAYS;
    uint32_t of_century = (uint32_t)(quarter_days % CYCLE_DAYS) | 3, of_year = of_century % 1461 / 4;
    uint32_t month = (5 * of_year + 2) / 153, next_year = month >= 10;
    int64_t year = (int64_t)(century * 100 + of_century / 1461 + next_year) - CYCLES_BEFORE_YEAR_0 * 400;
    return (Civil){(int32_t)year, (int32_t)(month + 3 - 12 * next_year),
                   (int32_t)(of_year - (153 * month + 2) / 5 + 1)};
}

ALWAYS_INLINE int64_t civil_to_days(Civil date) {
    uint32_t early = date.month < 3, month = (uint32_t)date.month + 12 * early - 3;
    uint64_t year = (uint64_t)(date.year + CYCLES_BEFORE_YEAR_0 * 400 - early);
    uint64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
    return (int64_t)days + date.day - 1 - DAYS_BEFORE_1970;
}

ALWAYS_INLINE int64_t first_day_of_year(int32_t year) { return civil_to_days((Civil){year, 1, 1}); }

/* Months since the start of year 0. */
ALWAYS_INLINE int64_t civil_months(Civil date) { return (int64_t)date.year * 12 + date.month - 1; }
ALWAYS_INLINE Civil civil_from_months(int64_t months) {
    return (Civil){(int32_t)floor_divide(months, 12), (int32_t)floor_modulo(months, 12) + 1, 1};
}

/* 1 for Monday to 7 for Sunday. */
ALWAYS_INLINE int64_t iso_weekday(int64_t days) { return floor_modulo(days + 3, 7) + 1; }

typedef struct IsoWeek {
    int32_t year, week;
} IsoWeek;

IsoWeek iso_week(int64_t days);

/* The Monday of its first week. */
int64_t iso_year_start(int32_t year);

int32_t days_in_month(int32_t year, int32_t month);

extern const char *const month_names[12];  /* from January */
extern const char *const weekday_names[7]; /* from Monday */

/* Each of the rest is false when the result is out of range. Infinities stay as they are. */

bool date_make(int64_t year, int64_t month, int64_t day, int32_t *out);

/* From a finite day and any ticks after its start. */
bool timestamp_make(int64_t days, Int128 ticks, int64_t ticks_per_day, int64_t *out);

bool timestamp_from_date(int32_t days, int64_t ticks_per_day, int64_t *out);

/* Months first, keeping the day of the month where it exists; then days; then time. */
bool timestamp_add(int64_t ticks, int64_t ticks_per_day, Interval interval, int64_t *out);

bool interval_make(Int128 months, Int128 days, Int128 micros, Interval *out);
bool interval_negate(Interval interval, Interval *out);
