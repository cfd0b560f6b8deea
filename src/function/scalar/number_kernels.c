/* function/scalar/number_kernels.c: the loops of the arithmetic operators.
 *
 * A loop wraps around and only gathers whether anything overflowed, which leaves it free of branches. If something
 * did, a second pass finds the row. */
#include "function/scalar/number_kernels.h"

#include <math.h>

#include "base/cpu.h"
#include "types/decimal.h"
#include "types/divisor.h"

typedef struct Operands {
    const void *left, *right;
    size_t left_step, right_step; /* 0 for a constant */
    void *out;
    size_t count;
} Operands;

static Operands operands_of(const ScalarCall *call, Vector *out) {
    const Vector *args = call->args;
    return (Operands){args[0].data, args[1].data, vector_step(&args[0]), vector_step(&args[1]), out->data, out->count};
}

ALWAYS_INLINE uint64_t apply_wrapping(Operation operation, uint64_t a, uint64_t b) {
    return operation == OPERATION_ADD ? a + b : operation == OPERATION_SUBTRACT ? a - b : a * b;
}

ALWAYS_INLINE bool overflows_128(Operation operation, Int128 a, Int128 b, Int128 *out) {
    if (operation == OPERATION_ADD) return __builtin_add_overflow(a, b, out);
    if (operation == OPERATION_SUBTRACT) return __builtin_sub_overflow(a, b, out);
    if (UNLIKELY(!fits_int64(a) || !fits_int64(b))) return __builtin_mul_overflow(a, b, out);
    *out = (Int128)(int64_t)a * (int64_t)b;
    return false;
}

/* Not zero if `result`, which wrapped at 64 bits, is wrong or does not fit the layout. */
ALWAYS_INLINE uint64_t overflow_bits(Physical physical, Operation operation, uint64_t a, uint64_t b, uint64_t result) {
    size_t bits = physical_bytes(physical) * 8;
    if (bits < 64) return (result - (uint64_t)physical_range(physical).min) >> bits;
    int64_t product;
    if (operation == OPERATION_MULTIPLY)
        return physical == PHYSICAL_I64 ? __builtin_mul_overflow((int64_t)a, (int64_t)b, &product)
                                        : __builtin_mul_overflow(a, b, &result);
    if (physical == PHYSICAL_U64) return operation == OPERATION_ADD ? result < a : a < b;
    return ((a ^ result) & (operation == OPERATION_ADD ? b ^ result : a ^ b)) >> 63;
}

ALWAYS_INLINE uint64_t exact_loop(Physical physical, Operation operation, const void *left, size_t left_step,
                                  const void *right, size_t right_step, size_t count, void *restrict out) {
    uint64_t overflow = 0;
    for (size_t i = 0; i < count; i++) {
        Int128 a = integer_load(physical, left, i * left_step), b = integer_load(physical, right, i * right_step);
        if (physical == PHYSICAL_I128) {
            overflow |= overflows_128(operation, a, b, (Int128 *)out + i);
            continue;
        }
        uint64_t result = apply_wrapping(operation, (uint64_t)a, (uint64_t)b);
        overflow |= overflow_bits(physical, operation, (uint64_t)a, (uint64_t)b, result);
        integer_store(physical, out, i, result);
    }
    return overflow;
}

ALWAYS_INLINE uint64_t exact_by_shape(Physical physical, Operation operation, Operands o) {
    if (!o.right_step) return exact_loop(physical, operation, o.left, 1, o.right, 0, o.count, o.out);
    if (!o.left_step) return exact_loop(physical, operation, o.left, 0, o.right, 1, o.count, o.out);
    return exact_loop(physical, operation, o.left, 1, o.right, 1, o.count, o.out);
}

ALWAYS_INLINE void exact_by_operation(Physical physical, Operation operation, Operands o, bool *overflow) {
    *overflow = operation == OPERATION_ADD        ? exact_by_shape(physical, OPERATION_ADD, o)
                : operation == OPERATION_SUBTRACT ? exact_by_shape(physical, OPERATION_SUBTRACT, o)
                                                  : exact_by_shape(physical, OPERATION_MULTIPLY, o);
}

ALWAYS_INLINE bool exact_by_type(Physical physical, Operation operation, Operands o) {
    bool overflow;
    switch (physical) {
        INTEGER_CASES(exact_by_operation, operation, o, &overflow);
    default: UNREACHABLE();
    }
    return overflow;
}

static bool exact_portable(Physical physical, Operation operation, Operands o) {
    return exact_by_type(physical, operation, o);
}
TARGET_AVX2 static bool exact_avx2(Physical physical, Operation operation, Operands o) {
    return exact_by_type(physical, operation, o);
}

static Status exact_row(const Row *row) {
    Int128 result;
    if (overflows_128((Operation)row_option(row), row_integer(row, 0), row_integer(row, 1), &result))
        return row_overflow(row);
    return row_give_checked(row, result);
}

static bool exceeds_precision(const Vector *decimals) {
    IntegerRange range = type_range(decimals->type);
    bool exceeds = false;
    for (size_t i = 0; i < decimals->count; i++)
        exceeds |= !range_holds(range, integer_load(decimals->type->physical, decimals->data, i));
    return exceeds;
}

Status exact_arithmetic_kernel(const ScalarCall *call, Vector *out) {
    const Overload *overload = call_overload(call);
    Operands o = operands_of(call, out);
    if (!o.left_step && !o.right_step) return for_each_row(call, exact_row, out);
    bool overflow = (cpu_has_avx2() ? exact_avx2 : exact_portable)(out->type->physical, (Operation)overload->option, o);
    if (overload->flags & FUNCTION_CANNOT_FAIL) return STATUS_OK;
    if (overflow || (out->type->id == TYPE_DECIMAL && exceeds_precision(out)))
        return for_each_row(call, exact_row, out);
    return STATUS_OK;
}

