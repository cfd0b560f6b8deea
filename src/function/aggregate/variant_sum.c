/* function/aggregate/variant_sum.c: sum and avg of Variants.
 *
 * Exact numbers are added apart from doubles, and at the greatest scale, so their total does not depend on the order of
 * the rows. A value that is no number is remembered rather than refused at once: a window may add up rows that no
 * frame has. */
#include "function/aggregate/family.h"
#include "types/decimal.h"
#include "types/variant.h"

/* The total is whole + wraps * 2^128 + fraction / 10^38 + real. */
typedef struct VariantSum {
    Int128 whole;
    UInt128 fraction; /* below 10^38 */
    double real;
    int64_t wraps, count;
    TypeId refused; /* of some value that is no number; else TYPE_NULL */
    bool has_real;
} VariantSum;

#define FRACTION_UNIT ((UInt128)powers_of_ten[DECIMAL_MAX_DIGITS])

static void add_whole(VariantSum *sum, Int128 value) {
    __int128 whole;
    if (UNLIKELY(__builtin_add_overflow(sum->whole, value, &whole))) sum->wraps += value < 0 ? -1 : 1;
    sum->whole = whole;
}

static void add_fraction(VariantSum *sum, UInt128 fraction) {
    sum->fraction += fraction;
    bool carries = sum->fraction >= FRACTION_UNIT;
    sum->fraction -= carries ? FRACTION_UNIT : 0;
    add_whole(sum, carries);
}

static void add_number(VariantSum *sum, const Value *number) {
    uint32_t scale = number->type->scale;
    sum->count++;
    if (type_is_float(number->type)) {
        sum->real += number->real;
        sum->has_real = true;
    } else if (!scale) {
        add_whole(sum, number->integer);
    } else {
        Int128 whole = integer_divide(number->integer, powers_of_ten[scale], ROUND_DOWN);
        UInt128 rest = (UInt128)number->integer - (UInt128)whole * (UInt128)powers_of_ten[scale];
        add_whole(sum, whole);
        add_fraction(sum, rest * (UInt128)powers_of_ten[DECIMAL_MAX_DIGITS - scale]);
    }
}

static Status variant_sum_update(const AggregateUpdate *update) {
    AggregateUpdate dense;
    TRY(update_without_nulls(update, &dense));
    const Str *variants = dense.args->data;
    for (size_t i = 0; i < dense.pair_count; i++) {
        VariantSum *sum = pair_state(&dense, i);
        Str variant = variants[pair_row(&dense, i)];
        int64_t integer;
        if (variant_small_integer(variant, &integer)) {
            add_whole(sum, integer);
            sum->count++;
            continue;
        }
        VariantRef ref = variant_root(variant);
        VariantKind kind = variant_ref_kind(ref);
        if (kind == VARIANT_NUMBER) {
            Value number = variant_ref_number(ref);
            add_number(sum, &number);
        } else if (kind != VARIANT_NULL && sum->refused == TYPE_NULL) {
            sum->refused = variant_ref_type(ref);
        }
    }
    return STATUS_OK;
}

static Status variant_sum_combine(const AggregateCombine *combine) {
    for (size_t i = 0; i < combine->pair_count; i++) {
        VariantSum *to = combine_target(combine, i), from = *(const VariantSum *)combine_source(combine, i);
        add_whole(to, from.whole);
        add_fraction(to, from.fraction);
        to->real += from.real;
        to->wraps += from.wraps;
        to->count += from.count;
        to->has_real |= from.has_real;
        if (to->refused == TYPE_NULL) to->refused = from.refused;
    }
    return STATUS_OK;
}

/* False if the exact part has too many digits. */
static bool exact_total(const VariantSum *sum, Int128 *unscaled, uint32_t *scale) {
    *unscaled = sum->whole;
    *scale = 0;
    if (sum->wraps || !sum->fraction) return !sum->wraps;
    bool borrows = sum->whole < 0;
    Int128 fraction = (Int128)sum->fraction - (borrows ? (Int128)FRACTION_UNIT : 0);
    *scale = DECIMAL_MAX_DIGITS;
    for (uint32_t zeros = 32; zeros; zeros /= 2) {
        if (zeros >= *scale || fraction % powers_of_ten[zeros]) continue;
        fraction /= powers_of_ten[zeros];
        *scale -= zeros;
    }
    Int128 whole = sum->whole + borrows;
    if (integer_magnitude(whole) >= (UInt128)powers_of_ten[DECIMAL_MAX_DIGITS - *scale]) return false;
    *unscaled = whole * powers_of_ten[*scale] + fraction;
    return true;
}

static long double approximate_total(const VariantSum *sum) {
    Int128 unscaled;
    uint32_t scale;
    if (exact_total(sum, &unscaled, &scale))
        return (long double)unscaled / (long double)powers_of_ten[scale] + sum->real;
    return (long double)sum->wraps * 0x1p128L + (long double)sum->whole +
           (long double)sum->fraction / (long double)FRACTION_UNIT + sum->real;
}

static Status check_numbers(const AggregateFinish *finish, const char *name, const VariantSum *sum) {
    if (sum->refused == TYPE_NULL) return STATUS_OK;
    error_hint(finish->error, "Use %s(TRY_CAST(x AS DOUBLE)) to leave out what does not convert.", name);
    return error_set(finish->error, STATUS_VALUE, "%s takes numbers, not a Variant of type %s", name,
                     variant_type_name(sum->refused));
}

static Status variant_sum_finish(const AggregateFinish *finish, Vector *out) {
    VariantBuilder builder = variant_builder(finish->arena);
    TRY(vector_own_validity(finish->arena, out));
    for (size_t i = 0; i < out->count; i++) {
        const VariantSum *sum = state_at(finish->states, i);
        Int128 unscaled;
        uint32_t scale;
        TRY(check_numbers(finish, "sum", sum));
        if (sum->has_real) {
            variant_add_real(&builder, (double)approximate_total(sum), false);
        } else if (exact_total(sum, &unscaled, &scale)) {
            variant_add_exact(&builder, unscaled, scale);
        } else {
            error_hint(finish->error, "Cast the argument to DOUBLE for an approximate sum.");
            return error_set(finish->error, STATUS_VALUE, "overflow in sum: the result has more than %d digits",
                             DECIMAL_MAX_DIGITS);
        }
        TRY(variant_finish(&builder, finish->error, &((Str *)out->data)[i]));
        out->valid[i] = sum->count != 0;
    }
    return STATUS_OK;
}

static Status variant_avg_finish(const AggregateFinish *finish, Vector *out) {
    TRY(vector_own_validity(finish->arena, out));
    for (size_t i = 0; i < out->count; i++) {
        const VariantSum *sum = state_at(finish->states, i);
        TRY(check_numbers(finish, "avg", sum));
        ((double *)out->data)[i] = (double)(approximate_total(sum) / (long double)MAX(sum->count, 1));
        out->valid[i] = sum->count != 0;
    }
    return STATUS_OK;
}

Status aggregate_bind_variant_sum(AggregateBinding *binding, bool is_mean) {
    static const AggregateOps of_sum = {variant_sum_update, variant_sum_combine, variant_sum_finish, NULL};
    static const AggregateOps of_avg = {variant_sum_update, variant_sum_combine, variant_avg_finish, NULL};
    binding->kernel = (AggregateKernel){.ops = is_mean ? &of_avg : &of_sum,
                                        .result = type_of(is_mean ? TYPE_DOUBLE : TYPE_VARIANT),
                                        .state_bytes = sizeof(VariantSum)};
    return STATUS_OK;
}
