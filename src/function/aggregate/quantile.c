/* function/aggregate/quantile.c: medians and quantiles.
 *
 * A state is a log of the values. Those that fit a word are kept as their ranks, and found by selection; the rest are
 * kept as rows, and sorted. The approximate functions keep a sketch of the ranks instead of a log. */
#include <math.h>

#include "function/aggregate/log.h"
#include "function/aggregate/rank_sketch.h"
#include "function/aggregate/selector.h"
#include "types/calendar.h"
#include "types/decimal.h"

typedef enum Method { DISCRETE, CONTINUOUS, ROUNDED, MEDIAN, DEVIATION, PERCENT } Method;

enum { APPROXIMATE = 8 }; /* beside the method, in a function's option */

/* A fraction is also kept in these parts, so that 0.1 of 30 rows is exactly 3. */
#define FRACTION_PARTS INT64_C(1000000000000000)

typedef struct Fraction {
    double real;
    int64_t parts;
    bool from_top;
} Fraction;

typedef struct Quantiles {
    Method method; /* DISCRETE, CONTINUOUS, ROUNDED or DEVIATION */
    const Type *answer;
    Fraction *fractions;
    uint32_t count;
    bool is_list;
} Quantiles;

/* One group's values in ascending order: one of the last three is set. */
typedef struct Ordered {
    Arena *arena;
    const Type *type;
    size_t count;
    Selector *selector;
    const RankedValues *ranked;
    const RankSummary *summary;
} Ordered;

static Status value_at(const Ordered *ordered, size_t position, bool from_top, Value *out) {
    if (from_top) position = ordered->count - 1 - position;
    const RankedValues *ranked = ordered->ranked;
    if (ranked) return vector_get(ordered->arena, ranked->values, ranked->row_at(ranked, (uint32_t)position), out);
    uint64_t rank = ordered->summary ? rank_summary_find(ordered->summary, position) : 0;
    if (!ordered->summary) TRY(selector_find(ordered->selector, position, &rank));
    *out = word_from_rank(ordered->type, rank);
    return STATUS_OK;
}

static double as_real(const Value *value) { return type_is_float(value->type) ? value->real : (double)value->integer; }

/* A decimal drops the digits that it has no room for; other whole numbers round. */
static Value interpolate(const Value *low, const Value *high, double share, const Type *type) {
    if (type_is_float(type)) {
        double a = as_real(low), b = as_real(high), real = a == b || share == 0 ? a : a * (1 - share) + b * share;
        return (Value){.type = type, .real = type->id == TYPE_FLOAT ? (float)real : real_canonical(real)};
    }
    if (share == 0 || (type_is_timestamp(type) && !timestamp_is_finite((int64_t)low->integer))) return *low;
    if (type_is_timestamp(type) && !timestamp_is_finite((int64_t)high->integer)) return *high;
    bool falls = high->integer < low->integer;
    UInt128 from = (UInt128)low->integer, to = (UInt128)high->integer, distance = falls ? from - to : to - from;
    double step = (double)distance * share, whole = type->id == TYPE_DECIMAL ? floor(step) : round(step);
    UInt128 moved = MIN((UInt128)whole, distance);
    Int128 result = (Int128)(falls ? from - moved : from + moved);
    if (type->id == TYPE_DECIMAL && whole != step && (falls ? result > 0 : result < 0)) result += falls ? -1 : 1;
    return value_integer(type, result);
}

static Status find_quantile(const Ordered *ordered, Method method, Fraction fraction, const Type *type, Value *out) {
    if (method == DISCRETE) {
        Int128 rows = integer_divide((Int128)ordered->count * fraction.parts, FRACTION_PARTS, ROUND_UP);
        return value_at(ordered, (size_t)MAX(rows, 1) - 1, fraction.from_top, out);
    }
    double position = (double)(ordered->count - 1) * fraction.real, share = position - floor(position);
    Value low, high;
    TRY(value_at(ordered, (size_t)position, fraction.from_top, &low));
    high = low;
    if (share > 0) TRY(value_at(ordered, (size_t)position + 1, fraction.from_top, &high));
    *out = interpolate(&low, &high, share, type);
    return STATUS_OK;
}

