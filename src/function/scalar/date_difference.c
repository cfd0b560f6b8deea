/* function/scalar/date_difference.c: moving dates and times, and measuring between them. */
#include <math.h>

#include "function/scalar/dates.h"
#include "function/scalar/families.h"
#include "function/scalar/time_arithmetic.h"
#include "types/decimal.h"

static Status row_unit(const Row *row, DatePart *out) {
    TRY(row_part(row, out));
    if (!date_part_is_unit(*out)) *out = date_part_unit(*out);
    bool fits = row_type(row, 2)->id != TYPE_TIME || (*out >= PART_HOUR && *out != PART_ISO_YEAR);
    return fits && (date_part_is_unit(*out) || *out == PART_ISO_YEAR) ? STATUS_OK : row_fail(row, "invalid unit");
}

/* The number of the unit that holds the moment, on a scale where neighbours differ by one. Not for weeks. */
ALWAYS_INLINE Int128 unit_number(DatePart unit, DayTime moment) {
    if (unit == PART_ISO_YEAR) return iso_week(moment.days).year;
    if (unit == PART_DAY) return moment.days;
    Interval length = date_part_length(unit);
    if (length.micros) return integer_divide(day_time_micros(moment), length.micros, ROUND_DOWN);
    Civil date = civil_from_days(moment.days);
    return unit <= PART_YEAR ? date.year / (length.months / 12) : floor_divide(civil_months(date), length.months);
}

static Status boundaries_row(const Row *row) {
    DatePart unit;
    DayTime start, end;
    TRY(row_unit(row, &unit));
    if (!row_day_time(row, 1, &start) || !row_day_time(row, 2, &end)) return row_give_null(row);
    if (unit == PART_WEEK) return row_give_integer(row, (end.days - start.days) / 7);
    const Zone *zone = call_zone(row->call, 1);
    if (zone && unit >= PART_HOUR && unit != PART_ISO_YEAR) {
        Int128 micros =
            (Int128)truncate_in_zone(zone, unit, row_micros(row, 2)) - truncate_in_zone(zone, unit, row_micros(row, 1));
        return row_give_checked(row, integer_divide(micros, date_part_length(unit).micros, ROUND_TO_ZERO));
    }
    return row_give_checked(row, unit_number(unit, end) - unit_number(unit, start));
}

static Status days_between_row(const Row *row) {
    DayTime start, end;
    if (!row_day_time(row, 0, &end) || !row_day_time(row, 1, &start)) return row_give_null(row);
    return row_give_integer(row, end.days - start.days);
}

/* From the 31st, a month is complete on the last day of a shorter one. `start` is not after `end`. */
static int64_t whole_months(DayTime start, DayTime end) {
    Civil from = civil_from_days(start.days), to = civil_from_days(end.days);
    int32_t last = days_in_month(to.year, to.month), day = MIN(from.day, last);
    return civil_months(to) - civil_months(from) - (to.day < day || (to.day == day && end.micros < start.micros));
}

static Status whole_units_row(const Row *row) {
    DatePart unit;
    DayTime start, end;
    TRY(row_unit(row, &unit));
    if (!row_day_time(row, 1, &start) || !row_day_time(row, 2, &end)) return row_give_null(row);
    Interval length = date_part_length(unit == PART_ISO_YEAR ? PART_YEAR : unit);
    Int128 micros = day_time_micros(end) - day_time_micros(start);
    const Zone *zone = call_zone(row->call, 1);
    if (zone && length.days) {
        Interval between;
        if (!zone_subtract(zone, row_micros(row, 2), row_micros(row, 1), &between)) return row_overflow(row);
        return row_give_integer(row, between.days / length.days);
    }
    if (zone && length.micros) micros = (Int128)row_micros(row, 2) - row_micros(row, 1);
    if (!length.months) return row_give_checked(row, integer_divide(micros, interval_micros(length), ROUND_TO_ZERO));
    return row_give_integer(row, (micros < 0 ? -whole_months(end, start) : whole_months(start, end)) / length.months);
}

