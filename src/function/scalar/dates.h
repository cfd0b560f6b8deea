/* function/scalar/dates.h: what the families of date functions share. */
#pragma once

#include "function/row.h"
#include "types/date_part.h"

/* For a function whose first argument names a part. Its overload's option is that part, or this when it varies. */
#define PART_VARIES (-1)

/* Sets the option. */
MUST_USE Status date_part_prepare(ScalarBinding *binding, Overload *chosen);

/* The part that the row asks for. */
MUST_USE Status row_part(const Row *row, DatePart *out);

/* The unit in which a field moves: days for the day of the week. The ISO year is left as it is, and so are the era
 * and the zone's fields, which have none. */
DatePart date_part_unit(DatePart part);

/* A date, time or timestamp, as a day and the time since its start. */
typedef struct DayTime {
    int64_t days, micros;
} DayTime;

ALWAYS_INLINE DayTime day_time_of(int64_t timestamp) {
    return (DayTime){floor_divide(timestamp, MICROS_PER_DAY), floor_modulo(timestamp, MICROS_PER_DAY)};
}

/* Of a DATE, TIME or microsecond timestamp. False if it is infinite. */
ALWAYS_INLINE bool row_day_time(const Row *row, uint32_t arg, DayTime *out) {
    TypeId id = row_type(row, arg)->id;
    *out = id == TYPE_DATE   ? (DayTime){row_date(row, arg), 0}
           : id == TYPE_TIME ? (DayTime){0, row_bigint(row, arg)}
                             : day_time_of(row_bigint(row, arg));
    return id == TYPE_DATE ? date_is_finite(out->days) : timestamp_is_finite(row_bigint(row, arg));
}

ALWAYS_INLINE Int128 day_time_micros(DayTime moment) { return (Int128)moment.days * MICROS_PER_DAY + moment.micros; }

#define DATED_TYPES (TYPE_BIT(TYPE_DATE) | MICRO_TIMESTAMP_TYPES)
