/* function/scalar/date_make.c: dates, times and intervals from numbers, and the present. */
#include <math.h>

#include "function/cast.h"
#include "function/scalar/date_parse.h"
#include "function/scalar/families.h"
#include "types/decimal.h"
#include "types/zone_names.h"

static Status take_date(const Row *row, int32_t *days) {
    return date_make(row_bigint(row, 0), row_bigint(row, 1), row_bigint(row, 2), days)
               ? STATUS_OK
               : row_fail(row, "date out of range");
}

/* From three arguments. A sixtieth second is allowed, and so is 24:00:00. */
static Status take_time(const Row *row, uint32_t first, int64_t *micros) {
    int64_t hour = row_bigint(row, first), minute = row_bigint(row, first + 1);
    double seconds = row_double(row, first + 2);
    *micros = MICROS_PER_DAY;
    if (hour == 24 && !minute && seconds == 0) return STATUS_OK;
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || !(seconds >= 0 && seconds < 61))
        return row_fail(row, "time out of range");
    *micros = hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + (int64_t)seconds * MICROS_PER_SECOND +
              llround((seconds - trunc(seconds)) * 1e6);
    return *micros <= MICROS_PER_DAY ? STATUS_OK : row_fail(row, "time out of range");
}

static Status make_date_row(const Row *row) {
    int32_t days;
    TRY(take_date(row, &days));
    return row_give_integer(row, days);
}

static Status make_time_row(const Row *row) {
    int64_t micros;
    TRY(take_time(row, 0, &micros));
    return row_give_integer(row, micros);
}

static Status give_timestamp(const Row *row, int64_t days, Int128 ticks) {
    int64_t timestamp;
    return timestamp_make(days, ticks, MICROS_PER_DAY, &timestamp) ? row_give_integer(row, timestamp)
                                                                   : row_overflow(row);
}

static Status make_timestamp_row(const Row *row) {
    int32_t days;
    int64_t micros;
    TRY(take_date(row, &days));
    TRY(take_time(row, 3, &micros));
    return give_timestamp(row, days, micros);
}

static Status make_zoned_row(const Row *row) {
    const Zone *zone = call_overload(row->call)->zone;
    if (row_has(row, 6)) TRY(zone_find(row_text(row, 6), row->call->error, &zone));
    TRY(make_timestamp_row(row));
    return row_give_integer(row, zone_to_instant(zone, ((const int64_t *)row->out->data)[row->index], MICROS_PER_DAY));
}

static Status from_days_row(const Row *row) {
    return date_is_finite(row_bigint(row, 0)) ? row_give_integer(row, row_bigint(row, 0)) : row_overflow(row);
}

/* The option is the result's ticks in the argument's unit. */
static Status from_ticks_row(const Row *row) {
    return give_timestamp(row, 0, (Int128)row_bigint(row, 0) * row_option(row));
}

static Status from_seconds_row(const Row *row) {
    Int128 micros;
    return integer_from_double(nearbyint(row_double(row, 0) * 1e6), &micros) ? give_timestamp(row, 0, micros)
                                                                             : row_overflow(row);
}

/* The option is the unit. */
static Status to_interval_row(const Row *row) {
    Interval length = date_part_length((DatePart)row_option(row)), interval;
    Int128 count = 0, micros;
    if (row_type(row, 0)->id == TYPE_BIGINT) {
        count = row_bigint(row, 0);
        micros = count * length.micros;
    } else if (!integer_from_double(nearbyint(row_double(row, 0) * (double)length.micros), &micros)) {
        return row_overflow(row);
    }
    if (!interval_make(count * length.months, count * length.days, micros, &interval)) return row_overflow(row);
    return row_give_interval(row, interval);
}

