/* types/date_part.h: the names of the units and fields of dates, times and intervals. */
#pragma once

#include "types/calendar.h"

typedef enum DatePart {
    /* Units, from the longest: */
    PART_MILLENNIUM,
    PART_CENTURY,
    PART_DECADE,
    PART_YEAR,
    PART_QUARTER,
    PART_MONTH,
    PART_WEEK,
    PART_DAY,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_MILLISECOND,
    PART_MICROSECOND,
    /* Fields only: */
    PART_DAY_OF_WEEK, /* 0 for Sunday */
    PART_ISO_DAY_OF_WEEK,
    PART_DAY_OF_YEAR,
    PART_ISO_YEAR,
    PART_YEAR_WEEK,
    PART_ERA,
    PART_TIMEZONE,
    PART_TIMEZONE_HOUR,
    PART_TIMEZONE_MINUTE,
    PART_EPOCH,
    PART_JULIAN,
} DatePart;

bool date_part_find(Str name, DatePart *out);
void date_part_suggest(Suggestion *suggestion);
Str date_part_name(DatePart part);

static inline bool date_part_is_unit(DatePart part) { return part <= PART_MICROSECOND; }

/* The length of a unit: one of the three fields is set. */
ALWAYS_INLINE Interval date_part_length(DatePart unit) {
    switch (unit) {
    case PART_MILLENNIUM: return (Interval){.months = 12000};
    case PART_CENTURY: return (Interval){.months = 1200};
    case PART_DECADE: return (Interval){.months = 120};
    case PART_YEAR: return (Interval){.months = 12};
    case PART_QUARTER: return (Interval){.months = 3};
    case PART_MONTH: return (Interval){.months = 1};
    case PART_WEEK: return (Interval){.days = 7};
    case PART_DAY: return (Interval){.days = 1};
    case PART_HOUR: return (Interval){.micros = MICROS_PER_HOUR};
    case PART_MINUTE: return (Interval){.micros = MICROS_PER_MINUTE};
    case PART_SECOND: return (Interval){.micros = MICROS_PER_SECOND};
    case PART_MILLISECOND: return (Interval){.micros = MICROS_PER_MILLI};
    default: return (Interval){.micros = 1};
    }
}
