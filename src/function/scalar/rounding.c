/* function/scalar/rounding.c: round, trunc, floor and ceil. The overload's option is a Rounding. */
#include <math.h>

#include "base/cpu.h"
#include "function/scalar/families.h"
#include "types/decimal.h"

#define DIGITS_CAP 1000 /* more, either way, change nothing */

ALWAYS_INLINE double round_whole(double value, Rounding rounding) {
    switch (rounding) {
    case ROUND_HALF_AWAY: return trunc(add_half_away(value));
    case ROUND_HALF_EVEN: return nearbyint(value);
    case ROUND_TO_ZERO: return trunc(value);
    case ROUND_DOWN: return floor(value);
    case ROUND_UP: return ceil(value);
    }
    UNREACHABLE();
}

ALWAYS_INLINE void whole_loop(Physical physical, Rounding rounding, const void *in, size_t count, void *restrict out) {
    for (size_t i = 0; i < count; i++) {
        double whole = round_whole(real_load(physical, in, i), rounding);
        if (physical == PHYSICAL_F32)
            ((float *)out)[i] = (float)whole;
        else
            ((double *)out)[i] = whole;
    }
}

ALWAYS_INLINE void whole_by_type(const Vector *in, Rounding rounding, Vector *out) {
    switch (out->type->physical) {
        FLOAT_CASES(whole_loop, rounding, in->data, out->count, out->data);
    default: UNREACHABLE();
    }
}

static void whole_portable(const Vector *in, Rounding rounding, Vector *out) { whole_by_type(in, rounding, out); }
TARGET_AVX2 static void whole_avx2(const Vector *in, Rounding rounding, Vector *out) {
    whole_by_type(in, rounding, out);
}

static Status whole_kernel(const ScalarCall *call, Vector *out) {
    (cpu_has_avx2() ? whole_avx2 : whole_portable)(&call->args[0], (Rounding)call_overload(call)->option, out);
    return STATUS_OK;
}

static int row_digits(const Row *row) {
    int64_t digits = row_has(row, 1) ? row_bigint(row, 1) : 0;
    return (int)MAX(-DIGITS_CAP, MIN(digits, DIGITS_CAP));
}

static Status real_row(const Row *row) {
    double value = row_real(row, 0);
    int digits = row_digits(row), places = digits < 0 ? -digits : digits;
    double unit = places <= DECIMAL_MAX_DIGITS ? real_powers_of_ten[places] : pow(10, places);
    Rounding rounding = (Rounding)row_option(row);
    double result =
        digits < 0 ? round_whole(value / unit, rounding) * unit : round_whole(value * unit, rounding) / unit;
    return row_give_real(row, isfinite(result) ? result : digits < 0 && isfinite(value) ? 0 : value);
}

static Status exact_row(const Row *row) {
    Int128 value = row_integer(row, 0);
    int digits = row_digits(row), dropped = row_type(row, 0)->scale - digits;
    if (dropped <= 0) return row_give_integer(row, value);
    if (dropped > DECIMAL_MAX_DIGITS) return row_give_integer(row, 0);
    value = integer_divide(value, powers_of_ten[dropped], (Rounding)row_option(row));
    if (digits >= 0) return row_give_integer(row, value); /* unchecked: a NULL row's slot may hold any number */
    if (__builtin_mul_overflow(value, powers_of_ten[-digits], &value)) return row_overflow(row);
    return row_give_checked(row, value);
}

static Status prepare_decimal(ScalarBinding *binding, Overload *chosen) {
    const Type *type = binding->args[0].type;
    Value digits = value_integer(type_of(TYPE_BIGINT), 0);
    if (binding->arg_count > 1) {
        if (!binding->args[1].constant) {
            error_hint(binding->error, "Cast the number to DOUBLE.");
            return error_set(binding->error, STATUS_BIND, "%s of a DECIMAL needs a constant number of digits",
                             chosen->name);
        }
        TRY(binding_constant(binding, 1, &digits));
    }
    uint32_t scale = digits.is_null ? type->scale : (uint32_t)MAX(0, MIN(digits.integer, type->scale));
    bool may_carry = !digits.is_null && digits.integer < 0 && !type->scale && chosen->option != ROUND_TO_ZERO;
    uint32_t precision = (uint32_t)MIN(type->precision + may_carry, DECIMAL_MAX_DIGITS);
    chosen->flags = digits.is_null ? 0 : digits.integer < 0 ? FUNCTION_KEEPS_ORDER : SAFE_AND_ORDERED;
    return type_decimal(binding->arena, precision, scale, &binding->result);
}

#define TO_WHOLE(rounding)                                                                                             \
    {{EACH}, EACH, .each = FLOAT_TYPES, .kernel = whole_kernel, .option = (rounding), .flags = SAFE_AND_ORDERED}, {    \
        {TYPE_DECIMAL}, TYPE_DECIMAL, .row = exact_row, .option = (rounding), .prepare = prepare_decimal               \
    }

#define TO_DIGITS(rounding, integers)                                                                                  \
    TO_WHOLE(rounding), {{EACH}, EACH, .each = (integers), .row = exact_row, .flags = SAFE_AND_ORDERED},               \
        {{EACH, TYPE_BIGINT}, EACH, .each = (integers), .row = exact_row, .option = (rounding)},                       \
        {{EACH, TYPE_BIGINT}, EACH, .each = FLOAT_TYPES, .row = real_row, .option = (rounding), .flags = SAFE}, {      \
        {TYPE_DECIMAL, TYPE_BIGINT}, TYPE_DECIMAL, .row = exact_row, .option = (rounding), .prepare = prepare_decimal  \
    }

static const ScalarFunction functions[] = {
    {"round", "round_decimal", "round(number[, digits])",
     "Rounds to that many decimal places, which may be negative; halves go away from zero.",
     OVERLOADS(TO_DIGITS(ROUND_HALF_AWAY, SIGNED_TYPES))},
    {"round_even", "round_bankers bround", "round_even(number[, digits])",
     "Like `round`, but halves go to the even neighbour.", OVERLOADS(TO_DIGITS(ROUND_HALF_EVEN, SIGNED_TYPES))},
    {"trunc", "truncate", "trunc(number[, digits])", "Like `round`, but always towards zero.",
     OVERLOADS(TO_DIGITS(ROUND_TO_ZERO, INTEGER_TYPES))},
    {"floor", NULL, "floor(number)", "Rounds down to a whole number.", OVERLOADS(TO_WHOLE(ROUND_DOWN))},
    {"ceil", "ceiling", "ceil(number)", "Rounds up to a whole number.", OVERLOADS(TO_WHOLE(ROUND_UP))},
};

const ScalarFamily rounding_functions = {"Rounding", functions, COUNT_OF(functions)};
