#include "format/json/traits.h"

#include <math.h>
#include <stdlib.h>

#include "types/calendar.h"
#include "types/time_text.h"

#define TOO_MANY_DIGITS (DECIMAL_MAX_DIGITS + 1)
#define DOUBLE_MAX_DIGITS 17
#define NANOSECOND_DAYS 106749 /* so many days either side of 1970 fit, with any time and offset */
#define DATE_BYTES 10
#define CLOCK_BYTES 8
#define UUID_TEXT_BYTES 36

static const struct {
    TypeId id;
    Traits traits;
} scalar_types[] = {
    {TYPE_BOOLEAN, TRAIT_BOOLEAN},
    {TYPE_BIGINT, TRAIT_BIGINT | TRAIT_PRECISE},
    {TYPE_HUGEINT, TRAIT_BIGINT | TRAIT_HUGEINT | TRAIT_PRECISE},
    {TYPE_DOUBLE, TRAIT_BIGINT | TRAIT_HUGEINT | TRAIT_REAL},
    {TYPE_DECIMAL, TRAITS_OF_NUMBERS},
    {TYPE_DATE, TRAIT_DATE | TRAIT_FAR},
    {TYPE_TIMESTAMP, TRAIT_DATE | TRAIT_TIMESTAMP | TRAIT_FAR},
    {TYPE_TIMESTAMP_NS, TRAIT_DATE | TRAIT_TIMESTAMP | TRAIT_NANOS},
    {TYPE_TIMESTAMPTZ, TRAIT_ZONED | TRAIT_FAR},
    {TYPE_TIMESTAMPTZ_NS, TRAIT_ZONED | TRAIT_NANOS},
    {TYPE_TIME, TRAIT_TIME},
    {TYPE_UUID, TRAIT_UUID},
    {TYPE_VARCHAR, TRAITS_OF_STRINGS},
};

Traits traits_of_type(TypeId id) {
    for (size_t i = 0; i < COUNT_OF(scalar_types); i++)
        if (scalar_types[i].id == id) return scalar_types[i].traits;
    return 0;
}

TypeId traits_choose_type(Traits traits) {
    for (size_t i = 0; i < COUNT_OF(scalar_types); i++)
        if (!(traits & ~scalar_types[i].traits)) return scalar_types[i].id;
    return TYPE_VARIANT;
}

/* Numbers */

static Traits integer_trait(const JsonNumber *number) {
    Int128 value;
    if (number->form != JSON_PLAIN || number->scale) return TRAIT_REAL;
    if (number->digit_count <= JSON_WORD_DIGITS)
        return number->digits <= (uint64_t)INT64_MAX + number->negative ? TRAIT_BIGINT : TRAIT_HUGEINT;
    return integer_parse(number->text, &value) ? TRAIT_HUGEINT : TRAIT_REAL;
}

/* Without trailing zeros. Its `digits` is not set. */
static Numeral significant_part(const JsonNumber *number) {
    Numeral numeral = {.leading = number->digits, .exponent = -(int64_t)number->scale};
    if (number->form == JSON_PLAIN && number->digit_count <= JSON_WORD_DIGITS) {
        if (!numeral.leading) return numeral;
        for (numeral.digit_count = (int64_t)number->digit_count;
             numeral.leading < (uint64_t)powers_of_ten[numeral.digit_count - 1];)
            numeral.digit_count--;
    } else {
        numeral_parse(number->text, &numeral);
        for (size_t i = numeral.digits.len; numeral.digit_count > NUMERAL_LEADING_DIGITS; i--) {
            if (numeral.digits.ptr[i - 1] == '.') continue;
            if (numeral.digits.ptr[i - 1] != '0') return numeral;
            numeral.digit_count--;
            numeral.exponent++;
        }
    }
    for (; numeral.digit_count && numeral.leading % 10 == 0; numeral.digit_count--, numeral.exponent++)
        numeral.leading /= 10;
    return numeral;
}

static bool reads_back(const Numeral *numeral, double *out) {
    if (numeral->digit_count > DOUBLE_MAX_DIGITS || llabs(numeral->exponent) > REAL_MAX_SCALE) return false;
    *out = real_from_digits(numeral->leading, (int)numeral->exponent, PHYSICAL_F64);
    if (isnormal(*out) && numeral->digit_count <= DOUBLE_SAFE_DIGITS) return true;
    if (*out == 0 || isinf(*out)) return false;
    Scientific shortest = real_to_scientific(*out, PHYSICAL_F64);
    return shortest.digits == numeral->leading && shortest.exponent == numeral->exponent;
}

static uint32_t clamp_digits(int64_t count) { return (uint32_t)MIN(MAX(count, 0), TOO_MANY_DIGITS); }

NumberFacts number_facts(const JsonNumber *number) {
    NumberFacts facts = {.traits = integer_trait(number)};
    if (number->form == JSON_NON_FINITE) {
        facts.whole_digits = TOO_MANY_DIGITS;
        facts.real = *number->text.ptr == 'N' ? NAN : INFINITY;
    } else {
        Numeral numeral = significant_part(number);
        if (numeral.digit_count) {
            facts.whole_digits = clamp_digits(numeral.digit_count + numeral.exponent);
            facts.scale = clamp_digits(-numeral.exponent);
            if (!reads_back(&numeral, &facts.real)) facts.traits |= TRAIT_PRECISE;
        }
    }
    if (number->negative) facts.real = -facts.real;
    return facts;
}

