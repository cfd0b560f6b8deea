/* function/scalar/date_part.c: the fields of dates, times, timestamps and intervals. Infinity has none: they are NULL.
 */
#include "function/scalar/date_parse.h"
#include "function/scalar/families.h"
#include "types/decimal.h"

#define JULIAN_DAY_OF_1970 2440588

/* Centuries and millennia count from 1 in both directions. */
ALWAYS_INLINE int64_t period_of(int64_t year, int64_t years) {
    return year > 0 ? (year - 1) / years + 1 : year / years - 1;
}

static int64_t year_week(int64_t days) {
    IsoWeek week = iso_week(days);
    return (int64_t)week.year * 100 + (week.year > 0 ? week.week : -week.week);
}

static bool is_of_zone(DatePart part) { return part >= PART_TIMEZONE && part <= PART_TIMEZONE_MINUTE; }

static int64_t offset_field(DatePart part, int32_t seconds) {
    return part == PART_TIMEZONE ? seconds : part == PART_TIMEZONE_HOUR ? seconds / 3600 : seconds / 60 % 60;
}

/* Any part but those of the zone, and the two that have fractions. */
ALWAYS_INLINE int64_t field_of(DatePart part, DayTime moment) {
    Civil date = civil_from_days(moment.days);
    switch (part) {
    case PART_MILLENNIUM: return period_of(date.year, 1000);
    case PART_CENTURY: return period_of(date.year, 100);
    case PART_DECADE: return date.year / 10;
    case PART_YEAR: return date.year;
    case PART_QUARTER: return (date.month + 2) / 3;
    case PART_MONTH: return date.month;
    case PART_WEEK: return iso_week(moment.days).week;
    case PART_DAY: return date.day;
    case PART_HOUR: return moment.micros / MICROS_PER_HOUR;
    case PART_MINUTE: return moment.micros % MICROS_PER_HOUR / MICROS_PER_MINUTE;
    case PART_SECOND: return moment.micros % MICROS_PER_MINUTE / MICROS_PER_SECOND;
    case PART_MILLISECOND: return moment.micros % MICROS_PER_MINUTE / MICROS_PER_MILLI;
    case PART_MICROSECOND: return moment.micros % MICROS_PER_MINUTE;
    case PART_DAY_OF_WEEK: return iso_weekday(moment.days + 1) - 1;
    case PART_ISO_DAY_OF_WEEK: return iso_weekday(moment.days);
    case PART_DAY_OF_YEAR: return moment.days - first_day_of_year(date.year) + 1;
    case PART_ISO_YEAR: return iso_week(moment.days).year;
    case PART_YEAR_WEEK: return year_week(moment.days);
    case PART_ERA: return date.year > 0;
    default: UNREACHABLE();
    }
}

static int64_t interval_field(DatePart part, Interval interval) {
    switch (part) {
    case PART_QUARTER: return interval.months % 12 / 3 + 1;
    case PART_MONTH: return interval.months % 12;
    case PART_DAY: return interval.days;
    default:
        if (part <= PART_YEAR) return interval.months / date_part_length(part).months;
        return field_of(part, (DayTime){0, interval.micros});
    }
}

/* Here a year has 365.25 days. */
static double interval_seconds(Interval interval) {
    int64_t years = interval.months / 12,
            days = years * 365 + (int64_t)(interval.months % 12) * DAYS_PER_MONTH + interval.days;
    int64_t seconds = days * SECONDS_PER_DAY + years * (SECONDS_PER_DAY / 4);
    return (double)seconds + (double)interval.micros / MICROS_PER_SECOND;
}

static bool has_part(const Type *type, DatePart part) {
    if (type->id == TYPE_INTERVAL) return (date_part_is_unit(part) && part != PART_WEEK) || part == PART_EPOCH;
    if (type_is_time(type))
        return (date_part_is_unit(part) && part >= PART_HOUR) || part == PART_EPOCH || is_of_zone(part);
    return true;
}

static Status check_part(Arena *arena, Error *error, const Type *type, DatePart part) {
    if (has_part(type, part)) return STATUS_OK;
    return error_set(error, STATUS_VALUE, "%s has no part named '%s'", type_name(arena, type),
                     date_part_name(part).ptr);
}

static Status give_field(const Row *row, int64_t field) {
    return row->out->type->id == TYPE_DOUBLE ? row_give_real(row, (double)field) : row_give_integer(row, field);
}

