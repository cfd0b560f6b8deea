/* function/scalar/math.c: powers, logarithms, trigonometry and the like. Outside its domain a function gives NaN. */
#include <math.h>

#include "function/scalar/families.h"
#include "types/decimal.h"

/* The overload's data. */
typedef struct Formula {
    double (*unary)(double);
    double (*binary)(double, double);
} Formula;

static Status formula_kernel(const ScalarCall *call, Vector *out) {
    const Formula *formula = call_overload(call)->data;
    const Vector *first = &call->args[0], *last = &call->args[call->arg_count - 1];
    const double *x = first->data, *y = last->data;
    size_t x_step = vector_step(first), y_step = vector_step(last);
    double *results = out->data;
    for (size_t i = 0; i < out->count; i++)
        results[i] = formula->unary ? formula->unary(x[i * x_step]) : formula->binary(x[i * x_step], y[i * y_step]);
    return STATUS_OK;
}

static double log_in_base(double base, double x) { return log10(x) / log10(base); }
static double cotangent(double x) { return 1 / tan(x); }
static double to_degrees(double x) { return x * (180 / M_PI); }
static double to_radians(double x) { return x * (M_PI / 180); }
static double next_even(double x) { return copysign(ceil(ceil(fabs(x)) / 2) * 2, x); }

static double floored_quotient(double x, double y) { return floor(x / y); }
static double floored_remainder(double x, double y) {
    double rest = fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest + 0.0;
}
static double secant(double x) { return 1 / cos(x); }
static double cosecant(double x) { return 1 / sin(x); }
static double unless_nan(double x, double fallback) { return isnan(x) ? fallback : x; }
static double log_gamma(double x) { return lgamma_r(x, &(int){0}); }

static Status sign_bit_row(const Row *row) { return row_give_integer(row, signbit(row_real(row, 0)) != 0); }
static Status e_row(const Row *row) { return row_give_real(row, M_E); }

static Status positive_remainder_row(const Row *row) {
    Int128 divisor = row_bigint(row, 1);
    if (!divisor) return row_fail(row, "division by zero");
    Int128 rest = row_bigint(row, 0) % divisor;
    return row_give_integer(row, rest < 0 ? (rest + divisor) % divisor : rest);
}

static Status width_bucket_row(const Row *row) {
    double x = row_double(row, 0), start = row_double(row, 1), end = row_double(row, 2);
    int64_t count = row_bigint(row, 3);
    if (count < 1 || count > DOUBLE_EXACT_MAX || isnan(x) || !isfinite(end - start) || start == end)
        return row_give_null(row);
    if (start < end ? x < start : x > start) return row_give_integer(row, 0);
    if (start < end ? x >= end : x <= end) return row_give_integer(row, count + 1);
    double bucket = (double)count * (x - start) / (end - start);
    return row_give_integer(row, bucket < (double)count ? (int64_t)bucket + 1 : count);
}

static Status pi_row(const Row *row) { return row_give_real(row, M_PI); }
static Status is_nan_row(const Row *row) { return row_give_integer(row, isnan(row_real(row, 0)) != 0); }

/* The option is the answer for infinity; NaN is neither finite nor infinite. */
static Status infinity_test_row(const Row *row) {
    const Type *type = row_type(row, 0);
    if (type_is_float(type))
        return row_give_integer(row, (row_option(row) ? isinf(row_real(row, 0)) : isfinite(row_real(row, 0))) != 0);
    bool infinite = integer_magnitude(row_integer(row, 0)) >= (UInt128)physical_range(type->physical).max;
    return row_give_integer(row, infinite == row_option(row));
}

static Status factorial_row(const Row *row) {
    Int128 product = 1;
    if (row_bigint(row, 0) < 0) return row_fail(row, "negative number");
    for (int64_t i = 2; i <= row_bigint(row, 0); i++)
        if (__builtin_mul_overflow(product, i, &product)) return row_overflow(row);
    return row_give_integer(row, product);
}

