/* function/cast/number.c: casts among BOOLEAN, the integers, DECIMAL, FLOAT and DOUBLE.
 *
 * convert_number defines them all. The usual ones also have loops that run over every slot, NULL or not, and only
 * say whether all converted; if not, the batch is done again a value at a time. */
#include <math.h>

#include "base/cpu.h"
#include "function/cast/family.h"
#include "function/scalar.h"
#include "types/decimal.h"
#include "types/divisor.h"

static bool convert_real(double real, Value *out) {
    const Type *to = out->type;
    if (type_is_float(to)) {
        out->real = to->id == TYPE_FLOAT ? (float)real : real;
        return !isinf(out->real) || isinf(real);
    }
    double whole = to->id == TYPE_DECIMAL ? round(real * real_powers_of_ten[to->scale]) : nearbyint(real);
    return integer_from_double(whole, &out->integer) && range_holds(type_range(to), out->integer);
}

static bool convert_number(const Cast *cast, const Value *in, Value *out) {
    (void)cast;
    const Type *from = in->type, *to = out->type;
    if (to->id == TYPE_BOOLEAN)
        out->integer = type_is_float(from) ? in->real != 0 : in->integer != 0;
    else if (type_is_float(from))
        return convert_real(in->real, out);
    else if (to->id == TYPE_FLOAT)
        out->real = decimal_to_float(in->integer, from->scale);
    else if (to->id == TYPE_DOUBLE)
        out->real = decimal_to_double(in->integer, from->scale);
    else
        return decimal_rescale(in->integer, from->scale, to->scale, &out->integer) &&
               range_holds(type_range(to), out->integer);
    return true;
}

/* The values of an exact type that fit another, of no smaller scale. */
static IntegerRange fitting_range(const Type *from, const Type *to) {
    IntegerRange source = type_range(from), target = type_range(to);
    Int128 factor = powers_of_ten[to->scale - from->scale];
    if (factor > 1) target = (IntegerRange){target.min / factor, target.max / factor};
    return (IntegerRange){MAX(source.min, target.min), MIN(source.max, target.max)};
}

static bool always_fits(const Type *from, const Type *to) {
    IntegerRange source = type_range(from), target = type_range(to);
    return decimal_rescale(source.min, from->scale, to->scale, &source.min) && source.min >= target.min &&
           decimal_rescale(source.max, from->scale, to->scale, &source.max) && source.max <= target.max;
}

ALWAYS_INLINE void range_loop(Physical from, const void *in, size_t count, IntegerRange range, bool *within) {
    uint64_t outside = 0, min = (uint64_t)range.min, span = (uint64_t)range.max - min;
    for (size_t i = 0; i < count; i++)
        outside |= from == PHYSICAL_I128 ? !range_holds(range, integer_load(from, in, i))
                                         : (uint64_t)integer_load(from, in, i) - min > span;
    *within = !outside;
}

ALWAYS_INLINE bool all_within(const Vector *in, IntegerRange range) {
    bool within;
    switch (in->type->physical) {
        INTEGER_CASES(range_loop, in->data, in->count, range, &within);
    default: UNREACHABLE();
    }
    return within;
}

ALWAYS_INLINE void resize_loop(Physical to, Physical from, const void *in, size_t count, void *restrict out) {
    for (size_t i = 0; i < count; i++) {
        if (to == PHYSICAL_F32)
            ((float *)out)[i] = (float)integer_load(from, in, i);
        else if (to == PHYSICAL_F64)
            ((double *)out)[i] = (double)integer_load(from, in, i);
        else
            integer_store(to, out, i, integer_load(from, in, i));
    }
}

/* An integer is stored by its width alone, whatever its sign. */
ALWAYS_INLINE void resize_from(Physical from, const Vector *in, Vector *out) {
    switch (out->type->physical) {
        FLOAT_CASES(resize_loop, from, in->data, in->count, out->data);
    case PHYSICAL_U8:
    case PHYSICAL_I8: resize_loop(PHYSICAL_I8, from, in->data, in->count, out->data); break;
    case PHYSICAL_U16:
    case PHYSICAL_I16: resize_loop(PHYSICAL_I16, from, in->data, in->count, out->data); break;
    case PHYSICAL_U32:
    case PHYSICAL_I32: resize_loop(PHYSICAL_I32, from, in->data, in->count, out->data); break;
    case PHYSICAL_U64:
    case PHYSICAL_I64: resize_loop(PHYSICAL_I64, from, in->data, in->count, out->data); break;
    default: resize_loop(PHYSICAL_I128, from, in->data, in->count, out->data); break;
    }
}

ALWAYS_INLINE void resize(const Vector *in, Vector *out) {
    switch (in->type->physical) {
        INTEGER_CASES(resize_from, in, out);
    default: UNREACHABLE();
    }
}

ALWAYS_INLINE void scale_up_loop(Physical physical, void *data, size_t count, UInt128 factor) {
    for (size_t i = 0; i < count; i++)
        integer_store(physical, data, i, (Int128)((UInt128)integer_load(physical, data, i) * factor));
}

static bool scale_down_loop(const Vector *in, Vector *out) {
    Divisor divisor = divisor_of((int64_t)powers_of_ten[in->type->scale - out->type->scale]);
    const int64_t *values = in->data, half = divisor.value / 2, limit = (int64_t)type_range(out->type).max;
    int64_t *results = out->data;
    bool fits = true;
    for (size_t i = 0, count = in->count; i < count; i++) {
        results[i] =
            divisor_truncate(divisor, (int64_t)((uint64_t)values[i] + (uint64_t)(values[i] < 0 ? -half : half)));
        fits &= (results[i] <= limit) & (results[i] >= -limit);
    }
    return fits;
}

