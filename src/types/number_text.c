/* types/number_text.c: integers and decimals to and from text. */
#include "types/number_text.h"

#define U64_DIGITS 19            /* any number of this many fits */
#define EXPONENT_CAP 10000000000 /* beyond any count of digits, so capping changes no result */

static const char digit_pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                  "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                  "8081828384858687888990919293949596979899";

char *digits_format(uint64_t value, uint32_t min_digits, char *out) {
    uint32_t count = bit_width(value) * 1233 >> 12; /* 1233 / 4096 is just under log10(2) */
    count += value >= (uint64_t)powers_of_ten[count];
    count = MAX(count, min_digits);
    uint32_t left = count;
    for (; left >= 2; left -= 2, value /= 100) memcpy(out + left - 2, digit_pairs + value % 100 * 2, 2);
    if (left) *out = (char)('0' + value);
    return out + count;
}

static char *magnitude_format(UInt128 value, uint32_t min_digits, char *out) {
    if (value <= UINT64_MAX) return digits_format((uint64_t)value, min_digits, out);
    UInt128 unit = (UInt128)powers_of_ten[U64_DIGITS];
    out = digits_format((uint64_t)(value / unit), min_digits > U64_DIGITS ? min_digits - U64_DIGITS : 1, out);
    return digits_format((uint64_t)(value % unit), U64_DIGITS, out);
}

char *integer_format(Int128 value, char *out) { return decimal_format(value, 0, out); }

char *decimal_format(Int128 value, uint32_t scale, char *out) {
    if (value < 0) *out++ = '-';
    char *end = magnitude_format(integer_magnitude(value), scale + 1, out);
    if (!scale) return end;
    char *point = end - scale;
    memmove(point + 1, point, scale);
    *point = '.';
    return end + 1;
}

static void skip_digit_separator(Scanner *s) {
    if (s->end - s->at >= 2 && s->at[0] == '_' && char_is_digit(s->at[1])) s->at++;
}

/* Returns how many digits it took, counting leading zeros. */
static int64_t take_digit_run(Scanner *s, Numeral *numeral) {
    int64_t count = 0;
    for (; char_is_digit(scanner_peek(s)); count++) {
        uint32_t digit = (uint32_t)(*s->at - '0');
        if (!numeral->digit_count) numeral->digits.ptr = s->at;
        if (numeral->digit_count < NUMERAL_LEADING_DIGITS) numeral->leading = numeral->leading * 10 + digit;
        numeral->digit_count += numeral->leading != 0;
        numeral->digits.len = (size_t)(++s->at - numeral->digits.ptr);
        skip_digit_separator(s);
    }
    return count;
}

bool numeral_parse(Str text, Numeral *out) {
    Scanner s = scanner_trimmed(text);
    Numeral numeral = {.negative = scanner_take_sign(&s)};
    int64_t whole_digits = take_digit_run(&s, &numeral);
    int64_t fraction_digits = scanner_take(&s, '.') ? take_digit_run(&s, &numeral) : 0;
    if (!whole_digits && !fraction_digits) return false;
    numeral.exponent = -fraction_digits;
    if (scanner_take(&s, 'e') || scanner_take(&s, 'E')) {
        bool negative = scanner_take_sign(&s);
        if (!char_is_digit(scanner_peek(&s))) return false;
        int64_t exponent = 0;
        for (; char_is_digit(scanner_peek(&s)); skip_digit_separator(&s)) {
            exponent = exponent * 10 + (*s.at++ - '0');
            exponent = MIN(exponent, EXPONENT_CAP);
        }
        numeral.exponent += negative ? -exponent : exponent;
    }
    *out = numeral;
    return scanner_done(&s);
}

/* The first `count` digits, rounded by the next. */
static bool numeral_round(const Numeral *numeral, int64_t count, UInt128 *out) {
    *out = 0;
    for (size_t i = 0; i < numeral->digits.len && count >= 0; i++) {
        char c = numeral->digits.ptr[i];
        if (!char_is_digit(c)) continue;
        if (count-- == 0) return !__builtin_add_overflow(*out, c >= '5', out);
        if (__builtin_mul_overflow(*out, 10, out) || __builtin_add_overflow(*out, c - '0', out)) return false;
    }
    return true;
}

bool decimal_parse(Str text, uint32_t scale, Int128 *out) {
    Numeral numeral;
    if (!numeral_parse(text, &numeral)) return false;
    int64_t shift = numeral.exponent + scale;
    UInt128 magnitude = numeral.leading;
    if ((shift < 0 || numeral.digit_count > NUMERAL_LEADING_DIGITS) &&
        !numeral_round(&numeral, numeral.digit_count + MIN(shift, 0), &magnitude))
        return false;
    if (shift > 0 && magnitude &&
        (shift > DECIMAL_MAX_DIGITS || __builtin_mul_overflow(magnitude, (UInt128)powers_of_ten[shift], &magnitude)))
        return false;
    *out = (Int128)(numeral.negative ? -magnitude : magnitude);
    return magnitude <= (UInt128)INT128_MAX + numeral.negative;
}

static bool radix_parse(Scanner *s, int radix, Int128 *out) {
    *out = 0;
    do {
        int digit = char_hex_value(scanner_peek(s));
        if (digit < 0 || digit >= radix || *out > INT128_MAX / radix) return false;
        *out = *out * radix + digit;
        s->at++;
    } while (scanner_take(s, '_') || !scanner_done(s));
    return true;
}

bool integer_parse(Str text, Int128 *out) {
    Scanner s = scanner_trimmed(text);
    bool negative = scanner_take(&s, '-');
    int64_t plain;
    if (scanner_take_digits(&s, 18, &plain) && scanner_done(&s)) {
        *out = negative ? -plain : plain;
        return true;
    }
    s = scanner_trimmed(text);
    if (scanner_take_text(&s, STR("0x"))) return radix_parse(&s, 16, out);
    if (scanner_take_text(&s, STR("0b"))) return radix_parse(&s, 2, out);
    return decimal_parse(text, 0, out);
}
