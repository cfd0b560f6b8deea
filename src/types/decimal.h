/* types/decimal.h: the ranges of integer types, and arithmetic on the scaled integers that hold DECIMAL values. */
#pragma once

#include "types/type.h"

extern const Int128 powers_of_ten[DECIMAL_MAX_DIGITS + 1];

/* The nearest doubles; exact up to 10^22. */
extern const double real_powers_of_ten[DECIMAL_MAX_DIGITS + 1];

/* Both ends are included. */
typedef struct IntegerRange {
    Int128 min, max;
} IntegerRange;

ALWAYS_INLINE bool physical_is_signed(Physical physical) { return physical <= PHYSICAL_I128; }

ALWAYS_INLINE IntegerRange physical_range(Physical physical) {
    if (physical_bytes(physical) == sizeof(Int128)) return (IntegerRange){INT128_MIN, INT128_MAX};
    size_t bits = physical_bytes(physical) * 8 - physical_is_signed(physical);
    Int128 max = (Int128)(((UInt128)1 << bits) - 1);
    return (IntegerRange){physical_is_signed(physical) ? -max - 1 : 0, max};
}

/* What a BOOLEAN, integer or DECIMAL type can store. */
static inline IntegerRange type_range(const Type *type) {
    if (type->id == TYPE_BIGINT) return physical_range(PHYSICAL_I64); /* the usual one, as constants */
    if (type->id == TYPE_BOOLEAN) return (IntegerRange){0, 1};
    if (type->id != TYPE_DECIMAL) return physical_range(type->physical);
    Int128 max = powers_of_ten[type->precision] - 1;
    return (IntegerRange){-max, max};
}

ALWAYS_INLINE bool range_holds(IntegerRange range, Int128 value) { return value >= range.min && value <= range.max; }

/* The precision of a DECIMAL, or of the DECIMAL that stands in for an integer type. */
uint32_t type_digits(const Type *type);

ALWAYS_INLINE bool fits_int64(Int128 value) { return value == (int64_t)value; }

ALWAYS_INLINE UInt128 integer_magnitude(Int128 value) { return value < 0 ? -(UInt128)value : (UInt128)value; }

typedef enum Rounding { ROUND_HALF_AWAY, ROUND_HALF_EVEN, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP } Rounding;

/* `divisor` is positive. */
ALWAYS_INLINE Int128 integer_divide(Int128 value, Int128 divisor, Rounding rounding) {
    bool narrow = fits_int64(value) && fits_int64(divisor);
    Int128 quotient = narrow ? (int64_t)value / (int64_t)divisor : value / divisor;
    Int128 rest = narrow ? (int64_t)value % (int64_t)divisor : value - quotient * divisor;
    UInt128 twice = integer_magnitude(rest) * 2, whole = (UInt128)divisor;
    int away = value < 0 ? -1 : 1;
    switch (rounding) {
    case ROUND_HALF_AWAY: return quotient + away * (twice >= whole);
    case ROUND_HALF_EVEN: return quotient + away * (twice + (quotient & 1) > whole);
    case ROUND_TO_ZERO: return quotient;
    case ROUND_DOWN: return quotient - (rest < 0);
    case ROUND_UP: return quotient + (rest > 0);
    }
    UNREACHABLE();
}

/* Truncating this rounds as round() does, without a call. What is added is the double just below a half. */
ALWAYS_INLINE double add_half_away(double value) { return value + __builtin_copysign(0x1.fffffffffffffp-2, value); }

/* Change the scale, rounding halves away from zero. False if the result does not fit in 128 bits. */
bool decimal_rescale(Int128 value, uint32_t from_scale, uint32_t to_scale, Int128 *out);

/* Integers up to this convert exactly. */
#define DOUBLE_EXACT_MAX (INT64_C(1) << 53)

double decimal_to_double(Int128 value, uint32_t scale);
float decimal_to_float(Int128 value, uint32_t scale);

/* A whole number as an integer. False if it is not finite or does not fit. */
bool integer_from_double(double whole, Int128 *out);

/* Conversions for magnitudes below 2^51 that vectorize without AVX-512. Adding the shifter to such a double rounds
 * it, halves to even, and leaves the integer in the low bits. */
#define ROUNDING_SHIFTER 0x1.8p52
#define ROUNDING_SHIFTER_BITS UINT64_C(0x4338000000000000)

ALWAYS_INLINE int64_t small_double_to_integer(double value) {
    double shifted = value + ROUNDING_SHIFTER;
    return (int64_t)(load_u64(&shifted) - ROUNDING_SHIFTER_BITS);
}

ALWAYS_INLINE double small_integer_to_double(int64_t value) {
    double shifted;
    store_u64(&shifted, (uint64_t)value + ROUNDING_SHIFTER_BITS);
    return shifted - ROUNDING_SHIFTER;
}

/* Two's complement, in the fewest bytes, whose number it gives. */
static inline size_t decimal_to_big_endian(Int128 value, char out[sizeof(Int128)]) {
    size_t length = 1;
    while (length < sizeof value && value >> (8 * length - 1) != value >> 127) length++;
    for (size_t i = 0; i < length; i++) out[i] = (char)(value >> 8 * (length - 1 - i));
    return length;
}

/* Two's complement, of any length. False if it has no bytes, or does not fit. */
static inline bool decimal_from_big_endian(Str bytes, Int128 *out) {
    if (!bytes.len) return false;
    if (bytes.len >= 4 && bytes.len <= 8) { /* The usual sizes, in two loads that may overlap. */
        int64_t high = (int32_t)__builtin_bswap32(load_u32(bytes.ptr));
        uint64_t low = __builtin_bswap32(load_u32(bytes.ptr + bytes.len - 4));
        *out = (int64_t)((uint64_t)high << 8 * (bytes.len - 4) | low);
        return true;
    }
    Int128 value = bytes.ptr[0] & 0x80 ? -1 : 0;
    for (size_t i = 0; i < bytes.len; i++) {
        if (i >= sizeof value && value >> 119 != value >> 127) return false;
        value = (Int128)((UInt128)value << 8 | (uint8_t)bytes.ptr[i]);
    }
    *out = value;
    return true;
}
