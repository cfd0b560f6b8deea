/* function/scalar/arithmetic.c: the arithmetic operators: their signatures, result types and flags. */
#include <math.h>

#include "function/scalar/families.h"
#include "function/scalar/time_arithmetic.h"
#include "types/decimal.h"

static Status give_decimal_types(ScalarBinding *binding, uint32_t precision, uint32_t scale, bool rescale_arguments) {
    TRY(type_decimal(binding->arena, precision, scale, &binding->result));
    for (uint32_t i = 0; i < 2; i++) {
        const Type **type = &binding->args[i].type;
        uint32_t wanted_scale = rescale_arguments ? scale : (*type)->scale;
        if ((*type)->scale != wanted_scale || (*type)->physical != binding->result->physical)
            TRY(type_decimal(binding->arena, precision, wanted_scale, type));
    }
    return STATUS_OK;
}

/* The precision that holds both arguments at the greater of their scales; it may exceed the limit. */
static uint32_t aligned_precision(const Type *a, const Type *b) {
    return (uint32_t)(MAX(a->precision - a->scale, b->precision - b->scale) + MAX(a->scale, b->scale));
}

/* A product of two narrow decimals stays narrow if it has room for a whole digit, and is then checked. */
static Status type_decimal_arithmetic(ScalarBinding *binding, Overload *chosen) {
    const Type *a = binding->args[0].type, *b = binding->args[1].type;
    bool multiplies = chosen->option == OPERATION_MULTIPLY;
    uint32_t needed = multiplies ? (uint32_t)a->precision + b->precision : aligned_precision(a, b) + 1;
    uint32_t scale = multiplies ? (uint32_t)a->scale + b->scale : MAX(a->scale, b->scale);
    if (scale > DECIMAL_MAX_DIGITS) {
        error_hint(binding->error, "Cast an argument to DOUBLE, or to a DECIMAL of smaller scale.");
        return error_set(binding->error, STATUS_BIND, "the product needs a scale of %u, and DECIMAL has at most %d",
                         scale, DECIMAL_MAX_DIGITS);
    }
    bool narrow = multiplies && MAX(a->precision, b->precision) <= DECIMAL_I64_DIGITS && scale < DECIMAL_I64_DIGITS;
    uint32_t limit = narrow ? DECIMAL_I64_DIGITS : DECIMAL_MAX_DIGITS;
    if (needed <= limit) chosen->flags |= FUNCTION_CANNOT_FAIL;
    return give_decimal_types(binding, MIN(needed, limit), scale, !multiplies);
}

static bool is_finite(const Value *constant) {
    return !constant->is_null && (!type_is_float(constant->type) || isfinite(constant->real));
}

static bool is_positive(const Value *constant) {
    return is_finite(constant) && (type_is_float(constant->type) ? constant->real > 0 : constant->integer > 0);
}

static Status note_order(ScalarBinding *binding, Overload *chosen) {
    Value left, right;
    TRY(binding_constant(binding, 0, &left));
    TRY(binding_constant(binding, 1, &right));
    bool keeps = false;
    switch ((Operation)chosen->option) {
    case OPERATION_ADD: keeps = is_finite(&left) || is_finite(&right); break;
    case OPERATION_SUBTRACT: keeps = is_finite(&right); break;
    case OPERATION_MULTIPLY: keeps = is_positive(&left) || is_positive(&right); break;
    case OPERATION_DIVIDE: keeps = is_positive(&right); break;
    case OPERATION_REMAINDER: break;
    }
    if (keeps) chosen->flags |= FUNCTION_KEEPS_ORDER;
    if (chosen->option >= OPERATION_DIVIDE && is_positive(&right)) chosen->flags |= FUNCTION_CANNOT_FAIL;
    return STATUS_OK;
}

/* Floating-point division that stands in for the exact kind, and so refuses zero. */
static Status strict_division_row(const Row *row) {
    double a = row_real(row, 0), b = row_real(row, 1);
    if (b == 0) return row_fail(row, "division by zero");
    return row_give_real(row, row_option(row) == OPERATION_REMAINDER ? fmod(a, b) : a / b);
}

