/* types/time_text.c: dates, times and timestamps to and from text. */
#include "types/time_text.h"

#include "types/zone_names.h"

#define NANO_DIGITS 9
#define MICRO_DIGITS 6

static char *field_format(char separator, uint64_t two_digits, char *out) {
    out[0] = separator;
    out[1] = (char)('0' + two_digits / 10);
    out[2] = (char)('0' + two_digits % 10);
    return out + 3;
}

static char *infinity_format(int64_t sign, char *out) { return word_format(sign < 0 ? "-infinity" : "infinity", out); }

char *date_format(int32_t days, char *out) {
    if (!date_is_finite(days)) return infinity_format(days, out);
    Civil date = civil_from_days(days);
    out = digits_format((uint64_t)(date.year > 0 ? date.year : 1 - date.year), 4, out);
    out = field_format('-', (uint64_t)date.day, field_format('-', (uint64_t)date.month, out));
    return date.year > 0 ? out : word_format(" (BC)", out);
}

char *clock_format(uint64_t seconds, uint64_t nanos, TimeStyle style, char *out) {
    out = digits_format(seconds / 3600, 2, out);
    out = field_format(':', seconds % 60, field_format(':', seconds / 60 % 60, out));
    if (!nanos) return out;
    *out++ = '.';
    out = nanos % NANOS_PER_MICRO ? digits_format(nanos, NANO_DIGITS, out)
                                  : digits_format(nanos / NANOS_PER_MICRO, MICRO_DIGITS, out);
    while (style == TIME_STYLE_SQL && out[-1] == '0') out--;
    return out;
}

char *time_format(int64_t ticks, const Type *type, TimeStyle style, char *out) {
    uint64_t nanos = (uint64_t)ticks * (type_has_nanos(type) ? 1 : NANOS_PER_MICRO);
    return clock_format(nanos / NANOS_PER_SECOND, nanos % NANOS_PER_SECOND, style, out);
}

char *offset_format(int32_t seconds, TimeStyle style, char *out) {
    uint64_t magnitude = (uint64_t)integer_magnitude(seconds);
    out = field_format(seconds < 0 ? '-' : '+', magnitude / 3600, out);
    if (magnitude % 3600 || style == TIME_STYLE_JSON) out = field_format(':', magnitude / 60 % 60, out);
    return magnitude % 60 ? field_format(':', magnitude % 60, out) : out;
}

char *timestamp_format(int64_t ticks, const Type *type, const Zone *zone, TimeStyle style, char *out) {
    if (!timestamp_is_finite(ticks)) return infinity_format(ticks, out);
    int32_t offset = zone_offset(zone_for_type(zone, type), ticks, type_ticks_per_day(type));
    bool has_nanos = type_has_nanos(type);
    int64_t days = has_nanos ? floor_divide(ticks, NANOS_PER_DAY) : floor_divide(ticks, MICROS_PER_DAY);
    int64_t time = has_nanos ? floor_modulo(ticks, NANOS_PER_DAY) : floor_modulo(ticks, MICROS_PER_DAY);
    if (offset) {
        time += offset * (has_nanos ? NANOS_PER_SECOND : MICROS_PER_SECOND);
        days += floor_divide(time, type_ticks_per_day(type));
        time = floor_modulo(time, type_ticks_per_day(type));
    }
    out = date_format((int32_t)days, out);
    *out++ = ' ';
    out = time_format(time, type, style, out);
    return type_is_zoned(type) ? offset_format(offset, style, out) : out;
}

/* A timestamp as written. */
typedef struct Moment {
    int32_t days; /* may be infinite */
    int64_t nanos;
    int64_t offset_seconds;
    const Zone *zone;
    bool is_placed; /* by an offset or a zone */
} Moment;

bool scanner_take_fraction(Scanner *s, int64_t *nanos) {
    uint32_t digits = scanner_take_digits(s, NANO_DIGITS, nanos);
    *nanos *= (int64_t)powers_of_ten[NANO_DIGITS - digits];
    while (char_is_digit(scanner_peek(s))) s->at++;
    return digits > 0;
}

bool scanner_take_minutes(Scanner *s, int64_t *nanos) {
    int64_t minutes, seconds = 0, fraction = 0;
    if (!scanner_take(s, ':') || (!scanner_take_digits(s, 2, &minutes) && !scanner_done(s))) return false;
    if (scanner_take(s, ':')) {
        if (!scanner_take_digits(s, 2, &seconds) && !scanner_done(s)) return false;
        if (scanner_take(s, '.')) scanner_take_fraction(s, &fraction);
    }
    *nanos = (minutes * 60 + seconds) * NANOS_PER_SECOND + fraction;
    return minutes < 60 && seconds < 60;
}