static Status part_row(const Row *row) {
    uint32_t arg = row->call->arg_count - 1;
    DatePart part;
    TRY(row_part(row, &part));
    TRY(check_part(row->call->arena, row->call->error, row_type(row, arg), part));
    if (row_type(row, arg)->id == TYPE_INTERVAL) {
        Interval interval = row_interval(row, arg);
        return part == PART_EPOCH ? row_give_real(row, interval_seconds(interval))
                                  : give_field(row, interval_field(part, interval));
    }
    DayTime moment;
    if (!row_day_time(row, arg, &moment)) return row_give_null(row);
    if (is_of_zone(part)) {
        const Zone *zone = call_zone(row->call, arg);
        return give_field(row, zone ? offset_field(part, zone_offset(zone, row_micros(row, arg), MICROS_PER_DAY)) : 0);
    }
    if (part == PART_JULIAN)
        return row_give_real(row, (double)(moment.days + JULIAN_DAY_OF_1970) + (double)moment.micros / MICROS_PER_DAY);
    if (part != PART_EPOCH) return give_field(row, field_of(part, moment));
    if (row_type(row, arg)->id == TYPE_DATE) return give_field(row, moment.days * SECONDS_PER_DAY);
    return row_give_real(row, (double)row_micros(row, arg) / MICROS_PER_SECOND);
}

static int64_t field_of_day(DatePart part, int64_t days) { return field_of(part, (DayTime){days, 0}); }

/* With a constant `part`, the rest of field_of folds away. */
ALWAYS_INLINE void clock_loop(DatePart part, const int64_t *micros, size_t count, int64_t *restrict out) {
    for (size_t i = 0; i < count; i++) out[i] = field_of(part, day_time_of(micros[i]));
}

static void timestamp_fields(DatePart part, const int64_t *micros, size_t count, int64_t *restrict out) {
    if (part < PART_HOUR || part > PART_MICROSECOND) {
        for (size_t i = 0; i < count; i++) out[i] = floor_divide(micros[i], MICROS_PER_DAY);
        map_days(field_of_day, part, out, count);
        return;
    }
    switch (part) {
    case PART_HOUR: clock_loop(PART_HOUR, micros, count, out); break;
    case PART_MINUTE: clock_loop(PART_MINUTE, micros, count, out); break;
    case PART_SECOND: clock_loop(PART_SECOND, micros, count, out); break;
    case PART_MILLISECOND: clock_loop(PART_MILLISECOND, micros, count, out); break;
    default: clock_loop(PART_MICROSECOND, micros, count, out); break;
    }
}

static bool all_finite(const int64_t *ticks, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++) finite &= timestamp_is_finite(ticks[i]);
    return finite;
}

/* A batch that holds an infinity goes row by row. */
static Status field_kernel(const ScalarCall *call, Vector *out) {
    DatePart part = (DatePart)call_overload(call)->option;
    const Vector *in = &call->args[call->arg_count - 1];
    int64_t *fields = out->data;
    size_t count = out->count;
    if (in->type->id == TYPE_DATE) {
        bool finite = true;
        for (size_t i = 0; i < count; i++) {
            fields[i] = ((const int32_t *)in->data)[i];
            finite &= date_is_finite(fields[i]);
        }
        map_days(field_of_day, part, fields, count);
        return finite ? STATUS_OK : row_kernel(call, out);
    }
    const int64_t *micros;
    TRY(call_micros(call, call->arg_count - 1, call_zone(call, call->arg_count - 1), &micros));
    if (!all_finite(micros, count)) return row_kernel(call, out);
    timestamp_fields(part, micros, count, fields);
    return STATUS_OK;
}

static Status prepare_part(ScalarBinding *binding, Overload *chosen) {
    if (binding->arg_count > 1) TRY(date_part_prepare(binding, chosen));
    const Type *type = binding->args[binding->arg_count - 1].type;
    DatePart part = (DatePart)chosen->option;
    bool has_fraction = chosen->option == PART_VARIES || part == PART_EPOCH || part == PART_JULIAN;
    if (has_fraction) binding->result = type_of(TYPE_DOUBLE);
    if (chosen->option == PART_VARIES) return STATUS_OK;
    bool is_dated = TYPE_BIT(type->id) & DATED_TYPES;
    bool grows = part <= PART_YEAR || part == PART_ISO_YEAR || has_fraction;
    chosen->flags = SAFE;
    if (is_dated && grows)
        chosen->flags |=
            part == PART_EPOCH ? FUNCTION_KEEPS_ORDER : clock_order_flag(binding, binding->arg_count - 1, has_fraction);
    if (is_dated && !has_fraction && !is_of_zone(part)) chosen->kernel = field_kernel;
    return check_part(binding->arena, binding->error, type, part);
}

