/* format/csv/spelt_number.c: numbers with decimal commas and thousands separators, and truth values. */
#include "format/csv/plain.h"
#include "format/csv/spelling.h"

#include <math.h>

#define COUNTED_MAX_SCALE 6 /* a longer fraction is taken for one that a program computed */

uint8_t csv_number_styles(const CsvOptions *options) {
    if (options->decimal_separator == ',' || options->thousands == '.') return STYLE_COMMA;
    return options->decimal_separator == '.' || options->thousands == ',' ? STYLE_POINT : EITHER_STYLE;
}

/* The separator that is next, if a digit follows it. */
static Str take_group_separator(const CsvOptions *options, NumberStyle style, Scanner *s) {
    /* The last three are the no-break space, its narrow form and the typographic apostrophe. */
    const Str usual[] = {style == STYLE_POINT ? STR(",") : STR("."),
                         STR(" "),
                         STR("'"),
                         STR("\xC2\xA0"),
                         STR("\xE2\x80\xAF"),
                         STR("\xE2\x80\x99")};
    const Str given = {&options->thousands, 1}, *separators = options->has_thousands ? &given : usual;
    size_t count = options->has_thousands ? options->thousands != 0 : COUNT_OF(usual);
    for (size_t i = 0; i < count && !scanner_done(s); i++) {
        Scanner rest = *s;
        if (!scanner_take_text(&rest, separators[i]) || !char_is_digit(scanner_peek(&rest))) continue;
        Str found = {s->at, separators[i].len};
        *s = rest;
        return found;
    }
    return (Str){0};
}

static uint32_t copy_digits(Scanner *s, SpeltNumber *number) {
    uint32_t count = 0;
    for (; char_is_digit(scanner_peek(s)); count++) number->plain[number->len++] = *s->at++;
    return count;
}

/* Groups have three digits; or two before the last, as in India's 12,34,567. */
static bool take_whole_part(const CsvOptions *options, NumberStyle style, Scanner *s, SpeltNumber *number) {
    bool starts_with_zero = scanner_peek(s) == '0';
    uint32_t leading = number->whole_digits = copy_digits(s, number), group = 0;
    number->has_leading_zero = starts_with_zero && leading > 1;
    for (Str first = {0}, next; (next = take_group_separator(options, style, s)).len; first = next) {
        bool may_follow = first.len
                              ? str_equal(first, next) && (group == 3 ? number->whole_digits % 3 == leading % 3
                                                                      : *next.ptr == ',' && group == 2 && leading < 3)
                              : leading - 1 < 3 && !starts_with_zero;
        if (!may_follow) return false;
        number->whole_digits += group = copy_digits(s, number);
        number->has_groups = true;
        number->is_like_phone |= *next.ptr == ' ' && !options->has_thousands;
    }
    return !number->has_groups || group == 3;
}

static bool take_exponent(Scanner *s, SpeltNumber *number) {
    if (!scanner_take(s, 'e') && !scanner_take(s, 'E')) return true;
    number->is_scientific = true;
    number->plain[number->len++] = 'e';
    if (scanner_take_sign(s)) number->plain[number->len++] = '-';
    return copy_digits(s, number);
}

static bool read_in_style(const CsvOptions *options, Str text, NumberStyle style, SpeltNumber *number) {
    Scanner s = scanner_trimmed(text);
    text = scanner_rest(&s);
    memset(&number->len, 0, sizeof *number - offsetof(SpeltNumber, len));
    if (!text.len || text.len >= NUMBER_MAX_BYTES) return false;
    if (char_is_letter(s.end[-1])) {
        double special;
        memcpy(number->plain, text.ptr, number->len = (uint32_t)text.len);
        return number->is_scientific = real_parse(text, PHYSICAL_F64, &special);
    }
    bool is_accounting = number->is_accounting = s.end[-1] == '-' || (s.end[-1] == ')' && scanner_take(&s, '('));
    s.end -= is_accounting;
    if (is_accounting || scanner_take(&s, '-') || scanner_take_text(&s, STR("\xE2\x88\x92")))
        number->plain[number->len++] = '-';
    else
        number->is_like_phone = scanner_take(&s, '+');
    if (!take_whole_part(options, style, &s, number)) return false;
    if (scanner_take(&s, style == STYLE_POINT ? '.' : ',')) {
        number->has_fraction = true;
        number->plain[number->len++] = '.';
        number->scale = copy_digits(&s, number);
        if (style == STYLE_COMMA && !number->scale) return false;
    }
    return (number->whole_digits || number->scale) && take_exponent(&s, number) && scanner_done(&s);
}

/* The full-width forms of East Asian keyboards, U+FF01 to U+FF3F, become ASCII. */
static Str narrow_digits(Str text, char *buffer) {
    size_t len = 0;
    if (text.len >= NUMBER_MAX_BYTES || !text.len || (uint8_t)text.ptr[text.len - 1] < 0x80) return text;
    for (Scanner s = scanner_of(text); !scanner_done(&s);) {
        bool is_wide = s.end - s.at > 2 && scanner_take_text(&s, STR("\xEF\xBC"));
        buffer[len++] = (char)(*s.at++ - (is_wide ? 0x60 : 0));
    }
    return (Str){buffer, len};
}

uint8_t csv_read_number(const CsvOptions *options, Str text, uint8_t styles, SpeltNumber *out, bool *is_ambiguous) {
    char buffer[NUMBER_MAX_BYTES];
    text = narrow_digits(text, buffer);
    *is_ambiguous = false;
    if (!(styles & STYLE_POINT) || !read_in_style(options, text, STYLE_POINT, out))
        return styles & STYLE_COMMA && read_in_style(options, text, STYLE_COMMA, out) ? STYLE_COMMA : 0;
    SpeltNumber other;
    if (!(styles & STYLE_COMMA) || !read_in_style(options, text, STYLE_COMMA, &other)) return STYLE_POINT;
    *is_ambiguous = other.has_fraction != out->has_fraction;
    return EITHER_STYLE;
}

bool csv_number_outgrows_double(const SpeltNumber *number) {
    if (number->is_scientific || number->whole_digits + number->scale <= DOUBLE_SAFE_DIGITS) return false;
    Str text = spelt_number_text(number);
    while (number->has_fraction && text.ptr[text.len - 1] == '0') text.len--;
    Numeral numeral;
    double real;
    if (!numeral_parse(text, &numeral) || numeral.digit_count <= DOUBLE_SAFE_DIGITS) return false;
    if (numeral.digit_count > DOUBLE_MAX_DIGITS) return true;
    if (-numeral.exponent > COUNTED_MAX_SCALE || !real_parse(text, PHYSICAL_F64, &real)) return false;
    Scientific shortest = real_to_scientific(fabs(real), PHYSICAL_F64);
    for (; numeral.leading % 10 == 0; numeral.exponent++) numeral.leading /= 10;
    return shortest.digits != numeral.leading || shortest.exponent != numeral.exponent;
}

Truth csv_read_truth(Str text, bool *is_short) {
    const Str words[] = {STR("false"), STR("true"), STR("f"), STR("t"), STR("no"), STR("yes")};
    Scanner s = scanner_trimmed(text);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *is_short = i >= 2;
        if (str_equal_nocase(scanner_rest(&s), words[i])) return i % 2 ? TRUTH_TRUE : TRUTH_FALSE;
    }
    return TRUTH_NONE;
}
