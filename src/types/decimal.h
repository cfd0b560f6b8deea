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
    size_t bits = physical_bytes(physical) * 8 - physical_is_signed(physical);
    Int128 max = (Int128)(((UInt128)1 << bits) - 1);
    return (IntegerRange){physical_is_signed(physical) ? -max - 1 : 0, max};
}

/* What a BOOLEAN, integer or DECIMAL type can store. */
IntegerRange type_range(const Type *type);

ALWAYS_INLINE bool range_holds(IntegerRange range, Int128 value) { return value >= range.min && value <= range.max; }

/* The precision of a DECIMAL, or of the DECIMAL that stands in for an integer type. */
uint32_t type_digits(const Type *type);

ALWAYS_INLINE bool fits_int64(Int128 value) { return value == (int64_t)value; }

ALWAYS_INLINE UInt128 integer_magnitude(Int128 value) { return value < 0 ? -(UInt128)value : (UInt128)value; }

typedef enum Rounding { ROUND_HALF_AWAY, ROUND_HALF_EVEN, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP } Rounding;

/* `divisor` is positive. */
Int128 integer_divide(Int128 value, Int128 divisor, Rounding rounding);

/* Change the scale, rounding halves away from zero. False if the result does not fit in 128 bits. */
bool decimal_rescale(Int128 value, uint32_t from_scale, uint32_t to_scale, Int128 *out);

/* Integers up to this convert exactly. */
#define DOUBLE_EXACT_MAX (INT64_C(1) << 53)

double decimal_to_double(Int128 value, uint32_t scale);
float decimal_to_float(Int128 value, uint32_t scale);

/* A whole number as an integer. False if it is not finite or does not fit. */
bool integer_from_double(double whole, Int128 *out);