/* Strings. Only the strictest spellings count: a cast would take "1 2 3" for a date. */

/* 100 or more if they are not digits. */
ALWAYS_INLINE uint32_t two_digits(const char *at) {
    uint32_t tens = (uint8_t)(at[0] - '0'), units = (uint8_t)(at[1] - '0');
    return units > 9 ? 100 : tens * 10 + units;
}

static bool read_date(const char *at, int64_t *days) {
    uint32_t century = two_digits(at), year = two_digits(at + 2), month = two_digits(at + 5), day = two_digits(at + 8);
    if (at[4] != '-' || at[7] != '-' || century > 99 || year > 99 || month - 1 > 11 || !day) return false;
    Civil date = {(int32_t)(century * 100 + year), (int32_t)month, (int32_t)day};
    if (!date.year || (day > 28 && date.day > days_in_month(date.year, date.month))) return false;
    *days = civil_to_days(date);
    return true;
}

/* Gives TRAIT_TIME, perhaps with TRAIT_NANOS, or else nothing. */
static Traits take_clock(Scanner *s, int64_t *nanos) {
    const char *at = s->at;
    if (s->end - at < CLOCK_BYTES || at[2] != ':' || at[5] != ':') return 0;
    uint32_t hours = two_digits(at), minutes = two_digits(at + 3), seconds = two_digits(at + 6), digit_count = 0;
    int64_t fraction = 0;
    if (hours > 23 || minutes > 59 || seconds > 59) return 0;
    s->at += CLOCK_BYTES;
    if (scanner_take(s, '.') && !(digit_count = scanner_take_digits(s, 9, &fraction))) return 0;
    *nanos =
        ((hours * 60 + minutes) * 60 + seconds) * NANOS_PER_SECOND + fraction * (int64_t)powers_of_ten[9 - digit_count];
    return TRAIT_TIME | (digit_count > 6 ? TRAIT_NANOS : 0);
}

static Traits read_iso(Str string, Instant *out) {
    if (string.len < DATE_BYTES || !read_date(string.ptr, &out->days)) return 0;
    Scanner s = {string.ptr + DATE_BYTES, string.ptr + string.len};
    if (scanner_done(&s)) return TRAIT_DATE;
    Traits clock = scanner_take(&s, 'T') || scanner_take(&s, ' ') ? take_clock(&s, &out->nanos) : 0;
    if (!clock) return 0;
    if (scanner_done(&s)) return TRAIT_TIMESTAMP | (clock & TRAIT_NANOS);
    int64_t offset;
    if (!scanner_take_offset(&s, &offset) || !scanner_done(&s) || llabs(offset) >= SECONDS_PER_DAY) return 0;
    out->nanos -= offset * NANOS_PER_SECOND;
    return TRAIT_ZONED | (clock & TRAIT_NANOS);
}

static Traits read_formatted(const Format *format, Traits trait, Str string, Instant *out) {
    const Type *type = type_of(format->has_nanos ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP);
    int64_t ticks, per_day = type_ticks_per_day(type);
    if (!format_read(format, string, type, NULL, &ticks)) return 0;
    *out = (Instant){floor_divide(ticks, per_day), floor_modulo(ticks, per_day) * (NANOS_PER_DAY / per_day)};
    if (trait == TRAIT_DATE) return trait;
    if (format_has(format, SLOT_OFFSET) || format_has(format, SLOT_ZONE)) trait = TRAIT_ZONED;
    return trait | (format->has_nanos ? TRAIT_NANOS : 0);
}

/* As a UUID is printed. */
static bool is_uuid(Str string) {
    if (string.len != UUID_TEXT_BYTES) return false;
    bool fits = true;
    for (size_t i = 0; i < UUID_TEXT_BYTES; i++) {
        char c = string.ptr[i];
        fits &= i == 8 || i == 13 || i == 18 || i == 23 ? c == '-' : char_is_digit(c) | ((uint8_t)(c - 'a') < 6);
    }
    return fits;
}

Traits string_traits(const JsonFormat *format, Str string, Instant *out) {
    Traits traits = 0;
    *out = (Instant){0};
    if (format->date_format) traits = read_formatted(format->date_format, TRAIT_DATE, string, out);
    if (!traits && format->timestamp_format)
        traits = read_formatted(format->timestamp_format, TRAIT_TIMESTAMP, string, out);
    if (!traits) {
        traits = read_iso(string, out);
        if (traits == TRAIT_DATE ? format->date_format : format->timestamp_format) traits = 0;
    }
    if (traits) return traits | (llabs(out->days) > NANOSECOND_DAYS ? TRAIT_FAR : 0);
    Scanner s = scanner_of(string);
    if (take_clock(&s, &out->nanos) == TRAIT_TIME && scanner_done(&s)) return TRAIT_TIME;
    return is_uuid(string) ? TRAIT_UUID : TRAIT_TEXT;
}
