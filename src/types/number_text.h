/* types/number_text.h: numbers to and from text.
 *
 * Here and in the other *_text.h files, a `_format` function writes at `out`, which has room for FORMAT_MAX_BYTES,
 * and returns the end of what it wrote. A `_parse` function takes the whole text, and says whether it was valid. */
#pragma once

#include "types/decimal.h"
#include "types/scanner.h"

#define FORMAT_MAX_BYTES 96

/* With leading zeros, if it has fewer than `min_digits`. */
char *digits_format(uint64_t value, uint32_t min_digits, char *out);

char *integer_format(Int128 value, char *out);
char *decimal_format(Int128 value, uint32_t scale, char *out);

/* The fewest digits that read back as the same FLOAT or DOUBLE: 1.0, 1e+16, 1e-05, inf, nan. */
char *real_format(double value, Physical physical, char *out);

/* Those digits of a finite positive number, without trailing zeros: it is `digits` times ten to the `exponent`. */
typedef struct Scientific {
    uint64_t digits;
    int exponent;
} Scientific;

#define REAL_MAX_SCALE 324 /* no exponent is below minus this */

Scientific real_to_scientific(double positive, Physical physical);

/* The FLOAT or DOUBLE nearest to `digits`, which is not 0, times ten to the `exponent`. */
double real_from_digits(UInt128 digits, int exponent, Physical physical);

/* Without the terminator. */
static inline char *word_format(const char *word, char *out) {
    size_t len = strlen(word);
    bytes_copy(out, word, len);
    return out + len;
}

/* A number as written: a sign, digits with an optional point and single underscores between them, an exponent. */
typedef struct Numeral {
    bool negative;
    Str digits;          /* from the first that is not 0, with any point and underscores among them */
    int64_t digit_count; /* 0 for zero */
    uint64_t leading;    /* the first NUMERAL_LEADING_DIGITS of them, or all */
    int64_t exponent;    /* the number is all the digits, as an integer, times ten to this */
} Numeral;

#define NUMERAL_LEADING_DIGITS 19

/* White space around it is allowed. */
bool numeral_parse(Str text, Numeral *out);

/* The number times 10^scale, with halves rounded away from zero. */
bool decimal_parse(Str text, uint32_t scale, Int128 *out);

/* The same at scale 0, and also 0x1F and 0b11. */
bool integer_parse(Str text, Int128 *out);

/* The nearest FLOAT or DOUBLE. Takes inf, infinity and nan; a number that is too large is infinite. */
bool real_parse(Str text, Physical physical, double *out);