Status exact_negation_kernel(const ScalarCall *call, Vector *out) {
    const Int128 zero = 0;
    Operands o = {.left = &zero, .right = call->args[0].data, .right_step = 1, .out = out->data, .count = out->count};
    bool overflow = (cpu_has_avx2() ? exact_avx2 : exact_portable)(out->type->physical, OPERATION_SUBTRACT, o);
    return overflow ? row_kernel(call, out) : STATUS_OK;
}

/* A FLOAT's result is rounded twice, through a double, which for these operations gives the same number. */
ALWAYS_INLINE void real_loop(Physical physical, Operation operation, const void *left, size_t left_step,
                             const void *right, size_t right_step, size_t count, void *restrict out) {
    for (size_t i = 0; i < count; i++) {
        double a = real_load(physical, left, i * left_step), b = real_load(physical, right, i * right_step);
        double result = operation == OPERATION_ADD        ? a + b
                        : operation == OPERATION_SUBTRACT ? a - b
                        : operation == OPERATION_MULTIPLY ? a * b
                        : operation == OPERATION_DIVIDE   ? a / b
                                                          : fmod(a, b);
        if (physical == PHYSICAL_F32)
            ((float *)out)[i] = (float)result;
        else
            ((double *)out)[i] = result;
    }
}

ALWAYS_INLINE void real_by_shape(Physical physical, Operation operation, Operands o) {
    if (o.left_step && o.right_step)
        real_loop(physical, operation, o.left, 1, o.right, 1, o.count, o.out);
    else if (o.left_step)
        real_loop(physical, operation, o.left, 1, o.right, 0, o.count, o.out);
    else
        real_loop(physical, operation, o.left, 0, o.right, o.right_step, o.count, o.out);
}

ALWAYS_INLINE void real_by_operation(Physical physical, Operation operation, Operands o) {
    switch (operation) {
    case OPERATION_ADD: real_by_shape(physical, OPERATION_ADD, o); break;
    case OPERATION_SUBTRACT: real_by_shape(physical, OPERATION_SUBTRACT, o); break;
    case OPERATION_MULTIPLY: real_by_shape(physical, OPERATION_MULTIPLY, o); break;
    case OPERATION_DIVIDE: real_by_shape(physical, OPERATION_DIVIDE, o); break;
    case OPERATION_REMAINDER: real_by_shape(physical, OPERATION_REMAINDER, o); break;
    }
}

ALWAYS_INLINE void real_by_type(Physical physical, Operation operation, Operands o) {
    switch (physical) {
        FLOAT_CASES(real_by_operation, operation, o);
    default: UNREACHABLE();
    }
}

static void real_portable(Physical physical, Operation operation, Operands o) { real_by_type(physical, operation, o); }
TARGET_AVX2 static void real_avx2(Physical physical, Operation operation, Operands o) {
    real_by_type(physical, operation, o);
}

Status real_arithmetic_kernel(const ScalarCall *call, Vector *out) {
    Operation operation = (Operation)call_overload(call)->option;
    (cpu_has_avx2() ? real_avx2 : real_portable)(out->type->physical, operation, operands_of(call, out));
    return STATUS_OK;
}

ALWAYS_INLINE bool fits_signed_64(Physical physical) { return physical != PHYSICAL_I128 && physical != PHYSICAL_U64; }

/* Stops at the first row that has no result, and leaves its number in `*done`. */
ALWAYS_INLINE void division_loop(Physical physical, bool remainder, Operands o, size_t *done) {
    size_t i = 0;
    for (; i < o.count; i++) {
        Int128 a = integer_load(physical, o.left, i * o.left_step),
               b = integer_load(physical, o.right, i * o.right_step);
        if (UNLIKELY(b == 0 || (b == -1 && a == physical_range(physical).min))) {
            if (b == 0 || !remainder) break;
            a = 0;
        }
        if (fits_signed_64(physical))
            integer_store(physical, o.out, i, remainder ? (int64_t)a % (int64_t)b : (int64_t)a / (int64_t)b);
        else
            integer_store(physical, o.out, i, remainder ? a % b : a / b);
    }
    *done = i;
}

ALWAYS_INLINE void constant_division_loop(Physical physical, bool remainder, Operands o, Divisor divisor) {
    for (size_t i = 0; i < o.count; i++) {
        int64_t a = (int64_t)integer_load(physical, o.left, i), quotient = divisor_truncate(divisor, a);
        integer_store(physical, o.out, i, remainder ? a - quotient * divisor.value : quotient);
    }
}

ALWAYS_INLINE void divide(Physical physical, bool remainder, Operands o, size_t *done) {
    Int128 divisor = integer_load(physical, o.right, 0);
    if (fits_signed_64(physical) && o.left_step && !o.right_step && divisor >= 2)
        constant_division_loop(physical, remainder, o, divisor_of((int64_t)divisor));
    else
        division_loop(physical, remainder, o, done);
}

Status exact_division_kernel(const ScalarCall *call, Vector *out) {
    Operands o = operands_of(call, out);
    size_t done = o.count;
    switch (out->type->physical) {
        INTEGER_CASES(divide, call_overload(call)->option == OPERATION_REMAINDER, o, &done);
    default: UNREACHABLE();
    }
    if (done == o.count) return STATUS_OK;
    if (integer_load(out->type->physical, o.right, done * o.right_step))
        return call_overflow(call, (uint32_t)done, out->type);
    error_hint(call->error, "Dividing by nullif(divisor, 0) gives NULL instead.");
    return call_fail(call, (uint32_t)done, "division by zero");
}