static Status type_decimal_remainder(ScalarBinding *binding, Overload *chosen) {
    const Type *a = binding->args[0].type, *b = binding->args[1].type;
    uint32_t precision = aligned_precision(a, b);
    if (precision <= DECIMAL_MAX_DIGITS) return give_decimal_types(binding, precision, MAX(a->scale, b->scale), true);
    binding->result = binding->args[0].type = binding->args[1].type = type_of(TYPE_DOUBLE);
    chosen->row = strict_division_row;
    return STATUS_OK;
}

static Status prepare_numbers(ScalarBinding *binding, Overload *chosen) {
    bool divides = chosen->option >= OPERATION_DIVIDE;
    if (binding->result->id == TYPE_DECIMAL)
        TRY(divides ? type_decimal_remainder(binding, chosen) : type_decimal_arithmetic(binding, chosen));
    if (chosen->row) return STATUS_OK;
    chosen->kernel = divides ? exact_division_kernel : exact_arithmetic_kernel;
    if (type_is_float(binding->result)) {
        chosen->kernel = real_arithmetic_kernel;
        chosen->flags |= FUNCTION_CANNOT_FAIL;
    }
    return note_order(binding, chosen);
}

static Status negate_real_row(const Row *row) { return row_give_real(row, -row_real(row, 0)); }
static Status abs_real_row(const Row *row) { return row_give_real(row, fabs(row_real(row, 0))); }

static Status negate_row(const Row *row) {
    Int128 value = row_integer(row, 0);
    return value == INT128_MIN ? row_overflow(row) : row_give_checked(row, -value);
}

static Status abs_row(const Row *row) {
    Int128 value = row_integer(row, 0);
    return value < 0 ? negate_row(row) : row_give_integer(row, value);
}

static Status sign_row(const Row *row) {
    double value = type_is_float(row_type(row, 0)) ? row_real(row, 0) : (double)row_integer(row, 0);
    return row_give_integer(row, (value > 0) - (value < 0));
}

#define EXACT_TYPES (INTEGER_TYPES | TYPE_BIT(TYPE_DECIMAL))

#define ON_NUMBERS(types, operation)                                                                                   \
    { {EACH, EACH}, EACH, .each = (types), .option = (operation), .prepare = prepare_numbers }