static UInt128 greatest_common_divisor(UInt128 a, UInt128 b) {
    while (b) {
        UInt128 rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The option asks for the least common multiple instead. */
static Status divisor_row(const Row *row) {
    UInt128 a = integer_magnitude(row_integer(row, 0)), b = integer_magnitude(row_integer(row, 1));
    UInt128 result = greatest_common_divisor(a, b);
    if (row_option(row) && result && __builtin_mul_overflow(a / result, b, &result)) return row_overflow(row);
    return result > INT128_MAX ? row_overflow(row) : row_give_checked(row, (Int128)result);
}

#define UNARY(function)                                                                                                \
    {                                                                                                                  \
        {TYPE_DOUBLE}, TYPE_DOUBLE, .kernel = formula_kernel, .data = &(const Formula){.unary = (function)},           \
                                    .flags = SAFE                                                                      \
    }
#define BINARY(function)                                                                                               \
    {                                                                                                                  \
        {TYPE_DOUBLE, TYPE_DOUBLE}, TYPE_DOUBLE, .kernel = formula_kernel,                                             \
                                                 .data = &(const Formula){.binary = (function)}, .flags = SAFE         \
    }
#define INFINITE_TYPES (FLOAT_TYPES | TYPE_BIT(TYPE_DATE) | TIMESTAMP_TYPES)
#define WIDE_INTEGER_TYPES TYPE_SPAN(TYPE_BIGINT, TYPE_HUGEINT)

static const ScalarFunction functions[] = {
    {"**", "^ pow power", "x ** y", "`x` to the power of `y`.", OVERLOADS(BINARY(pow))},
    {"sqrt", NULL, "sqrt(x)", "The square root.", OVERLOADS(UNARY(sqrt))},
    {"cbrt", NULL, "cbrt(x)", "The cube root.", OVERLOADS(UNARY(cbrt))},
    {"exp", NULL, "exp(x)", "e to the power of `x`.", OVERLOADS(UNARY(exp))},
    {"expm1", NULL, "expm1(x)", "`exp(x) - 1`, accurate near zero.", OVERLOADS(UNARY(expm1))},
    {"ln", NULL, "ln(x)", "The natural logarithm.", OVERLOADS(UNARY(log))},
    {"log", NULL, "log([base, ]x)", "The logarithm, in base 10 unless another is given.",
     OVERLOADS(UNARY(log10), BINARY(log_in_base))},
    {"log2", NULL, "log2(x)", "The logarithm in base 2.", OVERLOADS(UNARY(log2))},
    {"log10", NULL, "log10(x)", "The logarithm in base 10.", OVERLOADS(UNARY(log10))},
    {"log1p", NULL, "log1p(x)", "`ln(1 + x)`, accurate near zero.", OVERLOADS(UNARY(log1p))},
    {"pi", NULL, "pi()", "The number π.", OVERLOADS({{0}, TYPE_DOUBLE, .row = pi_row, .flags = SAFE})},
    {"degrees", NULL, "degrees(x)", "Radians as degrees.", OVERLOADS(UNARY(to_degrees))},
    {"radians", NULL, "radians(x)", "Degrees as radians.", OVERLOADS(UNARY(to_radians))},
    {"sin", NULL, "sin(x)", "The sine.", OVERLOADS(UNARY(sin))},
    {"cos", NULL, "cos(x)", "The cosine.", OVERLOADS(UNARY(cos))},
    {"tan", NULL, "tan(x)", "The tangent.", OVERLOADS(UNARY(tan))},
    {"cot", NULL, "cot(x)", "The cotangent.", OVERLOADS(UNARY(cotangent))},
    {"asin", NULL, "asin(x)", "The inverse sine.", OVERLOADS(UNARY(asin))},
    {"acos", NULL, "acos(x)", "The inverse cosine.", OVERLOADS(UNARY(acos))},
    {"atan", NULL, "atan(x)", "The inverse tangent.", OVERLOADS(UNARY(atan))},
    {"atan2", NULL, "atan2(y, x)", "The angle of the point (x, y).", OVERLOADS(BINARY(atan2))},
    {"sinh", NULL, "sinh(x)", "The hyperbolic sine.", OVERLOADS(UNARY(sinh))},
    {"cosh", NULL, "cosh(x)", "The hyperbolic cosine.", OVERLOADS(UNARY(cosh))},
    {"tanh", NULL, "tanh(x)", "The hyperbolic tangent.", OVERLOADS(UNARY(tanh))},
    {"asinh", NULL, "asinh(x)", "The inverse hyperbolic sine.", OVERLOADS(UNARY(asinh))},
    {"acosh", NULL, "acosh(x)", "The inverse hyperbolic cosine.", OVERLOADS(UNARY(acosh))},
    {"atanh", NULL, "atanh(x)", "The inverse hyperbolic tangent.", OVERLOADS(UNARY(atanh))},
    {"hypot", NULL, "hypot(x, y)", "The distance of the point (x, y) from the origin.", OVERLOADS(BINARY(hypot))},
    {"gamma", NULL, "gamma(x)", "The gamma function.", OVERLOADS(UNARY(tgamma))},
    {"lgamma", NULL, "lgamma(x)", "The logarithm of its magnitude.", OVERLOADS(UNARY(log_gamma))},
    {"sec", NULL, "sec(x)", "The secant.", OVERLOADS(UNARY(secant))},
    {"csc", NULL, "csc(x)", "The cosecant.", OVERLOADS(UNARY(cosecant))},
    {"e", NULL, "e()", "The base of natural logarithms.", OVERLOADS({{0}, TYPE_DOUBLE, .row = e_row, .flags = SAFE})},
    {"fdiv", NULL, "fdiv(x, y)", "The quotient, rounded down.", OVERLOADS(BINARY(floored_quotient))},
    {"fmod", NULL, "fmod(x, y)", "Its remainder, with the sign of `y`.", OVERLOADS(BINARY(floored_remainder))},
    {"pmod", NULL, "pmod(a, b)", "The remainder of integers, which is not negative if `b` is positive.",
     OVERLOADS({{TYPE_BIGINT, TYPE_BIGINT}, TYPE_BIGINT, .row = positive_remainder_row})},
    {"nextafter", NULL, "nextafter(x, y)", "The next DOUBLE after `x` in the direction of `y`.",
     OVERLOADS(BINARY(nextafter))},
    {"nanvl", NULL, "nanvl(x, fallback)", "The fallback if `x` is NaN.", OVERLOADS(BINARY(unless_nan))},
    {"signbit", NULL, "signbit(x)", "Whether its sign is negative, as that of -0.0 is.",
     OVERLOADS({{EACH}, TYPE_BOOLEAN, .each = FLOAT_TYPES, .row = sign_bit_row, .flags = SAFE})},
    {"width_bucket", NULL, "width_bucket(x, start, end, count)",
     "Which of that many equal buckets holds `x`, from 1; 0 before the start, and one more after the end.",
     OVERLOADS(
         {{TYPE_DOUBLE, TYPE_DOUBLE, TYPE_DOUBLE, TYPE_BIGINT}, TYPE_BIGINT, .row = width_bucket_row, .flags = SAFE})},
    {"even", NULL, "even(x)", "Rounds away from zero to an even number.", OVERLOADS(UNARY(next_even))},
    {"factorial", NULL, "factorial(n)", "The product of 1 to `n`.",
     OVERLOADS({{TYPE_BIGINT}, TYPE_HUGEINT, .row = factorial_row})},
    {"gcd", "greatest_common_divisor", "gcd(a, b)", "The greatest common divisor.",
     OVERLOADS({{EACH, EACH}, EACH, .each = WIDE_INTEGER_TYPES, .row = divisor_row})},
    {"lcm", "least_common_multiple", "lcm(a, b)", "The least common multiple.",
     OVERLOADS({{EACH, EACH}, EACH, .each = WIDE_INTEGER_TYPES, .row = divisor_row, .option = true})},
    {"isnan", NULL, "isnan(x)", "Whether it is NaN.",
     OVERLOADS({{EACH}, TYPE_BOOLEAN, .each = FLOAT_TYPES, .row = is_nan_row, .flags = SAFE})},
    {"isinf", "is_infinite", "isinf(x)", "Whether a number, date or timestamp is infinite.",
     OVERLOADS(
         {{EACH}, TYPE_BOOLEAN, .each = INFINITE_TYPES, .row = infinity_test_row, .option = true, .flags = SAFE})},
    {"isfinite", NULL, "isfinite(x)", "Whether it is neither infinite nor NaN.",
     OVERLOADS({{EACH}, TYPE_BOOLEAN, .each = INFINITE_TYPES, .row = infinity_test_row, .flags = SAFE})},
};

const ScalarFamily math_functions = {"Mathematics", functions, COUNT_OF(functions)};