/* Field by field, borrowing days from the earlier moment's month. */
static Status give_age(const Row *row, DayTime first, DayTime second) {
    bool backwards = day_time_micros(first) < day_time_micros(second);
    DayTime start = backwards ? first : second, end = backwards ? second : first;
    Civil from = civil_from_days(start.days), to = civil_from_days(end.days);
    Interval age = {(int32_t)(civil_months(to) - civil_months(from)), to.day - from.day, end.micros - start.micros};
    if (age.micros < 0) age = (Interval){age.months, age.days - 1, age.micros + MICROS_PER_DAY};
    if (age.days < 0) age = (Interval){age.months - 1, age.days + days_in_month(from.year, from.month), age.micros};
    return row_give_interval(row, backwards ? (Interval){-age.months, -age.days, -age.micros} : age);
}

static Status age_row(const Row *row) {
    DayTime end, start;
    return row_day_time(row, 0, &end) && row_day_time(row, 1, &start) ? give_age(row, end, start) : row_give_null(row);
}

/* The option is today's date. */
static Status age_today_row(const Row *row) {
    DayTime start;
    return row_day_time(row, 0, &start) ? give_age(row, (DayTime){row_option(row), 0}, start) : row_give_null(row);
}

static Status prepare_age_today(ScalarBinding *binding, Overload *chosen) {
    chosen->option = (int)day_time_of(zone_to_clock(binding->zone, binding->now_micros, MICROS_PER_DAY)).days;
    return STATUS_OK;
}

/* Spark's: months of 31 days, to eight places, and whole between the same day or the last days of two months. */
static Status months_between_row(const Row *row) {
    DayTime end, start;
    if (!row_day_time(row, 0, &end) || !row_day_time(row, 1, &start)) return row_give_null(row);
    Civil to = civil_from_days(end.days), from = civil_from_days(start.days);
    double months = (double)(civil_months(to) - civil_months(from));
    if (to.day == from.day ||
        (to.day == days_in_month(to.year, to.month) && from.day == days_in_month(from.year, from.month)))
        return row_give_real(row, months);
    int64_t seconds = (int64_t)(to.day - from.day) * SECONDS_PER_DAY + end.micros / MICROS_PER_SECOND -
                      start.micros / MICROS_PER_SECOND;
    return row_give_real(row, round((months + (double)seconds / (31.0 * SECONDS_PER_DAY)) * 1e8) / 1e8);
}

static Status next_day_row(const Row *row) {
    Str name = row_text(row, 1);
    for (int64_t day = 1; day <= 7; day++) {
        Str full = str_from_c(weekday_names[day - 1]);
        if (name.len < 2 || !str_equal_nocase(name, (Str){full.ptr, MIN(name.len, full.len)})) continue;
        int64_t days = row_date(row, 0);
        if (!date_is_finite(days)) return row_give_integer(row, days);
        days += floor_modulo(day - iso_weekday(days) - 1, 7) + 1;
        return date_is_finite(days) ? row_give_integer(row, days) : row_overflow(row);
    }
    return row_fail(row, "unknown day of the week");
}

static bool add_units(const Zone *zone, int64_t micros, DatePart unit, Int128 count, int64_t *out) {
    Interval length = date_part_length(unit == PART_ISO_YEAR ? PART_YEAR : unit), amount;
    return interval_make(count * length.months, count * length.days, count * length.micros, &amount) &&
           zone_add(zone, micros, MICROS_PER_DAY, amount, out);
}

static Status add_units_row(const Row *row) {
    DatePart unit;
    int64_t micros;
    TRY(row_unit(row, &unit));
    return add_units(call_zone(row->call, 2), row_bigint(row, 2), unit, row_bigint(row, 1), &micros)
               ? row_give_integer(row, micros)
               : row_overflow(row);
}

static Status add_months_row(const Row *row) {
    bool is_date = row_type(row, 0)->id == TYPE_DATE;
    DayTime moment;
    if (!row_day_time_in(NULL, row, 0, &moment)) return row_give_integer(row, row_integer(row, 0));
    int64_t micros;
    if (!timestamp_make(moment.days, moment.micros, MICROS_PER_DAY, &micros) ||
        !add_units(call_zone(row->call, 0), micros, PART_MONTH, row_bigint(row, 1), &micros))
        return row_overflow(row);
    return row_give_integer(row, is_date ? micros / MICROS_PER_DAY : micros);
}

