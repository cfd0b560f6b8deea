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

/* Replace each day by what the function gives for it, calling that as seldom as is easy. */
typedef int64_t DayFunction(DatePart part, int64_t days);
void map_days(DayFunction *function, DatePart part, int64_t *days, size_t count);

/* A date, time or timestamp, as a day and the time since its start. */
typedef struct DayTime {
    int64_t days, micros;
} DayTime;

ALWAYS_INLINE DayTime day_time_of(int64_t timestamp) {
    return (DayTime){floor_divide(timestamp, MICROS_PER_DAY), floor_modulo(timestamp, MICROS_PER_DAY)};
}

/* Date functions drop nanoseconds. A cast would round them, perhaps into the next day. */
ALWAYS_INLINE int64_t nanos_dropped(int64_t nanos) {
    return timestamp_is_finite(nanos) ? floor_divide(nanos, NANOS_PER_MICRO) : nanos;
}

/* Of a time or timestamp. */
ALWAYS_INLINE int64_t row_micros(const Row *row, uint32_t arg) {
    return type_has_nanos(row_type(row, arg)) ? nanos_dropped(row_bigint(row, arg)) : row_bigint(row, arg);
}

/* The zone on whose clock the argument is read. */
ALWAYS_INLINE const Zone *call_zone(const ScalarCall *call, uint32_t arg) {
    return zone_for_type(call_overload(call)->zone, call->args[arg].type);
}

/* The microseconds of every row of a flat timestamp, on the clock of `zone`. */
MUST_USE Status call_micros(const ScalarCall *call, uint32_t arg, const Zone *zone, const int64_t **out);

/* Of a date, time or timestamp, on the clock of `zone`. False if it is infinite. */
ALWAYS_INLINE bool row_day_time_in(const Zone *zone, const Row *row, uint32_t arg, DayTime *out) {
    if (row_type(row, arg)->id == TYPE_DATE) {
        *out = (DayTime){row_date(row, arg), 0};
        return date_is_finite(out->days);
    }
    int64_t micros = row_micros(row, arg);
    if (zone) micros = zone_to_clock(zone, micros, MICROS_PER_DAY);
    *out = type_is_time(row_type(row, arg)) ? (DayTime){0, micros} : day_time_of(micros);
    return timestamp_is_finite(micros);
}

/* The same as the user sees it: a TIMESTAMPTZ in the connection's zone. */
ALWAYS_INLINE bool row_day_time(const Row *row, uint32_t arg, DayTime *out) {
    return row_day_time_in(call_zone(row->call, arg), row, arg, out);
}

/* FUNCTION_KEEPS_ORDER if a later value of the argument is never on an earlier date, or with `by_time`, never at an
 * earlier time on the clock. */
uint32_t clock_order_flag(const ScalarBinding *binding, uint32_t arg, bool by_time);

/* The zone that argument `arg` names, if that is a constant. */
MUST_USE Status zone_prepare(ScalarBinding *binding, uint32_t arg, bool *is_constant, const Zone **out);

/* The start of the unit that holds an instant, in microseconds. */
int64_t truncate_in_zone(const Zone *zone, DatePart unit, int64_t micros);

ALWAYS_INLINE Int128 day_time_micros(DayTime moment) { return (Int128)moment.days * MICROS_PER_DAY + moment.micros; }

#define DATED_TYPES (TYPE_BIT(TYPE_DATE) | TIMESTAMP_TYPES)
#define TIME_TYPES TYPE_SPAN(TYPE_TIME, TYPE_TIME_NS)