/* The option is the nanoseconds in the unit. A microsecond timestamp rounds to it, and the rest drop what is over. */
static Status since_epoch_row(const Row *row) {
    const Type *type = row_type(row, 0);
    if (type->id == TYPE_INTERVAL) {
        Int128 nanos = interval_micros(row_interval(row, 0)) * NANOS_PER_MICRO;
        return row_give_checked(row, integer_divide(nanos, row_option(row), ROUND_TO_ZERO));
    }
    DayTime moment;
    if (!row_day_time_in(NULL, row, 0, &moment)) return row_give_null(row);
    Int128 nanos = type_has_nanos(type) ? row_bigint(row, 0) : day_time_micros(moment) * NANOS_PER_MICRO;
    Rounding rounding = TYPE_BIT(type->id) & MICRO_TIMESTAMP_TYPES ? ROUND_HALF_AWAY : ROUND_DOWN;
    return row_give_checked(row, integer_divide(nanos, row_option(row), rounding));
}

static Status since_epoch_kernel(const ScalarCall *call, Vector *out) {
    const Vector *in = &call->args[0];
    int64_t unit = call_overload(call)->option / NANOS_PER_MICRO;
    const int64_t *micros = in->data;
    if (!(TYPE_BIT(in->type->id) & MICRO_TIMESTAMP_TYPES) || !unit || !all_finite(micros, out->count))
        return for_each_row(call, since_epoch_row, out);
    int64_t *results = out->data;
    for (size_t i = 0, count = out->count; i < count; i++)
        results[i] = unit == 1 ? micros[i] : round_thousandths(micros[i]);
    return STATUS_OK;
}

/* A moment with no zone is on the connection's clock. */
static Status whole_seconds_row(const Row *row) {
    DayTime moment;
    if (!row_day_time_in(NULL, row, 0, &moment)) return row_give_null(row);
    const Zone *zone = type_is_zoned(row_type(row, 0)) ? NULL : call_overload(row->call)->zone;
    int64_t micros;
    if (zone && timestamp_make(moment.days, moment.micros, MICROS_PER_DAY, &micros))
        moment = day_time_of(zone_to_instant(zone, micros, MICROS_PER_DAY));
    return row_give_integer(row, moment.days * SECONDS_PER_DAY + moment.micros / MICROS_PER_SECOND);
}

static Status prepare_whole_seconds(ScalarBinding *binding, Overload *chosen) {
    chosen->flags = type_is_zoned(binding->args[0].type) || !binding->zone ? SAFE_AND_ORDERED : SAFE;
    return STATUS_OK;
}

/* The data is the number. */
static Status present_seconds_row(const Row *row) {
    return row_give_integer(row, *(const int64_t *)call_overload(row->call)->data);
}

static Status prepare_present_seconds(ScalarBinding *binding, Overload *chosen) {
    int64_t *seconds;
    TRY(ARENA_COPY(binding->arena, &(int64_t){binding->now_micros / MICROS_PER_SECOND}, 1, &seconds));
    chosen->data = seconds;
    return STATUS_OK;
}

/* The option is the milliseconds in the unit. */
static Status to_epoch_row(const Row *row) { return row_give_integer(row, row_bigint(row, 0) / row_option(row)); }
static Status from_epoch_row(const Row *row) {
    return row_give_checked(row, (Int128)row_bigint(row, 0) * row_option(row));
}

static Status from_millis_row(const Row *row) {
    int64_t micros;
    if (__builtin_mul_overflow(row_bigint(row, 0), MICROS_PER_MILLI, &micros)) return row_overflow(row);
    return row_give_integer(row, micros);
}

static Status nanosecond_row(const Row *row) {
    int64_t ticks = row_bigint(row, 0), scale = type_has_nanos(row_type(row, 0)) ? 1 : NANOS_PER_MICRO;
    if (!timestamp_is_finite(ticks)) return row_give_null(row);
    ticks = zone_to_clock(call_zone(row->call, 0), ticks, type_ticks_per_day(row_type(row, 0)));
    return row_give_integer(row, (Int128)floor_modulo(ticks, 60 * NANOS_PER_SECOND / scale) * scale);
}

/* The option is the part that is named. */
static Status name_row(const Row *row) {
    DayTime moment;
    if (!row_day_time(row, 0, &moment)) return row_give_null(row);
    const char *const *names = row_option(row) == PART_MONTH ? month_names : weekday_names;
    return row_give_text(row, str_from_c(names[field_of((DatePart)row_option(row), moment) - 1]));
}