/* Replaces the numbers by their distances from the median. */
static Status find_deviation(Ordered ordered, Fraction half, const Type *type, Value *out) {
    Selector *selector = ordered.selector;
    assert(selector);
    Value median;
    TRY(find_quantile(&ordered, CONTINUOUS, half, ordered.type, &median));
    for (size_t i = 0; i < ordered.count; i++) {
        TRY(pace_item(ordered.arena->budget, i));
        Value value = word_from_rank(ordered.type, selector->numbers[i]);
        if (type_is_float(type))
            selector->numbers[i] = real_rank(fabs(value.real - median.real));
        else
            selector->numbers[i] =
                (uint64_t)MIN(integer_magnitude(value.integer - median.integer), INT64_MAX) ^ RANK_SIGN;
    }
    selector->cut_count = 0;
    TRY(find_quantile(&ordered, CONTINUOUS, half, ordered.type, out));
    if (type->id != TYPE_INTERVAL) return STATUS_OK;
    int64_t micros = (int64_t)out->integer / (type_has_nanos(ordered.type) ? NANOS_PER_MICRO : 1);
    *out = (Value){.type = type, .interval = {0, (int32_t)(micros / MICROS_PER_DAY), micros % MICROS_PER_DAY}};
    return STATUS_OK;
}

static Status answer(const AggregateKernel *kernel, const Ordered *ordered, Value *out) {
    const Quantiles *quantiles = kernel->data;
    if (quantiles->method == DEVIATION) return find_deviation(*ordered, *quantiles->fractions, quantiles->answer, out);
    Value *items = out;
    if (quantiles->is_list) {
        TRY(ARENA_ARRAY(ordered->arena, quantiles->count, &items));
        *out = (Value){.type = kernel->result, .items = items, .item_count = quantiles->count};
    }
    for (uint32_t i = 0; i < quantiles->count; i++)
        TRY(find_quantile(ordered, quantiles->method, quantiles->fractions[i], quantiles->answer, &items[i]));
    return STATUS_OK;
}

static Status finish_ranked(const AggregateFinish *finish, const RankedValues *ranked, Value *out) {
    return answer(finish->kernel,
                  &(Ordered){finish->arena, finish->kernel->argument, ranked->count, NULL, ranked, NULL}, out);
}

static Status words_update(const AggregateUpdate *update) {
    AggregateUpdate dense;
    uint64_t *ranks;
    TRY(update_without_nulls(update, &dense));
    TRY(update_ranks(&dense, &ranks));
    for (size_t i = 0; i < dense.pair_count; i++) {
        uint8_t *record;
        TRY(log_append(dense.arena, pair_state(&dense, i), sizeof *ranks, &record));
        store_u64(record, ranks[i]);
    }
    return STATUS_OK;
}

static Status words_finish(const AggregateFinish *finish, Vector *out) {
    size_t longest = 0;
    for (size_t i = 0; i < out->count; i++)
        longest = MAX(longest, ((const Log *)state_at(finish->states, i))->record_count);
    Selector selector = {.pacer = {finish->arena->budget, 0}};
    Value *answers;
    TRY(ARENA_ARRAY(finish->arena, longest, &selector.numbers));
    TRY(ARENA_ARRAY(finish->arena, out->count, &answers));
    for (size_t i = 0; i < out->count; i++) {
        const Log *log = state_at(finish->states, i);
        answers[i] = value_null(out->type);
        if (!log->record_count) continue;
        TRY(log_copy(log, &selector.pacer, selector.numbers));
        selector.count = log->record_count;
        selector.cut_count = 0;
        Ordered ordered = {finish->arena, finish->kernel->argument, selector.count, &selector, NULL, NULL};
        TRY(answer(finish->kernel, &ordered, &answers[i]));
    }
    return vector_from_values(finish->arena, out->type, answers, out->count, out);
}

static Status sketch_update(const AggregateUpdate *update) {
    AggregateUpdate dense;
    uint64_t *ranks;
    TRY(update_without_nulls(update, &dense));
    TRY(update_ranks(&dense, &ranks));
    if (!dense.groups)
        return rank_sketch_add(dense.arena, dense.scratch, state_at(dense.states, 0), ranks, dense.pair_count);
    for (size_t i = 0; i < dense.pair_count; i++)
        TRY(rank_sketch_add_one(dense.arena, dense.scratch, pair_state(&dense, i), ranks[i]));
    return STATUS_OK;
}

static Status sketch_combine(const AggregateCombine *combine) {
    for (size_t i = 0; i < combine->pair_count; i++)
        TRY(rank_sketch_merge(combine->arena, combine->scratch, combine_target(combine, i),
                              combine_source(combine, i)));
    return STATUS_OK;
}

