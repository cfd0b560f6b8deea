#include "types/decimal.h"

#define E18 ((Int128)1000000000000000000)

const Int128 powers_of_ten[] = {1,
                                10,
                                100,
                                1000,
                                10000,
                                100000,
                                1000000,
                                10000000,
                                100000000,
                                1000000000,
                                10000000000,
                                100000000000,
                                1000000000000,
                                10000000000000,
                                100000000000000,
                                1000000000000000,
                                10000000000000000,
                                100000000000000000,
                                1000000000000000000,
                                E18 * 10,
                                E18 * 100,
                                E18 * 1000,
                                E18 * 10000,
                                E18 * 100000,
                                E18 * 1000000,
                                E18 * 10000000,
                                E18 * 100000000,
                                E18 * 1000000000,
                                E18 * 10000000000,
                                E18 * 100000000000,
                                E18 * 1000000000000,
                                E18 * 10000000000000,
                                E18 * 100000000000000,
                                E18 * 1000000000000000,
                                E18 * 10000000000000000,
                                E18 * 100000000000000000,
                                E18 * 1000000000000000000,
                                E18 *E18 * 10,
                                E18 *E18 * 100};

const double real_powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12,
                                     1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23, 1e24, 1e25,
                                     1e26, 1e27, 1e28, 1e29, 1e30, 1e31, 1e32, 1e33, 1e34, 1e35, 1e36, 1e37, 1e38};

uint32_t type_digits(const Type *type) {
    Int128 max = type_range(type).max;
    uint32_t digits = 1;
    while (digits < DECIMAL_MAX_DIGITS && powers_of_ten[digits] <= max) digits++;
    return digits;
}

bool decimal_rescale(Int128 value, uint32_t from_scale, uint32_t to_scale, Int128 *out) {
    if (to_scale >= from_scale) return !__builtin_mul_overflow(value, powers_of_ten[to_scale - from_scale], out);
    *out = integer_divide(value, powers_of_ten[from_scale - to_scale], ROUND_HALF_AWAY);
    return true;
}

/* Where the digits are too many to convert exactly, the whole part is converted alone so that it keeps its own. */
double decimal_to_double(Int128 value, uint32_t scale) {
    if (integer_magnitude(value) <= DOUBLE_EXACT_MAX) return (double)(int64_t)value / real_powers_of_ten[scale];
    Int128 whole = value / powers_of_ten[scale], fraction = value - whole * powers_of_ten[scale];
    return (double)whole + (double)fraction / real_powers_of_ten[scale];
}

float decimal_to_float(Int128 value, uint32_t scale) {
    return scale ? (float)decimal_to_double(value, scale) : (float)value;
}

bool integer_from_double(double whole, Int128 *out) {
    if (!(whole > -0x1p127 && whole < 0x1p127)) return false;
    *out = whole > -0x1p63 && whole < 0x1p63 ? (int64_t)whole : (Int128)whole;
    return true;
}
