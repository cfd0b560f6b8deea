/* function/scalar/date_difference.c: moving dates and times, and measuring between them. */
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
    if (!length.months) return row_give_checked(row, integer_divide(micros, interval_micros(length), ROUND_TO_ZERO));
    return row_give_integer(row, (micros < 0 ? -whole_months(end, start) : whole_months(start, end)) / length.months);
}

/* Field by field, borrowing days from the earlier moment's month. */
static Status age_row(const Row *row) {
    bool backwards = row_bigint(row, 0) < row_bigint(row, 1);
    DayTime start, end;
    if (!row_day_time(row, backwards, &end) || !row_day_time(row, !backwards, &start)) return row_give_null(row);
    Civil from = civil_from_days(start.days), to = civil_from_days(end.days);
    Interval age = {(int32_t)(civil_months(to) - civil_months(from)), to.day - from.day, end.micros - start.micros};
    if (age.micros < 0) age = (Interval){age.months, age.days - 1, age.micros + MICROS_PER_DAY};
    if (age.days < 0) age = (Interval){age.months - 1, age.days + days_in_month(from.year, from.month), age.micros};
    return row_give_interval(row, backwards ? (Interval){-age.months, -age.days, -age.micros} : age);
}

static bool add_units(int64_t micros, DatePart unit, Int128 count, int64_t *out) {
    Interval length = date_part_length(unit == PART_ISO_YEAR ? PART_YEAR : unit), amount;
    return interval_make(count * length.months, count * length.days, count * length.micros, &amount) &&
           timestamp_add(micros, MICROS_PER_DAY, amount, out);
}

static Status add_units_row(const Row *row) {
    DatePart unit;
    int64_t micros;
    TRY(row_unit(row, &unit));
    return add_units(row_bigint(row, 2), unit, row_bigint(row, 1), &micros) ? row_give_integer(row, micros)
                                                                            : row_overflow(row);
}

static Status add_months_row(const Row *row) {
    bool is_date = row_type(row, 0)->id == TYPE_DATE;
    DayTime moment;
    if (!row_day_time(row, 0, &moment)) return row_give_integer(row, row_integer(row, 0));
    int64_t micros;
    if (!timestamp_make(moment.days, moment.micros, MICROS_PER_DAY, &micros) ||
        !add_units(micros, PART_MONTH, row_bigint(row, 1), &micros))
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
    {"age", NULL, "age(end, start)", "The difference in years, months, days and time.",
     OVERLOADS({{EACH, EACH}, TYPE_INTERVAL, .each = MICRO_TIMESTAMP_TYPES, .row = age_row, .flags = SAFE})},
};

const ScalarFamily date_difference_functions = {"Moving and comparing dates and times", functions, COUNT_OF(functions)};
