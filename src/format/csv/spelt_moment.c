/* format/csv/spelt_moment.c: dates and times in their common spellings. */
#include "format/csv/spelling.h"
#include "types/time_text.h"

#define CENTURY_PIVOT 69 /* as for %y */

/* H:MM[:SS[.fraction]], and perhaps AM or PM. */
static bool take_time(Scanner *s, int64_t *nanos) {
    int64_t hour, minute, second = 0, fraction = 0;
    if (!scanner_take_digits(s, 2, &hour) || !scanner_take(s, ':') || scanner_take_digits(s, 2, &minute) != 2)
        return false;
    if (scanner_take(s, ':') &&
        (scanner_take_digits(s, 2, &second) != 2 ||
         ((scanner_take(s, '.') || scanner_take(s, ',')) && !scanner_take_fraction(s, &fraction))))
        return false;
    scanner_skip_spaces(s);
    bool is_afternoon = scanner_take_text(s, STR("pm"));
    if (is_afternoon || scanner_take_text(s, STR("am"))) {
        if (hour > 12) return false;
        hour = hour % 12 + (is_afternoon ? 12 : 0);
    }
    *nanos = ((hour * 60 + minute) * 60 + second) * NANOS_PER_SECOND + fraction;
    return hour < 24 && minute < 60 && second < 60;
}

bool csv_read_time(Str text, int64_t *nanos) {
    Scanner s = scanner_trimmed(text);
    return take_time(&s, nanos) && scanner_done(&s);
}

/* The position, from 1, of the name that the next word is or abbreviates; 0 if there is none. */
static int64_t take_name(Scanner *s, const char *const *names, int64_t count) {
    Scanner rest = *s;
    Str word = scanner_take_letters(&rest);
    for (int64_t i = 0; word.len >= 3 && i < count; i++) {
        if (word.len > strlen(names[i]) || !str_equal_nocase(word, (Str){names[i], word.len})) continue;
        *s = rest;
        scanner_take(s, '.');
        return i + 1;
    }
    return 0;
}

static void skip_joint(Scanner *s) {
    if (!scanner_take(s, '-') && !scanner_take(s, '/') && !scanner_take(s, ',')) scanner_take(s, '.');
    scanner_skip_spaces(s);
}

static bool take_year(Scanner *s, bool may_be_short, int64_t *year) {
    uint32_t digits = scanner_take_digits(s, 4, year);
    if (digits == 2) *year += *year < CENTURY_PIVOT ? 2000 : 1900;
    return digits == 4 || (digits == 2 && may_be_short);
}

/* `*is_ordered` is set if the date would be another in the other order. */
static bool take_date(Scanner *s, DateOrder order, SpeltMoment *moment, bool *is_ordered) {
    if (take_name(s, weekday_names, COUNT_OF(weekday_names))) skip_joint(s);
    int64_t year, month = take_name(s, month_names, COUNT_OF(month_names)), day, first, second;
    if (month) { /* Jan 31, 2026 */
        skip_joint(s);
        if (!scanner_take_digits(s, 2, &day) || char_is_digit(scanner_peek(s))) return false;
        skip_joint(s);
        return take_year(s, false, &year) && date_make(year, month, day, &moment->days);
    }
    uint32_t first_digits = scanner_take_digits(s, 4, &first);
    char joint = scanner_peek(s);
    if (!first_digits || first_digits == 3) return false;
    Scanner named = *s;
    skip_joint(&named);
    if ((month = take_name(&named, month_names, COUNT_OF(month_names)))) { /* 31 Jan 2026, or 2026-Jan-31 */
        *s = named;
        skip_joint(s);
        if (first_digits == 4) return scanner_take_digits(s, 2, &day) && date_make(first, month, day, &moment->days);
        return take_year(s, true, &year) && date_make(year, month, first, &moment->days);
    }
    if ((joint != '-' && joint != '/' && joint != '.') || !scanner_take(s, joint)) return false;
    uint32_t second_digits = scanner_take_digits(s, 2, &second);
    if (!second_digits || !scanner_take(s, joint)) return false;
    if (first_digits == 4) { /* 2026.1.3 is more likely a version */
        uint32_t day_digits = scanner_take_digits(s, 2, &day);
        return day_digits && (joint != '.' || second_digits + day_digits == 4) &&
               date_make(first, second, day, &moment->days);
    }
    *is_ordered = first != second;
    moment->is_dotted = joint == '.';
    bool is_day_first = order == ORDER_DAY_FIRST;
    return take_year(s, joint == '/', &year) &&
           date_make(year, is_day_first ? second : first, is_day_first ? first : second, &moment->days);
}