static Status normalize_row(const Row *row) {
    Interval interval = row_interval(row, 0);
    int64_t days = interval.days + floor_divide(interval.micros, MICROS_PER_DAY);
    if (!interval_make(interval.months + floor_divide(days, DAYS_PER_MONTH), floor_modulo(days, DAYS_PER_MONTH),
                       floor_modulo(interval.micros, MICROS_PER_DAY), &interval))
        return row_overflow(row);
    return row_give_interval(row, interval);
}

/* The cast of the argument does the work. */
static Status prepare_to_date(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    binding->args[0].type = binding->result;
    return STATUS_OK;
}

/* The data is the value. */
static Status present_kernel(const ScalarCall *call, Vector *out) {
    return vector_constant(call->arena, call_overload(call)->data, out->count, out);
}

static Status prepare_present(ScalarBinding *binding, Overload *chosen) {
    Value now = value_integer(type_of(TYPE_TIMESTAMPTZ), binding->now_micros), *present;
    TRY(ARENA_NEW(binding->arena, &present));
    chosen->data = present;
    return cast_value_in(binding->zone, binding->arena, binding->error, &now, binding->result, CAST_OR_FAIL, present);
}

#define PRESENT(type) OVERLOADS({{0}, (type), .kernel = present_kernel, .flags = SAFE, .prepare = prepare_present})
#define FROM_TICKS(type, scale)                                                                                        \
    { {TYPE_BIGINT}, (type), .row = from_ticks_row, .option = (scale), .flags = FUNCTION_KEEPS_ORDER }
#define TO_INTERVAL(type, unit) OVERLOADS({{(type)}, TYPE_INTERVAL, .row = to_interval_row, .option = (unit)})