static const ScalarFunction functions[] = {
    {"+", "add plus", "a + b",
     "The sum of numbers; a date plus days or a time; a date, time, timestamp or interval plus an interval.",
     OVERLOADS(ON_NUMBERS(NUMBER_TYPES, OPERATION_ADD),
               {{EACH}, EACH, .each = NUMBER_TYPES, .kernel = identity_kernel, .flags = SAFE_AND_ORDERED},
               {{TYPE_DATE, TYPE_BIGINT}, TYPE_DATE, .row = date_shift_row, .prepare = shift_prepare},
               {{TYPE_BIGINT, TYPE_DATE}, TYPE_DATE, .row = date_shift_row, .prepare = shift_prepare},
               {{EACH, TYPE_INTERVAL},
                EACH,
                .each = TIMESTAMP_TYPES,
                .kernel = timestamp_shift_kernel,
                .prepare = shift_prepare},
               {{TYPE_INTERVAL, EACH},
                EACH,
                .each = TIMESTAMP_TYPES,
                .kernel = timestamp_shift_kernel,
                .prepare = shift_prepare},
               {{TYPE_TIME, TYPE_INTERVAL}, TYPE_TIME, .row = time_shift_row},
               {{TYPE_INTERVAL, TYPE_TIME}, TYPE_TIME, .row = time_shift_row},
               {{TYPE_DATE, TYPE_TIME}, TYPE_TIMESTAMP, .row = date_plus_time_row},
               {{TYPE_TIME, TYPE_DATE}, TYPE_TIMESTAMP, .row = date_plus_time_row},
               {{TYPE_INTERVAL, TYPE_INTERVAL}, TYPE_INTERVAL, .row = interval_sum_row})},
    {"-", "subtract sub minus", "a - b, -a",
     "The difference or negation. Two dates differ by days, and two timestamps by an interval.",
     OVERLOADS(ON_NUMBERS(NUMBER_TYPES, OPERATION_SUBTRACT),
               {{EACH}, EACH, .each = EXACT_TYPES, .kernel = exact_negation_kernel, .row = negate_row},
               {{EACH}, EACH, .each = FLOAT_TYPES, .row = negate_real_row, .flags = SAFE},
               {{TYPE_INTERVAL}, TYPE_INTERVAL, .row = interval_negate_row},
               {{TYPE_DATE, TYPE_DATE}, TYPE_BIGINT, .row = date_difference_row, .flags = SAFE},
               {{TYPE_DATE, TYPE_BIGINT},
                TYPE_DATE,
                .row = date_shift_row,
                .option = OPERATION_SUBTRACT,
                .prepare = shift_prepare},
               {{EACH, EACH}, TYPE_INTERVAL, .each = MICRO_TIMESTAMP_TYPES, .row = timestamp_difference_row},
               {{EACH, TYPE_INTERVAL},
                EACH,
                .each = TIMESTAMP_TYPES,
                .kernel = timestamp_shift_kernel,
                .option = OPERATION_SUBTRACT,
                .prepare = shift_prepare},
               {{TYPE_TIME, TYPE_INTERVAL}, TYPE_TIME, .row = time_shift_row, .option = OPERATION_SUBTRACT},
               {{TYPE_INTERVAL, TYPE_INTERVAL}, TYPE_INTERVAL, .row = interval_sum_row, .option = OPERATION_SUBTRACT})},
    {"*", "multiply mult times", "a * b", "The product of numbers, or of an interval and a number.",
     OVERLOADS(ON_NUMBERS(NUMBER_TYPES, OPERATION_MULTIPLY),
               {{TYPE_INTERVAL, TYPE_BIGINT}, TYPE_INTERVAL, .row = interval_multiply_row},
               {{TYPE_BIGINT, TYPE_INTERVAL}, TYPE_INTERVAL, .row = interval_multiply_row},
               {{TYPE_INTERVAL, TYPE_DOUBLE}, TYPE_INTERVAL, .row = interval_scale_row},
               {{TYPE_DOUBLE, TYPE_INTERVAL}, TYPE_INTERVAL, .row = interval_scale_row})},
    {"/", NULL, "a / b", "The quotient with its fraction; infinite or NaN when `b` is zero.",
     OVERLOADS(ON_NUMBERS(FLOAT_TYPES, OPERATION_DIVIDE),
               {{TYPE_INTERVAL, TYPE_DOUBLE}, TYPE_INTERVAL, .row = interval_scale_row, .option = OPERATION_DIVIDE})},
    {"//", "divide", "a // b",
     "The quotient, which for integers is rounded towards zero. Dividing by zero is an error.",
     OVERLOADS(ON_NUMBERS(INTEGER_TYPES, OPERATION_DIVIDE),
               {{EACH, EACH}, EACH, .each = FLOAT_TYPES, .row = strict_division_row, .option = OPERATION_DIVIDE})},
    {"%", "mod", "a % b", "The remainder, with the sign of `a`.",
     OVERLOADS(ON_NUMBERS(NUMBER_TYPES, OPERATION_REMAINDER))},
    {"abs", "@", "abs(number)", "The absolute value.",
     OVERLOADS({{EACH}, EACH, .each = EXACT_TYPES, .row = abs_row},
               {{EACH}, EACH, .each = FLOAT_TYPES, .row = abs_real_row, .flags = SAFE})},
    {"sign", "signum", "sign(number)", "-1, 0 or 1.",
     OVERLOADS({{EACH}, TYPE_TINYINT, .each = NUMBER_TYPES, .row = sign_row, .flags = SAFE})},
};

const ScalarFamily arithmetic_functions = {"Arithmetic", functions, COUNT_OF(functions)};
