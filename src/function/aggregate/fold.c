/* function/aggregate/fold.c: aggregates that fold their values into one running number: products, careful sums,
 * other means, and bitwise operations. */
#include <math.h>

#include "function/aggregate/family.h"

typedef enum Fold { PRODUCT, KAHAN_SUM, KAHAN_MEAN, GEOMETRIC_MEAN, WEIGHTED_MEAN, BIT_AND, BIT_OR, BIT_XOR } Fold;

typedef struct RealFold {
    int64_t count;
    double total;
    double extra; /* what rounding has lost from the total; of a weighted mean, the sum of the weights */
} RealFold;

/* AND is kept as the OR of the complements, so that every fold starts from zero. */
typedef struct BitFold {
    Int128 bits;
    uint64_t has_value;
} BitFold;

static Fold fold_of(const AggregateKernel *kernel) { return (Fold) * (const int *)kernel->data; }

ALWAYS_INLINE void fold_real(Fold fold, RealFold *state, RealFold more) {
    if (fold == PRODUCT) {
        state->total = state->count ? state->total * more.total : more.total;
    } else {
        double total = state->total + more.total, taken = total - state->total;
        if (fold != WEIGHTED_MEAN) more.extra += (state->total - (total - taken)) + (more.total - taken);
        state->total = total;
        state->extra += more.extra;
    }
    state->count += more.count;
}

static Status real_update(const AggregateUpdate *update) {
    Fold fold = fold_of(update->kernel);
    AggregateUpdate dense;
    TRY(update_without_nulls(update, &dense));
    if (fold == WEIGHTED_MEAN) TRY(update_skip_nulls(&dense, 1));
    const double *values = dense.args[0].data, *weights = fold == WEIGHTED_MEAN ? dense.args[1].data : NULL;
    for (size_t i = 0; i < dense.pair_count; i++) {
        uint32_t row = pair_row(&dense, i);
        RealFold one = {1, values[row], 0};
        if (weights) one = (RealFold){1, one.total * weights[row], weights[row]};
        if (fold == GEOMETRIC_MEAN) {
            if (one.total <= 0)
                return error_set(dense.error, STATUS_VALUE, "geomean takes positive numbers, not %g", one.total);
            one.total = log(one.total);
        }
        fold_real(fold, pair_state(&dense, i), one);
    }
    return STATUS_OK;
}

static Status real_combine(const AggregateCombine *combine) {
    for (size_t i = 0; i < combine->pair_count; i++) {
        const RealFold *source = combine_source(combine, i);
        if (source->count) fold_real(fold_of(combine->kernel), combine_target(combine, i), *source);
    }
    return STATUS_OK;
}

static double real_result(Fold fold, const RealFold *state) {
    if (fold == WEIGHTED_MEAN) return real_canonical(state->total / state->extra);
    double total = isfinite(state->total) && fold != PRODUCT ? state->total + state->extra : state->total;
    if (fold == PRODUCT || fold == KAHAN_SUM) return total;
    return fold == KAHAN_MEAN ? total / (double)state->count : exp(total / (double)state->count);
}

static Status real_finish(const AggregateFinish *finish, Vector *out) {
    TRY(vector_own_validity(finish->arena, out));
    for (size_t i = 0; i < out->count; i++) {
        const RealFold *state = state_at(finish->states, i);
        ((double *)out->data)[i] = real_result(fold_of(finish->kernel), state);
        out->valid[i] = state->count > 0;
    }
    return STATUS_OK;
}

static Status bind_real(AggregateBinding *binding) {
    static const AggregateOps ops = {.update = real_update, .combine = real_combine, .finish = real_finish};
    binding->kernel = (AggregateKernel){.ops = &ops,
                                        .data = &binding->function->option,
                                        .result = type_of(TYPE_DOUBLE),
                                        .state_bytes = sizeof(RealFold)};
    return aggregate_take_doubles(binding);
}

ALWAYS_INLINE void fold_bits(Fold fold, BitFold *state, Int128 bits) {
    *state = (BitFold){fold == BIT_XOR ? state->bits ^ bits : state->bits | bits, true};
}

ALWAYS_INLINE void bits_loop(Physical physical, Fold fold, const AggregateUpdate *update) {
    Int128 flip = fold == BIT_AND ? -1 : 0;
    for (size_t i = 0; i < update->pair_count; i++)
        fold_bits(fold, pair_state(update, i), integer_load(physical, update->args->data, pair_row(update, i)) ^ flip);
}

static Status bits_update(const AggregateUpdate *update) {
    AggregateUpdate dense;
    TRY(update_without_nulls(update, &dense));
    switch (dense.kernel->argument->physical) {
        INTEGER_CASES(bits_loop, fold_of(dense.kernel), &dense);
    default: UNREACHABLE();
    }
    return STATUS_OK;
}

static Status bits_combine(const AggregateCombine *combine) {
    for (size_t i = 0; i < combine->pair_count; i++) {
        const BitFold *source = combine_source(combine, i);
        if (source->has_value) fold_bits(fold_of(combine->kernel), combine_target(combine, i), source->bits);
    }
    return STATUS_OK;
}

static Status bits_finish(const AggregateFinish *finish, Vector *out) {
    TRY(vector_own_validity(finish->arena, out));
    for (size_t i = 0; i < out->count; i++) {
        const BitFold *state = state_at(finish->states, i);
        integer_store(out->type->physical, out->data, i,
                      fold_of(finish->kernel) == BIT_AND ? ~state->bits : state->bits);
        out->valid[i] = state->has_value != 0;
    }
    return STATUS_OK;
}

static Status bind_bits(AggregateBinding *binding) {
    static const AggregateOps ops = {.update = bits_update, .combine = bits_combine, .finish = bits_finish};
    Argument *arg = binding->args;
    if (arg->type->id == TYPE_NULL) arg->type = type_of(TYPE_BIGINT);
    if (!type_is_integer(arg->type)) return aggregate_refuse_argument(binding, "an integer");
    binding->kernel = (AggregateKernel){.ops = &ops,
                                        .data = &binding->function->option,
                                        .result = arg->type,
                                        .state_bytes = sizeof(BitFold),
                                        .ignores_duplicates = binding->function->option != BIT_XOR};
    return STATUS_OK;
}

const AggregateFunction fold_functions[] = {
    {"product", NULL, "product(x)", "The product, as DOUBLE.", 1, 1, bind_real, .option = PRODUCT},
    {"fsum", "kahan_sum sumkahan", "fsum(x)", "The sum as DOUBLE, making up for rounding.", 1, 1, bind_real,
     .option = KAHAN_SUM},
    {"favg", NULL, "favg(x)", "The mean, from that sum.", 1, 1, bind_real, .option = KAHAN_MEAN},
    {"geomean", "geometric_mean", "geomean(x)", "The geometric mean of positive numbers.", 1, 1, bind_real,
     .option = GEOMETRIC_MEAN},
    {"weighted_avg", "wavg avg_weighted", "weighted_avg(x, weight)", "The mean, counting each value by its weight.", 2,
     2, bind_real, .option = WEIGHTED_MEAN},
    {"bit_and", "group_bit_and", "bit_and(x)", "The bits that every integer has.", 1, 1, bind_bits, .option = BIT_AND},
    {"bit_or", "group_bit_or", "bit_or(x)", "The bits that some integer has.", 1, 1, bind_bits, .option = BIT_OR},
    {"bit_xor", "group_bit_xor", "bit_xor(x)", "The bits that an odd number of the integers have.", 1, 1, bind_bits,
     .option = BIT_XOR},
    {0},
};