static Status days_in_month_row(const Row *row) {
    DayTime moment;
    if (!row_day_time(row, 0, &moment)) return row_give_null(row);
    Civil date = civil_from_days(moment.days);
    return row_give_integer(row, days_in_month(date.year, date.month));
}

static Status last_day_row(const Row *row) {
    DayTime moment;
    if (!row_day_time(row, 0, &moment)) return row_give_null(row);
    Civil date = civil_from_days(moment.days);
    int64_t last = moment.days - date.day + days_in_month(date.year, date.month);
    return date_is_finite(last) ? row_give_integer(row, last) : row_overflow(row);
}

static Status prepare_last_day(ScalarBinding *binding, Overload *chosen) {
    chosen->flags = clock_order_flag(binding, 0, false);
    return STATUS_OK;
}

#define TEMPORAL_TYPES (DATED_TYPES | TIME_TYPES | TYPE_BIT(TYPE_INTERVAL))
#define PART(part)                                                                                                     \
    OVERLOADS({{EACH}, TYPE_BIGINT, .each = TEMPORAL_TYPES, .row = part_row, .option = (part), .prepare = prepare_part})
#define SINCE_EPOCH(types, unit_nanos)                                                                                 \
    {                                                                                                                  \
        {EACH}, TYPE_BIGINT, .each = (types), .kernel = since_epoch_kernel, .option = (unit_nanos),                    \
                             .flags = FUNCTION_KEEPS_ORDER                                                             \
    }
#define TO_EPOCH(millis)                                                                                               \
    OVERLOADS({{TYPE_BIGINT}, TYPE_BIGINT, .row = to_epoch_row, .option = (millis), .flags = SAFE_AND_ORDERED})
#define FROM_EPOCH(millis)                                                                                             \
    OVERLOADS({{TYPE_BIGINT}, TYPE_BIGINT, .row = from_epoch_row, .option = (millis), .flags = FUNCTION_KEEPS_ORDER})
#define NAME(part)                                                                                                     \
    OVERLOADS({{EACH}, TYPE_VARCHAR, .each = DATED_TYPES, .row = name_row, .option = (part), .flags = SAFE})

