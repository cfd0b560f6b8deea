/* types/real_text.c: FLOAT and DOUBLE to and from text.
 *
 * Both directions multiply by the leading 128 bits of a power of ten. Printing is Giulietti's Schubfach method.
 * Parsing keeps the product unless it is too near the midpoint of two numbers to round safely; those rare texts go
 * to strtod, respelt without a decimal point so that the locale has no say. */
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "types/number_text.h"

#define POWER_MIN (-342)
#define POWER_MAX 324
#define BIG_WORDS 16           /* 2^1023 / 5^342 still has more than 128 bits */
#define DECIDING_DIGITS 800    /* no midpoint of two doubles has more */
#define PLAIN_MAX_DIGITS 16    /* before the point; more take an exponent */
#define PLAIN_MAX_ZEROS 3      /* after the point */
#define DOUBLE_EXACT_POWERS 22 /* of ten */

/* 10^k, shifted to have its top bit at 127 and rounded up. Computed on first use. */
static UInt128 power_table[POWER_MAX - POWER_MIN + 1];
static pthread_once_t power_table_once = PTHREAD_ONCE_INIT;

/* The two lowest words are kept as a margin: a value there counts as inexact. */
static UInt128 big_leading_bits(const uint64_t *words) {
    int top = BIG_WORDS - 1;
    while (!words[top]) top--;
    int shift = __builtin_clzll(words[top]);
    UInt128 tail = (UInt128)words[top - 2] << shift;
    bool inexact = (uint64_t)tail != 0;
    for (int i = 0; i < top - 2; i++) inexact |= words[i] != 0;
    return (((UInt128)words[top] << 64 | words[top - 1]) << shift | tail >> 64) + inexact;
}

/* Powers of five have the same leading bits as powers of ten. */
static void power_table_fill(void) {
    uint64_t up[BIG_WORDS] = {[2] = 1}, down[BIG_WORDS] = {[BIG_WORDS - 1] = UINT64_C(1) << 63};
    for (int k = 0; k <= POWER_MAX; k++) {
        power_table[k - POWER_MIN] = big_leading_bits(up);
        UInt128 carry = 0;
        for (int i = 0; i < BIG_WORDS; i++, carry >>= 64) {
            carry += (UInt128)up[i] * 5;
            up[i] = (uint64_t)carry;
        }
    }
    for (int k = -1; k >= POWER_MIN; k--) {
        UInt128 rest = 0;
        for (int i = BIG_WORDS - 1; i >= 0; i--, rest %= 5) {
            rest = rest << 64 | down[i];
            down[i] = (uint64_t)(rest / 5);
        }
        power_table[k - POWER_MIN] = big_leading_bits(down);
    }
}

static UInt128 power_of_ten(int k) {
    pthread_once(&power_table_once, power_table_fill);
    return power_table[k - POWER_MIN];
}

static int floor_log2_of_power_of_ten(int k) { return (k * 1741647) >> 19; }

/* The top 128 bits of the 192. */
static UInt128 multiply_high(UInt128 power, uint64_t factor) {
    return (power >> 64) * factor + ((UInt128)(uint64_t)power * factor >> 64);
}

