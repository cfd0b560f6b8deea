/* function/scalar/bits.c: integers as bits. */
#include "function/scalar/families.h"
#include "types/decimal.h"

typedef enum BitOperation { BIT_AND, BIT_OR, BIT_XOR } BitOperation;

ALWAYS_INLINE void bitwise_loop(Physical physical, BitOperation operation, const Vector *args, Vector *out) {
    const void *left = args[0].data, *right = args[1].data;
    void *results = out->data;
    size_t left_step = vector_step(&args[0]), right_step = vector_step(&args[1]), count = out->count;
    for (size_t i = 0; i < count; i++) {
        Int128 a = integer_load(physical, left, i * left_step), b = integer_load(physical, right, i * right_step);
        integer_store(physical, results, i, operation == BIT_AND ? a & b : operation == BIT_OR ? a | b : a ^ b);
    }
}

static Status bitwise_kernel(const ScalarCall *call, Vector *out) {
    switch (out->type->physical) {
        INTEGER_CASES(bitwise_loop, (BitOperation)call_overload(call)->option, call->args, out);
    default: UNREACHABLE();
    }
    return STATUS_OK;
}

static Status not_row(const Row *row) { return row_give_integer(row, ~row_integer(row, 0)); }

static int width_in_bits(const Row *row) { return (int)physical_bytes(row_type(row, 0)->physical) * 8; }

static Status shift_left_row(const Row *row) {
    Int128 value = row_integer(row, 0), shift = row_integer(row, 1);
    if (value < 0 || shift < 0) return row_fail(row, "negative number");
    if (!value) return row_give_integer(row, 0);
    if (shift >= width_in_bits(row) || value > type_range(row->out->type).max >> shift) return row_overflow(row);
    return row_give_integer(row, value << shift);
}

static Status shift_right_row(const Row *row) {
    Int128 shift = row_integer(row, 1);
    return row_give_integer(row, shift < 0 || shift >= width_in_bits(row) ? 0 : row_integer(row, 0) >> shift);
}

static Status bit_count_row(const Row *row) {
    UInt128 bits = (UInt128)row_integer(row, 0) << (128 - width_in_bits(row));
    return row_give_integer(row, __builtin_popcountll((uint64_t)bits) + __builtin_popcountll((uint64_t)(bits >> 64)));
}

#define BITWISE(operation)                                                                                             \
    OVERLOADS(                                                                                                         \
        {{EACH, EACH}, EACH, .each = INTEGER_TYPES, .kernel = bitwise_kernel, .option = (operation), .flags = SAFE})

static const ScalarFunction functions[] = {
    {"&", NULL, "a & b", "The bits that are set in both.", BITWISE(BIT_AND)},
    {"|", NULL, "a | b", "The bits that are set in either.", BITWISE(BIT_OR)},
    {"xor", NULL, "xor(a, b)", "The bits that are set in just one.", BITWISE(BIT_XOR)},
    {"~", "bit_not", "~a", "Every bit inverted.",
     OVERLOADS({{EACH}, EACH, .each = INTEGER_TYPES, .row = not_row, .flags = SAFE})},
    {"<<", "shift_left", "a << count", "Shifts left. Losing a bit is an error.",
     OVERLOADS({{EACH, EACH}, EACH, .each = INTEGER_TYPES, .row = shift_left_row})},
    {">>", "shift_right", "a >> count", "Shifts right, keeping the sign; 0 if `count` is out of range.",
     OVERLOADS({{EACH, EACH}, EACH, .each = INTEGER_TYPES, .row = shift_right_row, .flags = SAFE})},
    {"bit_count", NULL, "bit_count(integer)", "The number of bits that are set.",
     OVERLOADS(
         {{EACH}, TYPE_TINYINT, .each = TYPE_SPAN(TYPE_TINYINT, TYPE_BIGINT), .row = bit_count_row, .flags = SAFE},
         {{TYPE_HUGEINT}, TYPE_SMALLINT, .row = bit_count_row, .flags = SAFE})},
};

const ScalarFamily bit_functions = {"Bits", functions, COUNT_OF(functions)};