static const ScalarFunction functions[] = {
    {"date_part", NULL, "date_part('part', moment)",
     "A field of a date, time, timestamp or interval, as `extract(part FROM moment)` gives it. The parts are named as "
     "the functions below are, with `dow` and `doy` too.",
     OVERLOADS({{TYPE_VARCHAR, EACH}, TYPE_BIGINT, .each = TEMPORAL_TYPES, .row = part_row, .prepare = prepare_part})},
    {"millennium", NULL, "millennium(moment)", "The millennium: 3 from the year 2001.", PART(PART_MILLENNIUM)},
    {"century", NULL, "century(moment)", "The century: 21 from the year 2001.", PART(PART_CENTURY)},
    {"decade", NULL, "decade(moment)", "The year divided by 10.", PART(PART_DECADE)},
    {"year", NULL, "year(moment)", "The year; 0 is 1 BC.", PART(PART_YEAR)},
    {"quarter", NULL, "quarter(moment)", "The quarter, 1 to 4.", PART(PART_QUARTER)},
    {"month", "month_of_year", "month(moment)", "The month, 1 to 12.", PART(PART_MONTH)},
    {"week", "weekofyear", "week(moment)", "The ISO week, 1 to 53.", PART(PART_WEEK)},
    {"day", "dayofmonth", "day(moment)", "The day of the month.", PART(PART_DAY)},
    {"hour", NULL, "hour(moment)", "The hour.", PART(PART_HOUR)},
    {"minute", NULL, "minute(moment)", "The minute.", PART(PART_MINUTE)},
    {"second", NULL, "second(moment)", "The whole seconds.", PART(PART_SECOND)},
    {"millisecond", NULL, "millisecond(moment)", "The milliseconds since the start of the minute.",
     PART(PART_MILLISECOND)},
    {"microsecond", NULL, "microsecond(moment)", "The microseconds since the start of the minute.",
     PART(PART_MICROSECOND)},
    {"dayofweek", "weekday", "dayofweek(moment)", "0 for Sunday to 6 for Saturday.", PART(PART_DAY_OF_WEEK)},
    {"isodow", NULL, "isodow(moment)", "1 for Monday to 7 for Sunday.", PART(PART_ISO_DAY_OF_WEEK)},
    {"dayofyear", "doy", "dayofyear(moment)", "The day of the year, from 1.", PART(PART_DAY_OF_YEAR)},
    {"isoyear", "year_of_week yow", "isoyear(moment)", "The year of the ISO week.", PART(PART_ISO_YEAR)},
    {"yearweek", NULL, "yearweek(moment)", "The ISO year and week, as in 202601.", PART(PART_YEAR_WEEK)},
    {"era", NULL, "era(moment)", "1 for AD and 0 for BC.", PART(PART_ERA)},
    {"timezone_hour", NULL, "timezone_hour(moment)", "The whole hours of its offset from UTC.",
     PART(PART_TIMEZONE_HOUR)},
    {"timezone_minute", NULL, "timezone_minute(moment)", "The remaining minutes of that offset.",
     PART(PART_TIMEZONE_MINUTE)},
    {"julian", NULL, "julian(moment)", "The Julian day, with its fraction.", PART(PART_JULIAN)},
    {"epoch", NULL, "epoch(moment)", "The seconds since 1970, with their fraction.", PART(PART_EPOCH)},
    {"nanosecond", NULL, "nanosecond(moment)", "The nanoseconds since the start of the minute.",
     OVERLOADS({{EACH}, TYPE_BIGINT, .each = TIMESTAMP_TYPES | TIME_TYPES, .row = nanosecond_row, .flags = SAFE})},
    {"unix_timestamp", "unix_seconds to_unix_timestamp", "unix_timestamp([moment]), unix_timestamp(text, pattern)",
     "The whole seconds since 1970. A moment with no zone is in the connection's.",
     OVERLOADS({{EACH}, TYPE_BIGINT, .each = DATED_TYPES, .row = whole_seconds_row, .prepare = prepare_whole_seconds},
               {{0}, TYPE_BIGINT, .row = present_seconds_row, .flags = SAFE, .prepare = prepare_present_seconds},
               {{TYPE_VARCHAR, TYPE_VARCHAR},
                TYPE_BIGINT,
                READS(.dialect = DIALECT_FOREIGN, .unit_micros = MICROS_PER_SECOND)})},
    {"to_epoch_seconds", NULL, "toEpochSeconds(milliseconds)", "The whole seconds in them.", TO_EPOCH(1000)},
    {"from_epoch_seconds", NULL, "fromEpochSeconds(seconds)", "The milliseconds in them.", FROM_EPOCH(1000)},
    {"to_epoch_minutes", NULL, "toEpochMinutes(milliseconds)", "The whole minutes in them.", TO_EPOCH(60000)},
    {"from_epoch_minutes", NULL, "fromEpochMinutes(minutes)", "The milliseconds in them.", FROM_EPOCH(60000)},
    {"to_epoch_hours", NULL, "toEpochHours(milliseconds)", "The whole hours in them.", TO_EPOCH(3600000)},
    {"from_epoch_hours", NULL, "fromEpochHours(hours)", "The milliseconds in them.", FROM_EPOCH(3600000)},
    {"to_epoch_days", NULL, "toEpochDays(milliseconds)", "The whole days in them.", TO_EPOCH(86400000)},
    {"from_epoch_days", NULL, "fromEpochDays(days)", "The milliseconds in them.", FROM_EPOCH(86400000)},
    {"epoch_ms", "unix_millis", "epoch_ms(moment or integer)",
     "The milliseconds since 1970, or the timestamp that many after it.",
     OVERLOADS(SINCE_EPOCH(TEMPORAL_TYPES, 1000000),
               {{TYPE_BIGINT}, TYPE_TIMESTAMP, .row = from_millis_row, .flags = FUNCTION_KEEPS_ORDER})},
    {"epoch_us", "unix_micros", "epoch_us(moment)", "The microseconds since 1970.",
     OVERLOADS(SINCE_EPOCH(TEMPORAL_TYPES, 1000))},
    {"epoch_ns", NULL, "epoch_ns(moment)", "The nanoseconds since 1970.", OVERLOADS(SINCE_EPOCH(TEMPORAL_TYPES, 1))},
    {"dayname", NULL, "dayname(moment)", "The English name of the weekday.", NAME(PART_ISO_DAY_OF_WEEK)},
    {"monthname", NULL, "monthname(moment)", "The English name of the month.", NAME(PART_MONTH)},
    {"days_in_month", NULL, "days_in_month(moment)", "The length of its month.",
     OVERLOADS({{EACH}, TYPE_BIGINT, .each = DATED_TYPES, .row = days_in_month_row, .flags = SAFE})},
    {"last_day", NULL, "last_day(moment)", "The date on which its month ends.",
     OVERLOADS({{EACH}, TYPE_DATE, .each = DATED_TYPES, .row = last_day_row, .prepare = prepare_last_day})},
};

const ScalarFamily date_part_functions = {"Parts of dates and times", functions, COUNT_OF(functions)};