static bool read_in_order(Str text, DateOrder order, SpeltMoment *moment, bool *is_ordered) {
    Scanner s = scanner_trimmed(text);
    *moment = (SpeltMoment){0};
    *is_ordered = false;
    if (str_equal(text, STR("infinity")) || str_equal(text, STR("-infinity"))) return date_parse(text, &moment->days);
    if (!take_date(&s, order, moment, is_ordered)) return false;
    if (scanner_done(&s)) return true;
    if (!scanner_take(&s, 'T') && !scanner_take(&s, ',') && !scanner_take(&s, ' ')) return false;
    scanner_skip_spaces(&s);
    if (!(moment->has_time = take_time(&s, &moment->nanos))) return false;
    scanner_skip_spaces(&s);
    if (scanner_done(&s)) return true;
    moment->has_offset = scanner_take_text(&s, STR("UTC")) || scanner_take_text(&s, STR("GMT")) ||
                         scanner_take_offset(&s, &moment->offset_seconds);
    return moment->has_offset && scanner_done(&s);
}

static bool read_by_format(const Format *format, Str text, SpeltMoment *moment) {
    const Type *type = type_of(format->has_nanos ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP);
    int64_t ticks, per_day = type_ticks_per_day(type);
    if (!format_read(format, text, type, NULL, &ticks)) return false;
    *moment = (SpeltMoment){.days = (int32_t)floor_divide(ticks, per_day),
                            .nanos = floor_modulo(ticks, per_day) * (NANOS_PER_DAY / per_day),
                            .has_time = format->slots >> SLOT_HOUR,
                            .has_offset = format->slots >> SLOT_OFFSET};
    return true;
}

/* A format that was given settles the order of other dates too. */
static uint8_t orders_of(const Format *format) {
    for (uint32_t i = 0; format && i < format->steps.count; i++) {
        const Specifier *field = format->steps.items[i].field;
        if (field && (field->slot == SLOT_YEAR || field->slot == SLOT_SHORT_YEAR)) break;
        if (field && field->slot == SLOT_DAY) return ORDER_DAY_FIRST;
        if (field && field->slot == SLOT_MONTH) return ORDER_MONTH_FIRST;
    }
    return EITHER_STYLE;
}

uint8_t csv_read_moment(const CsvOptions *options, Str text, uint8_t orders, SpeltMoment *out, bool *is_ambiguous) {
    *is_ambiguous = false;
    if (options->date_format && read_by_format(options->date_format, text, out)) return orders;
    if (options->timestamp_format && read_by_format(options->timestamp_format, text, out)) {
        out->has_time = true;
        return orders;
    }
    uint8_t open = orders & orders_of(options->date_format ? options->date_format : options->timestamp_format);
    bool is_ordered;
    if (!(open & ORDER_DAY_FIRST) || !read_in_order(text, ORDER_DAY_FIRST, out, &is_ordered)) {
        if (!(open & ORDER_MONTH_FIRST) || !read_in_order(text, ORDER_MONTH_FIRST, out, &is_ordered)) return 0;
        return is_ordered ? ORDER_MONTH_FIRST : orders;
    }
    if (!is_ordered) return orders;
    *is_ambiguous = open & ORDER_MONTH_FIRST && read_in_order(text, ORDER_MONTH_FIRST, &(SpeltMoment){0}, &is_ordered);
    return *is_ambiguous ? EITHER_STYLE : ORDER_DAY_FIRST;
}