static Status sketch_finish(const AggregateFinish *finish, Vector *out) {
    Arena *scratch;
    Value *answers;
    Selector selector = {.pacer = {finish->arena->budget, 0}};
    TRY(arena_new_child(finish->arena, &scratch));
    TRY(ARENA_ARRAY(finish->arena, out->count, &answers));
    for (size_t i = 0; i < out->count; i++) {
        const RankSketch *sketch = state_at(finish->states, i);
        Ordered ordered = {.arena = finish->arena, .type = finish->kernel->argument};
        RankSummary summary;
        answers[i] = value_null(out->type);
        arena_reset(scratch);
        if (sketch->tower) {
            TRY(rank_sketch_summarize(scratch, sketch, &summary));
            ordered.count = summary.total;
            ordered.summary = &summary;
            TRY(pace(&selector.pacer, summary.count * sizeof(uint64_t)));
        } else if (sketch->exact.count) {
            TRY(ARENA_COPY(scratch, sketch->exact.items, sketch->exact.count, &selector.numbers));
            ordered.count = selector.count = sketch->exact.count;
            selector.cut_count = 0;
            ordered.selector = &selector;
        }
        if (ordered.count) TRY(answer(finish->kernel, &ordered, &answers[i]));
    }
    arena_destroy(scratch);
    return vector_from_values(finish->arena, out->type, answers, out->count, out);
}

static Status rows_update(const AggregateUpdate *update) {
    AggregateUpdate dense;
    TRY(update_without_nulls(update, &dense));
    return log_add_rows(&dense, 1);
}

typedef struct SortedRows {
    RankedValues base;
    const uint32_t *rows;
} SortedRows;

static uint32_t sorted_row_at(const RankedValues *ranked, uint32_t rank) {
    return ((const SortedRows *)ranked)->rows[rank];
}

static Status rows_finish(const AggregateFinish *finish, Vector *out) {
    ListEntry *ranges;
    Vector *values;
    Value *answers;
    uint32_t *order;
    TRY(ARENA_ARRAY(finish->arena, out->count, &ranges));
    TRY(ARENA_ARRAY(finish->arena, out->count, &answers));
    TRY(log_read_rows(finish, out->count, &finish->kernel->argument, 1, ranges, &values));
    TRY(rows_sort(finish->arena, &(SortKeys){values, &(RowOrder){0}, 1}, ranges, out->count, &order));
    for (size_t i = 0; i < out->count; i++) {
        SortedRows sorted = {{values, ranges[i].length, sorted_row_at}, order + ranges[i].offset};
        answers[i] = value_null(out->type);
        if (ranges[i].length) TRY(finish_ranked(finish, &sorted.base, &answers[i]));
    }
    return vector_from_values(finish->arena, out->type, answers, out->count, out);
}

/* A negative fraction counts from the greatest value. `whole` is 1, or 100 for percentages. */
static Status take_fractions(AggregateBinding *binding, uint32_t arg, double whole, Quantiles *quantiles) {
    const Type *type = type_of(TYPE_DOUBLE);
    quantiles->is_list = binding->args[arg].type->id == TYPE_LIST;
    if (quantiles->is_list) TRY(type_list(binding->arena, type, &type));
    Value given;
    TRY(aggregate_take_constant(binding, arg, "fraction", type, &given));
    bool has_items = quantiles->is_list && !given.is_null;
    quantiles->count = has_items ? given.item_count : 1;
    TRY(ARENA_ARRAY(binding->arena, quantiles->count, &quantiles->fractions));
    for (uint32_t i = 0; i < quantiles->count; i++) {
        const Value *item = has_items ? &given.items[i] : &given;
        double real = item->is_null ? NAN : fabs(item->real) / whole;
        if (!(real <= 1))
            return error_set(binding->error, STATUS_BIND, "the fraction of %s must be from 0 to %g",
                             binding->function->name, whole);
        bool descends = binding->within_group && binding->order[0].descending;
        quantiles->fractions[i] =
            (Fraction){real, llround(real * (double)FRACTION_PARTS), (item->real < 0) != descends};
    }
    return STATUS_OK;
}

/* Settles the method, and the types of the argument and of one answer. */
static Status choose_types(AggregateBinding *binding, Argument *arg, Quantiles *quantiles) {
    Method method = quantiles->method;
    if (arg->type->id == TYPE_NULL) arg->type = type_of(TYPE_INTEGER);
    if (arg->type->id == TYPE_VARIANT && method != DISCRETE) arg->type = type_of(TYPE_DOUBLE);
    const Type *type = arg->type;
    bool interpolates = type_is_numeric(type) || (type->id >= TYPE_DATE && type->id < TYPE_INTERVAL);
    if (method == MEDIAN || method == PERCENT) method = interpolates || method == PERCENT ? CONTINUOUS : DISCRETE;
    if (method == ROUNDED && (!interpolates || type->id == TYPE_DATE)) method = DISCRETE;
    quantiles->method = method;
    quantiles->answer = type;
    if (method == DISCRETE || method == ROUNDED) return STATUS_OK;
    if (!interpolates)
        return error_set(binding->error, STATUS_BIND, "%s takes a number, a date or a time, not %s",
                         binding->function->name, type_name(binding->arena, type));
    if (type->id == TYPE_DATE) quantiles->answer = arg->type = type_of(TYPE_TIMESTAMP);
    if (type_is_integer(type)) quantiles->answer = type_of(TYPE_DOUBLE);
    if (method != DEVIATION) return STATUS_OK;
    if (type_is_integer(type) || !physical_is_word(type->physical))
        quantiles->answer = arg->type = type_of(TYPE_DOUBLE);
    if (!type_is_numeric(type)) quantiles->answer = type_of(TYPE_INTERVAL);
    return STATUS_OK;
}