ALWAYS_INLINE bool exact_loops(const Vector *in, Vector *out) {
    const Type *from = in->type, *to = out->type;
    if (to->id == TYPE_BOOLEAN || (from->scale && to->id == TYPE_FLOAT)) return false;
    if (type_is_float(to)) {
        if (from->scale && !all_within(in, (IntegerRange){-DOUBLE_EXACT_MAX, DOUBLE_EXACT_MAX})) return false;
    } else {
        if (to->scale < from->scale)
            return from->physical == PHYSICAL_I64 && to->physical == PHYSICAL_I64 && scale_down_loop(in, out);
        if (!always_fits(from, to) && !all_within(in, fitting_range(from, to))) return false;
        if (to->scale == from->scale && physical_bytes(to->physical) == physical_bytes(from->physical)) {
            out->data = in->data;
            return true;
        }
    }
    resize(in, out);
    if (to->scale == from->scale) return true;
    size_t count = in->count;
    if (to->id == TYPE_DOUBLE) {
        double *reals = out->data, divisor = real_powers_of_ten[from->scale];
        for (size_t i = 0; i < count; i++) reals[i] /= divisor;
    } else if (to->physical == PHYSICAL_I64) {
        scale_up_loop(PHYSICAL_I64, out->data, count, (UInt128)powers_of_ten[to->scale - from->scale]);
    } else {
        scale_up_loop(PHYSICAL_I128, out->data, count, (UInt128)powers_of_ten[to->scale - from->scale]);
    }
    return true;
}

ALWAYS_INLINE bool round_loop(Physical to, Physical from, const void *in, size_t count, void *restrict out) {
    const double limit = to == PHYSICAL_I32 ? INT32_MAX : 0x1p50;
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        double real = real_load(from, in, i);
        outside |= fabs(real) <= limit ? 0 : 1;
        integer_store(to, out, i, small_double_to_integer(real));
    }
    return !outside;
}

ALWAYS_INLINE bool to_decimal_loop(Physical from, const void *in, size_t count, const Type *to, int64_t *restrict out) {
    double factor = real_powers_of_ten[to->scale], limit = real_powers_of_ten[to->precision];
    for (size_t i = 0; i < count; i++) {
        double scaled = add_half_away(real_load(from, in, i) * factor);
        if (!(fabs(scaled) < limit)) return false;
        out[i] = (int64_t)scaled;
    }
    return true;
}

ALWAYS_INLINE bool real_loops(Physical from, const void *in, size_t count, const Type *to, void *restrict out) {
    uint32_t infinite = 0;
    switch (to->id) {
    case TYPE_INTEGER: return round_loop(PHYSICAL_I32, from, in, count, out);
    case TYPE_BIGINT: return round_loop(PHYSICAL_I64, from, in, count, out);
    case TYPE_DECIMAL: return to->physical == PHYSICAL_I64 && to_decimal_loop(from, in, count, to, out);
    case TYPE_DOUBLE:
        for (size_t i = 0; i < count; i++) ((double *)out)[i] = real_load(from, in, i);
        return true;
    case TYPE_FLOAT:
        for (size_t i = 0; i < count; i++) {
            float narrow = (float)real_load(from, in, i);
            infinite |= fabsf(narrow) == INFINITY;
            ((float *)out)[i] = narrow;
        }
        return !infinite;
    default: return false;
    }
}

ALWAYS_INLINE bool loops(const Vector *in, Vector *out) {
    if (in->type->id == TYPE_FLOAT) return real_loops(PHYSICAL_F32, in->data, in->count, out->type, out->data);
    if (in->type->id == TYPE_DOUBLE) return real_loops(PHYSICAL_F64, in->data, in->count, out->type, out->data);
    return exact_loops(in, out);
}

static bool loops_portable(const Vector *in, Vector *out) { return loops(in, out); }
TARGET_AVX2 static bool loops_avx2(const Vector *in, Vector *out) { return loops(in, out); }

static Status run(const Cast *cast) {
    if ((cpu_has_avx2() ? loops_avx2 : loops_portable)(cast->in, cast->out)) return STATUS_OK;
    return cast_each_value(cast, convert_number);
}

static bool is_number(const Type *type) { return type->id == TYPE_BOOLEAN || type_is_numeric(type); }
static bool covers(const Type *from, const Type *to) { return is_number(from) && is_number(to); }

/* Long decimals round twice, and so could step back where that begins. */
static bool decimal_to_real_keeps_order(const Type *from) {
    if (!from->scale) return true;

    return from->physical == PHYSICAL_I64 &&
           decimal_to_double(DOUBLE_EXACT_MAX + 1, from->scale) >= decimal_to_double(DOUBLE_EXACT_MAX, from->scale);
}

static uint32_t flags(const Type *from, const Type *to) {
    if (to->id == TYPE_BOOLEAN) return FUNCTION_CANNOT_FAIL;
    if (type_is_float(from)) return to->id == TYPE_DOUBLE ? FUNCTION_CANNOT_FAIL | FUNCTION_KEEPS_ORDER : 0;
    if (type_is_float(to)) return FUNCTION_CANNOT_FAIL | (decimal_to_real_keeps_order(from) ? FUNCTION_KEEPS_ORDER : 0);
    return FUNCTION_KEEPS_ORDER | (always_fits(from, to) ? FUNCTION_CANNOT_FAIL : 0);
}

const CastFamily number_casts = {covers, flags, run};