/* The top 64 bits, made odd if they are not the whole product. */
static uint64_t multiply_to_odd(UInt128 power, uint64_t factor) {
    UInt128 product = multiply_high(power, factor);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* Of the positive number with these IEEE 754 fields. Values are scaled by 4, so that the ends of the interval that
 * rounds to the number are integers. */
static Scientific shortest_digits(uint64_t fraction, int biased_exponent, int fraction_bits, int bias) {
    uint64_t significand = biased_exponent ? fraction | UINT64_C(1) << fraction_bits : fraction;
    int binary = MAX(biased_exponent, 1) - bias - fraction_bits;
    bool odd = significand & 1, lopsided = !fraction && biased_exponent > 1;
    int exponent = (binary * 1262611 - (lopsided ? 524031 : 0)) >> 22; /* floor(log10(the interval's width)) */
    int shift = binary + floor_log2_of_power_of_ten(-exponent) + 1;
    UInt128 power = power_of_ten(-exponent);
    uint64_t low = multiply_to_odd(power, (4 * significand - 2 + lopsided) << shift) + odd;
    uint64_t exact = multiply_to_odd(power, 4 * significand << shift);
    uint64_t high = multiply_to_odd(power, (4 * significand + 2) << shift) - odd;

    uint64_t digits = exact / 4, fewer = digits / 10;
    bool below = low <= 40 * fewer, above = 40 * fewer + 40 <= high;
    if (fewer && below != above) return (Scientific){fewer + above, exponent + 1};
    below = low <= 4 * digits;
    above = 4 * digits + 4 <= high;
    uint64_t middle = 4 * digits + 2;
    if (below == above) above = exact > middle || (exact == middle && (digits & 1));
    return (Scientific){digits + above, exponent};
}

Scientific real_to_scientific(double positive, Physical physical) {
    float narrow = (float)positive;
    uint32_t bits32 = load_u32(&narrow);
    uint64_t bits64 = load_u64(&positive);
    Scientific number = physical == PHYSICAL_F32
                            ? shortest_digits(bits32 & 0x7FFFFF, (int)(bits32 >> 23), 23, 127)
                            : shortest_digits(bits64 & 0xFFFFFFFFFFFFF, (int)(bits64 >> 52), 52, 1023);
    for (; number.digits % 10000 == 0; number.exponent += 4) number.digits /= 10000;
    for (; number.digits % 10 == 0; number.exponent++) number.digits /= 10;
    return number;
}

char *real_format(double value, Physical physical, char *out) {
    if (isnan(value)) return word_format("nan", out);
    if (signbit(value)) *out++ = '-';
    if (isinf(value)) return word_format("inf", out);
    if (value == 0) return word_format("0.0", out);
    Scientific number = real_to_scientific(fabs(value), physical);
    char *end = digits_format(number.digits, 1, out);
    int count = (int)(end - out), point = count + number.exponent;
    if (point > PLAIN_MAX_DIGITS || point < -PLAIN_MAX_ZEROS) {
        end = decimal_format(number.digits, (uint32_t)count - 1, out);
        return digits_format((uint64_t)abs(point - 1), 2, word_format(point > 0 ? "e+" : "e-", end));
    }
    if (number.exponent < 0) return decimal_format(number.digits, (uint32_t)-number.exponent, out);
    return word_format(".0", digits_format(0, (uint32_t)number.exponent, end));
}

static bool convert_quickly(uint64_t digits, int64_t exponent, Physical physical, double *out) {
    bool is_float = physical == PHYSICAL_F32;
    if (!is_float && digits <= DOUBLE_EXACT_MAX && llabs(exponent) <= DOUBLE_EXACT_POWERS) {
        double power = real_powers_of_ten[llabs(exponent)];
        *out = exponent < 0 ? (double)digits / power : (double)digits * power;
        return true;
    }
    if (exponent < POWER_MIN || exponent > POWER_MAX) return false;
    int zeros = __builtin_clzll(digits);
    UInt128 product = multiply_high(power_of_ten((int)exponent), digits << zeros); /* within 1 of the truth */
    int dropped = 127 + (int)(product >> 127) - (is_float ? FLT_MANT_DIG : DBL_MANT_DIG);
    UInt128 half = (UInt128)1 << (dropped - 1), rest = product & (2 * half - 1);
    if (rest + 2 >= half && rest <= half + 2) return false;
    uint64_t significand = (uint64_t)(product >> dropped) + (rest > half);
    *out = ldexp((double)significand, dropped + floor_log2_of_power_of_ten((int)exponent) - 63 - zeros);
    return *out > (is_float ? FLT_MIN : DBL_MIN) && *out <= (is_float ? FLT_MAX : DBL_MAX);
}

static double convert_exactly(const Numeral *numeral, Physical physical) {
    char spelt[DECIDING_DIGITS + FORMAT_MAX_BYTES];
    int64_t count = 0;
    for (size_t i = 0; i < numeral->digits.len; i++) {
        char c = numeral->digits.ptr[i];
        if (!char_is_digit(c)) continue;
        if (count < DECIDING_DIGITS)
            spelt[count++] = c;
        else if (c != '0')
            spelt[DECIDING_DIGITS - 1] = '1';
    }
    spelt[count] = 'e';
    *integer_format(numeral->exponent + numeral->digit_count - count, spelt + count + 1) = '\0';
    return physical == PHYSICAL_F32 ? strtof(spelt, NULL) : strtod(spelt, NULL);
}

double real_from_digits(UInt128 digits, int exponent, Physical physical) {
    double real;
    if (!(digits >> 64) && convert_quickly((uint64_t)digits, exponent, physical, &real)) return real;
    char spelt[FORMAT_MAX_BYTES];
    int64_t count = integer_format((Int128)MIN(digits, (UInt128)INT128_MAX), spelt) - spelt;
    Numeral numeral = {.digits = {spelt, (size_t)count}, .digit_count = count, .exponent = exponent};
    return convert_exactly(&numeral, physical);
}

static bool special_parse(Str text, double *out) {
    Scanner s = scanner_trimmed(text);
    bool negative = scanner_take_sign(&s);
    Str word = scanner_rest(&s);
    bool is_nan = str_equal_nocase(word, STR("nan"));
    *out = is_nan ? NAN : negative ? -INFINITY : INFINITY;
    return is_nan || str_equal_nocase(word, STR("inf")) || str_equal_nocase(word, STR("infinity"));
}

bool real_parse(Str text, Physical physical, double *out) {
    Numeral numeral;
    if (!numeral_parse(text, &numeral)) return special_parse(text, out);
    double magnitude = 0;
    if (numeral.digit_count > NUMERAL_LEADING_DIGITS ||
        (numeral.digit_count && !convert_quickly(numeral.leading, numeral.exponent, physical, &magnitude)))
        magnitude = convert_exactly(&numeral, physical);
    *out = numeral.negative ? -magnitude : magnitude;
    return true;
}