static Status bind_quantile(AggregateBinding *binding) {
    static const AggregateOps of_words = {words_update, log_combine, words_finish, finish_ranked};
    static const AggregateOps of_rows = {rows_update, log_combine, rows_finish, finish_ranked};
    static const AggregateOps of_deviation = {words_update, log_combine, words_finish, NULL};
    static const AggregateOps of_sketch = {sketch_update, sketch_combine, sketch_finish, finish_ranked};
    static Fraction half = {0.5, FRACTION_PARTS / 2, false};
    Quantiles quantiles = {
        .method = (Method)(binding->function->option & ~APPROXIMATE), .fractions = &half, .count = 1};
    bool takes_fraction = quantiles.method != MEDIAN && quantiles.method != DEVIATION;
    Argument *arg = binding->args;
    if (takes_fraction && binding->within_group) {
        if (binding->arg_count != 1 || binding->order_count != 1) return aggregate_fail_usage(binding);
        TRY(take_fractions(binding, 0, 1, &quantiles));
        arg++;
    } else if (takes_fraction) {
        if (binding->arg_count < 2) return aggregate_fail_usage(binding);
        const Value *given = binding->args[1].constant;
        bool is_percent =
            quantiles.method == PERCENT && given && !given->is_null && type_is_numeric(given->type) &&
            (type_is_float(given->type) ? given->real > 1 : given->integer > powers_of_ten[given->type->scale]);
        TRY(take_fractions(binding, 1, is_percent ? 100 : 1, &quantiles));
        if (binding->arg_count > 2) binding->args[2].type = NULL; /* An accuracy: the answer is exact. */
    }
    TRY(choose_types(binding, arg, &quantiles));
    AggregateKernel *kernel = &binding->kernel;
    kernel->ops = quantiles.method == DEVIATION           ? &of_deviation
                  : physical_is_word(arg->type->physical) ? &of_words
                                                          : &of_rows;
    kernel->result = quantiles.answer;
    kernel->codec = &log_codec;
    kernel->state_bytes = sizeof(Log);
    if (binding->function->option & APPROXIMATE && binding->arg_count < 3 && kernel->ops == &of_words) {
        kernel->ops = &of_sketch;
        kernel->codec = &rank_sketch_codec;
        kernel->state_bytes = sizeof(RankSketch);
    }
    kernel->grows_with_rows = true;
    kernel->takes_order = arg != binding->args;
    if (quantiles.is_list) TRY(type_list(binding->arena, kernel->result, &kernel->result));
    return aggregate_keep_data(binding, &quantiles, sizeof quantiles);
}

const AggregateFunction quantile_functions[] = {
    {"median", NULL, "median(x)", "The middle value: quantile_cont at 0.5, or quantile_disc for other types.", 1, 1,
     bind_quantile, .option = MEDIAN},
    {"quantile_cont", "percentile_cont",
     "quantile_cont(x, fraction), percentile_cont(fraction) WITHIN GROUP (ORDER BY x)",
     "The point that far through the sorted numbers or times, between two of them if need be. A list of fractions "
     "gives a list.",
     1, 2, bind_quantile, .option = CONTINUOUS},
    {"quantile_disc", "quantile percentile_disc",
     "quantile_disc(x, fraction), percentile_disc(fraction) WITHIN GROUP (ORDER BY x)",
     "The first value, of any type, that reaches that fraction of the rows. A list of fractions gives a list.", 1, 2,
     bind_quantile, .option = DISCRETE},
    {"percentile", "percentile_array", "percentile(x, fraction)",
     "As quantile_cont, but a number above 1 is a percentage.", 2, 2, bind_quantile, .option = PERCENT},
    {"approx_quantile", NULL, "approx_quantile(x, fraction)",
     "As quantile_cont, rounded to the type of x, from a [sketch](funnels.md#sketches): within 0.5% in rank.", 2, 2,
     bind_quantile, .option = ROUNDED | APPROXIMATE},
    {"approx_percentile", "percentile_approx reservoir_quantile", "approx_percentile(x, fraction[, accuracy])",
     "As quantile_disc, from the same sketch. With any accuracy, it is exact.", 2, 3, bind_quantile,
     .option = DISCRETE | APPROXIMATE},
    {"mad", NULL, "mad(x)", "The median distance from the median.", 1, 1, bind_quantile, .option = DEVIATION},
    {0},
};