static const ScalarFunction functions[] = {
    {"now", "current_timestamp get_current_timestamp transaction_timestamp", "now()",
     "When the statement began, as a TIMESTAMPTZ.", PRESENT(TYPE_TIMESTAMPTZ)},
    {"localtimestamp", "current_localtimestamp", "localtimestamp()", "The same as a TIMESTAMP.",
     PRESENT(TYPE_TIMESTAMP)},
    {"current_date", "today curdate", "current_date", "The same as a DATE.", PRESENT(TYPE_DATE)},
    {"current_localtime", "localtime curtime", "current_localtime()", "The same as a TIME.", PRESENT(TYPE_TIME)},
    {"to_date", "date", "to_date(moment or text), to_date(text, pattern)",
     "The same as a cast to DATE, or the date that the text spells.",
     OVERLOADS({{EACH},
                TYPE_DATE,
                .each = DATED_TYPES | TYPE_BIT(TYPE_VARCHAR),
                .kernel = identity_kernel,
                .flags = SAFE_AND_ORDERED,
                .prepare = prepare_to_date},
               {{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_DATE, READS(.dialect = DIALECT_FOREIGN)})},
    {"make_date", NULL, "make_date(year, month, day), make_date(days)",
     "A date from its fields, or from the days since 1970.",
     OVERLOADS({{TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT}, TYPE_DATE, .row = make_date_row},
               {{TYPE_BIGINT}, TYPE_DATE, .row = from_days_row, .flags = FUNCTION_KEEPS_ORDER})},
    {"make_time", NULL, "make_time(hour, minute, seconds)", "A time from its fields.",
     OVERLOADS({{TYPE_BIGINT, TYPE_BIGINT, TYPE_DOUBLE}, TYPE_TIME, .row = make_time_row})},
    {"make_timestamp", "timestamp_micros",
     "make_timestamp(year, month, day, hour, minute, seconds), make_timestamp(microseconds)",
     "A timestamp from its fields, or from the microseconds since 1970.",
     OVERLOADS({{TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_DOUBLE},
                TYPE_TIMESTAMP,
                .row = make_timestamp_row},
               FROM_TICKS(TYPE_TIMESTAMP, 1))},
    {"make_timestamptz", NULL,
     "make_timestamptz(year, month, day, hour, minute, seconds[, zone]), make_timestamptz(microseconds)",
     "The same as a TIMESTAMPTZ.",
     OVERLOADS({{TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_DOUBLE},
                TYPE_TIMESTAMPTZ,
                .row = make_zoned_row},
               {{TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_BIGINT, TYPE_DOUBLE, TYPE_VARCHAR},
                TYPE_TIMESTAMPTZ,
                .row = make_zoned_row},
               FROM_TICKS(TYPE_TIMESTAMPTZ, 1))},
    {"make_timestamp_ms", "timestamp_millis", "make_timestamp_ms(milliseconds)",
     "The timestamp that many milliseconds after 1970.", OVERLOADS(FROM_TICKS(TYPE_TIMESTAMP, 1000))},
    {"make_timestamp_ns", NULL, "make_timestamp_ns(nanoseconds)", "The TIMESTAMP_NS that many nanoseconds after 1970.",
     OVERLOADS(FROM_TICKS(TYPE_TIMESTAMP_NS, 1))},
    {"to_timestamp", "timestamp_seconds", "to_timestamp(seconds), to_timestamp(text, pattern)",
     "The TIMESTAMPTZ that many seconds after 1970, or the timestamp that the text spells.",
     OVERLOADS({{TYPE_DOUBLE}, TYPE_TIMESTAMPTZ, .row = from_seconds_row},
               {{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_TIMESTAMP, READS(.dialect = DIALECT_FOREIGN)})},
    {"normalized_interval", NULL, "normalized_interval(interval)",
     "The same length, with whole days and 30-day months carried.",
     OVERLOADS({{TYPE_INTERVAL}, TYPE_INTERVAL, .row = normalize_row})},
    {"to_millennia", NULL, "to_millennia(count)", "An interval of that many millennia.",
     TO_INTERVAL(TYPE_BIGINT, PART_MILLENNIUM)},
    {"to_centuries", NULL, "to_centuries(count)", "An interval of that many centuries.",
     TO_INTERVAL(TYPE_BIGINT, PART_CENTURY)},
    {"to_decades", NULL, "to_decades(count)", "An interval of that many decades.",
     TO_INTERVAL(TYPE_BIGINT, PART_DECADE)},
    {"to_years", NULL, "to_years(count)", "An interval of that many years, as `INTERVAL count YEAR` is.",
     TO_INTERVAL(TYPE_BIGINT, PART_YEAR)},
    {"to_quarters", NULL, "to_quarters(count)", "An interval of that many quarters.",
     TO_INTERVAL(TYPE_BIGINT, PART_QUARTER)},
    {"to_months", NULL, "to_months(count)", "An interval of that many months.", TO_INTERVAL(TYPE_BIGINT, PART_MONTH)},
    {"to_weeks", NULL, "to_weeks(count)", "An interval of that many weeks.", TO_INTERVAL(TYPE_BIGINT, PART_WEEK)},
    {"to_days", NULL, "to_days(count)", "An interval of that many days.", TO_INTERVAL(TYPE_BIGINT, PART_DAY)},
    {"to_hours", NULL, "to_hours(count)", "An interval of that many hours.", TO_INTERVAL(TYPE_BIGINT, PART_HOUR)},
    {"to_minutes", NULL, "to_minutes(count)", "An interval of that many minutes.",
     TO_INTERVAL(TYPE_BIGINT, PART_MINUTE)},
    {"to_seconds", NULL, "to_seconds(number)", "An interval of that many seconds.",
     TO_INTERVAL(TYPE_DOUBLE, PART_SECOND)},
    {"to_milliseconds", NULL, "to_milliseconds(number)", "An interval of that many milliseconds.",
     TO_INTERVAL(TYPE_DOUBLE, PART_MILLISECOND)},
    {"to_microseconds", NULL, "to_microseconds(count)", "An interval of that many microseconds.",
     TO_INTERVAL(TYPE_BIGINT, PART_MICROSECOND)},
};

const ScalarFamily date_make_functions = {"Making dates, times and intervals", functions, COUNT_OF(functions)};