bool scanner_take_offset(Scanner *s, int64_t *seconds) {
    *seconds = 0;
    if (scanner_take(s, 'Z') || scanner_take(s, 'z')) return true;
    bool negative = scanner_take(s, '-');
    int64_t hours, minutes;
    if ((!negative && !scanner_take(s, '+')) || scanner_take_digits(s, 2, &hours) != 2) return false;
    bool colon = scanner_take(s, ':');
    uint32_t minute_digits = scanner_take_digits(s, 2, &minutes);
    if (minute_digits != 2 && (colon || minute_digits)) return false;
    if (colon && scanner_take(s, ':') && scanner_take_digits(s, 2, seconds) != 2) return false;
    *seconds = ((hours * 60 + minutes) * 60 + *seconds) * (negative ? -1 : 1);
    return true;
}

bool scanner_take_zone(Scanner *s, const Zone **out) {
    const char *start = s->at;
    for (char c; (c = scanner_peek(s)); s->at++) {
        bool joins = strchr("/_+-:", c) && s->end - s->at > 1 &&
                     (char_is_digit(s->at[1]) || (c != ':' && char_is_letter(s->at[1])));
        if (!joins && !char_is_letter(c) && !char_is_digit(c)) break;
    }
    return s->at > start && zone_find((Str){start, (size_t)(s->at - start)}, NULL, out) == STATUS_OK;
}

/* To the end of the text. */
static bool take_clock(Scanner *s, Moment *moment) {
    int64_t hours;
    if (!scanner_take_digits(s, 2, &hours) || !scanner_take_minutes(s, &moment->nanos)) return false;
    moment->nanos += hours * 3600 * NANOS_PER_SECOND;
    scanner_skip_spaces(s);
    moment->is_placed = !scanner_done(s);
    bool is_named = char_is_letter(scanner_peek(s));
    if (moment->is_placed &&
        !(is_named ? scanner_take_zone(s, &moment->zone) : scanner_take_offset(s, &moment->offset_seconds)))
        return false;
    return scanner_done(s) && moment->nanos <= NANOS_PER_DAY;
}

static bool special_date_parse(Str word, bool negative, int32_t *days) {
    bool infinite = str_equal_nocase(word, STR("infinity")) || str_equal_nocase(word, STR("inf"));
    *days = !infinite ? 0 : negative ? -DATE_INFINITY : DATE_INFINITY;
    return infinite || str_equal_nocase(word, STR("epoch"));
}

static bool moment_parse(Str text, Moment *moment) {
    Scanner s = scanner_trimmed(text);
    *moment = (Moment){0};
    bool negative = scanner_take(&s, '-');
    int64_t year, month, day;
    if (!scanner_take_digits(&s, 9, &year)) return special_date_parse(scanner_rest(&s), negative, &moment->days);
    char separator = scanner_peek(&s);
    if (separator != '-' && separator != '/' && separator != ' ' && separator != '\\') return false;
    s.at++;
    if (!scanner_take_digits(&s, 2, &month) || !scanner_take(&s, separator) || !scanner_take_digits(&s, 2, &day))
        return false;
    bool before_christ = s.end - s.at > 1 && s.at[1] == '(' && scanner_take_text(&s, STR(" (BC)"));
    if (before_christ && (negative || !year)) return false;
    if (!date_make(before_christ ? 1 - year : negative ? -year : year, month, day, &moment->days)) return false;
    if (scanner_done(&s)) return true;
    if (!scanner_take(&s, 'T') && !scanner_take(&s, ' ')) return false;
    scanner_skip_spaces(&s);
    return take_clock(&s, moment);
}

bool date_parse(Str text, int32_t *out) {
    Moment moment;
    if (!moment_parse(text, &moment)) return false;
    *out = moment.days;
    return true;
}

static int64_t nanos_to_ticks(int64_t nanos, const Type *type) {
    return type_has_nanos(type) ? nanos : floor_divide(nanos, NANOS_PER_MICRO);
}

bool time_parse(Str text, const Type *type, int64_t *out) {
    Scanner s = scanner_trimmed(text);
    Moment moment = {0};
    if (!take_clock(&s, &moment)) {
        if (!moment_parse(text, &moment) || !date_is_finite(moment.days)) return false;
        moment.nanos %= NANOS_PER_DAY;
    }
    *out = nanos_to_ticks(moment.nanos, type);
    return true;
}

bool timestamp_parse(Str text, const Type *type, const Zone *zone, int64_t *out) {
    Moment moment;
    if (!moment_parse(text, &moment)) return false;
    if (!date_is_finite(moment.days)) return timestamp_from_date(moment.days, type_ticks_per_day(type), out);
    if (type_is_zoned(type)) moment.nanos -= moment.offset_seconds * NANOS_PER_SECOND;
    if (!timestamp_make(moment.days, nanos_to_ticks(moment.nanos, type), type_ticks_per_day(type), out)) return false;
    if (type_is_zoned(type))
        *out = zone_to_instant(moment.is_placed ? moment.zone : zone, *out, type_ticks_per_day(type));
    return true;
}
