/* types/interval_text.c: intervals to and from text, such as "1 year 2 months -3 days 04:05:06.5". */
#include "types/date_part.h"
#include "types/time_text.h"

#define BILLION 1000000000

static char *quantity_format(int32_t count, const char *unit, const char *start, char *out) {
    if (!count) return out;
    if (out != start) *out++ = ' ';
    out = word_format(unit, integer_format(count, out));
    return count == 1 || count == -1 ? out : word_format("s", out);
}

char *interval_format(Interval interval, char *out) {
    const char *start = out;
    out = quantity_format(interval.months / 12, " year", start, out);
    out = quantity_format(interval.months % 12, " month", start, out);
    out = quantity_format(interval.days, " day", start, out);
    if (!interval.micros && out != start) return out;
    if (out != start) *out++ = ' ';
    if (interval.micros < 0) *out++ = '-';
    uint64_t micros = (uint64_t)integer_magnitude(interval.micros);
    return clock_format(micros / MICROS_PER_SECOND, micros % MICROS_PER_SECOND * NANOS_PER_MICRO, TIME_STYLE_SQL, out);
}

static bool add_fields(Interval *sum, Int128 months, Int128 days, Int128 micros) {
    return interval_make(sum->months + months, sum->days + days, sum->micros + micros, sum);
}

static Int128 round_billionths(Int128 billionths) { return integer_divide(billionths, BILLION, ROUND_HALF_AWAY); }

/* A fraction spills into the next smaller field: of years into months, of months into days, of days into time. */
static bool add_quantity(Interval *sum, Int128 billionths, DatePart unit) {
    Interval length = date_part_length(unit);
    Int128 months = billionths * length.months, days = billionths * length.days;
    if (unit <= PART_YEAR) return add_fields(sum, round_billionths(months), 0, 0);
    if (length.months) return add_fields(sum, months / BILLION, round_billionths(months % BILLION * DAYS_PER_MONTH), 0);
    if (length.days) return add_fields(sum, 0, days / BILLION, round_billionths(days % BILLION * MICROS_PER_DAY));
    if (unit == PART_MICROSECOND) return add_fields(sum, 0, 0, billionths / BILLION);
    return add_fields(sum, 0, 0, round_billionths(billionths * length.micros));
}

/* A number and its unit, or a clock. A number that is the whole text counts seconds. */
static bool take_term(Scanner *s, bool is_first, Interval *sum) {
    int sign = scanner_take_sign(s) ? -1 : 1;
    int64_t whole, fraction = 0;
    if (!scanner_take_digits(s, 18, &whole)) return false;
    if (scanner_peek(s) == ':')
        return scanner_take_minutes(s, &fraction) &&
               add_fields(sum, 0, 0, sign * ((Int128)whole * MICROS_PER_HOUR + fraction / NANOS_PER_MICRO));
    if (scanner_take(s, '.')) scanner_take_fraction(s, &fraction);
    scanner_skip_spaces(s);
    DatePart unit = PART_SECOND;
    if (!(is_first && scanner_done(s)) && !(date_part_find(scanner_take_letters(s), &unit) && date_part_is_unit(unit)))
        return false;
    return add_quantity(sum, sign * ((Int128)whole * BILLION + fraction), unit);
}

bool interval_parse(Str text, Interval *out) {
    Scanner s = scanner_trimmed(text);
    scanner_take(&s, '@');
    scanner_skip_spaces(&s);
    *out = (Interval){0};
    for (bool is_first = true;; is_first = false) {
        if (!take_term(&s, is_first, out)) return false;
        scanner_skip_spaces(&s);
        if (scanner_take_text(&s, STR("ago"))) return scanner_done(&s) && interval_negate(*out, out);
        if (scanner_done(&s)) return true;
    }
}