#define SHIFTS(operation)                                                                                              \
    {{TYPE_DATE, TYPE_BIGINT}, TYPE_DATE, .row = date_shift_row, .option = (operation), .prepare = shift_prepare},     \
        {{EACH, TYPE_INTERVAL},   EACH,                                                                                \
         .each = TIMESTAMP_TYPES, .kernel = timestamp_shift_kernel,                                                    \
         .option = (operation),   .prepare = shift_prepare},                                                           \
    {                                                                                                                  \
        {TYPE_TIME, TYPE_INTERVAL}, TYPE_TIME, .row = time_shift_row, .option = (operation)                            \
    }

#define MEASURE(function)                                                                                              \
    {                                                                                                                  \
        {TYPE_VARCHAR, EACH, EACH}, TYPE_BIGINT, .each = DATED_TYPES | TYPE_BIT(TYPE_TIME), .row = (function),         \
                                                 .prepare = date_part_prepare                                          \
    }

static const ScalarFunction functions[] = {
    {"date_add", "timestamp_add", "date_add(moment, interval or days), date_add('unit', count, moment)",
     "A later moment.",
     OVERLOADS(SHIFTS(OPERATION_ADD), {{TYPE_INTERVAL, TYPE_INTERVAL}, TYPE_INTERVAL, .row = interval_sum_row},
               {{TYPE_VARCHAR, TYPE_BIGINT, EACH},
                EACH,
                .each = MICRO_TIMESTAMP_TYPES,
                .row = add_units_row,
                .prepare = date_part_prepare})},
    {"add_months", "months_add", "add_months(moment, count)",
     "That many months later, on the same day of the month or else on its last.",
     OVERLOADS(
         {{EACH, TYPE_BIGINT}, EACH, .each = TYPE_BIT(TYPE_DATE) | MICRO_TIMESTAMP_TYPES, .row = add_months_row})},
    {"date_sub", NULL, "date_sub('unit', start, end), date_sub(moment, interval or days)",
     "The number of whole units between two moments; with two arguments, an earlier moment.",
     OVERLOADS(MEASURE(whole_units_row), SHIFTS(OPERATION_SUBTRACT))},
    {"date_diff", NULL, "date_diff('unit', start, end), date_diff(end, start)",
     "The number of the unit's boundaries between two moments; with two arguments, of days.",
     OVERLOADS(MEASURE(boundaries_row),
               {{EACH, EACH}, TYPE_BIGINT, .each = DATED_TYPES, .row = days_between_row, .flags = SAFE})},
    {"age", NULL, "age([end,] start)",
     "The difference in years, months, days and time, up to the start of today unless an end is given.",
     OVERLOADS({{EACH, EACH}, TYPE_INTERVAL, .each = MICRO_TIMESTAMP_TYPES, .row = age_row, .flags = SAFE},
               {{EACH},
                TYPE_INTERVAL,
                .each = MICRO_TIMESTAMP_TYPES,
                .row = age_today_row,
                .flags = SAFE,
                .prepare = prepare_age_today})},
    {"months_between", NULL, "months_between(end, start)",
     "The months between two moments, with the days left over as a fraction of 31.",
     OVERLOADS({{EACH, EACH}, TYPE_DOUBLE, .each = DATED_TYPES, .row = months_between_row, .flags = SAFE})},
    {"next_day", NULL, "next_day(date, 'weekday')", "The first later date that falls on that day of the week.",
     OVERLOADS({{TYPE_DATE, TYPE_VARCHAR}, TYPE_DATE, .row = next_day_row})},
    {"timestamp_diff", NULL, "timestamp_diff('unit', start, end)", "The number of whole units between two moments.",
     OVERLOADS(MEASURE(whole_units_row))},
};

const ScalarFamily date_difference_functions = {"Moving and comparing dates and times", functions, COUNT_OF(functions)};
