/* function/aggregate/hyperloglog.c: approx_count_distinct.
 *
 * A state begins as the set of its values' hashes, which counts them exactly: a few in the state itself, then a hash
 * table. When the table would outgrow them, it gives way to HyperLogLog's 2^precision registers. The top bits of a hash
 * choose a register, which keeps the longest run of zeros that has followed them. Both forms, and the moment of the
 * change, depend only on the set of values, so no order of rows or of merges changes the answer.
 *
 * The estimator is from Otmar Ertl, "New cardinality estimation algorithms for HyperLogLog sketches" (2017). It needs
 * no tables of bias, and its relative standard error is at most about 1.04 / sqrt(2^precision). */
#include <math.h>

#include "base/hash.h"
#include "function/aggregate/family.h"
#include "vector/hash.h"
#include "vector/selection.h"

#define DEFAULT_PRECISION 14u
#define MIN_PRECISION 8u /* a request for less gets this */
#define MAX_PRECISION 24u
#define ERROR_FACTOR 1.04

#define INLINE_HASHES 3u
#define TABLE_MIN_SLOTS 16u
#define HAS_REGISTERS UINT32_MAX

/* Every hash has its lowest bit set, so that 0 marks a free slot. */
typedef struct Sketch {
    uint32_t count;    /* of hashes */
    uint32_t capacity; /* of the table: 0 while the hashes are inline, or HAS_REGISTERS */
    union {
        uint64_t inline_hashes[INLINE_HASHES];
        uint64_t *table;
        uint8_t *registers;
    };
} Sketch;

static uint32_t precision_of(const AggregateKernel *kernel) { return *(const uint32_t *)kernel->data; }

/* So many hashes half fill a table of the registers' size. */
static uint32_t exact_limit(uint32_t precision) { return (1u << precision) / (2 * sizeof(uint64_t)); }

static const uint64_t *slots_of(const Sketch *sketch, size_t *count) {
    *count = sketch->capacity ? sketch->capacity : sketch->count;
    return sketch->capacity ? sketch->table : sketch->inline_hashes;
}

/* A register holds one more than the run of zeros. */
ALWAYS_INLINE void raise_register(uint8_t *registers, uint32_t precision, uint64_t hash) {
    uint8_t *chosen = &registers[hash >> (64 - precision)], run = (uint8_t)(__builtin_clzll(hash << precision) + 1);
    *chosen = MAX(*chosen, run);
}

/* The same, and quicker for registers that have seen so many values that few hashes raise one. */
ALWAYS_INLINE void offer_register(uint8_t *registers, uint32_t precision, uint64_t hash) {
    if (UNLIKELY(hash << precision <= UINT64_MAX >> registers[hash >> (64 - precision)]))
        raise_register(registers, precision, hash);
}

/* The slot that holds the hash, or else the free one where it belongs. */
ALWAYS_INLINE uint64_t *find_slot(const Sketch *sketch, uint64_t hash) {
    for (size_t at = hash >> 1;; at++) {
        uint64_t *slot = &sketch->table[at & (sketch->capacity - 1)];
        if (*slot == hash || !*slot) return slot;
    }
}

static Status change_to_registers(Arena *arena, uint32_t precision, Sketch *sketch) {
    uint8_t *registers;
    size_t slot_count;
    const uint64_t *slots = slots_of(sketch, &slot_count);
    TRY(ARENA_ZEROS(arena, (size_t)1 << precision, &registers));
    for (size_t i = 0; i < slot_count; i++)
        if (slots[i]) raise_register(registers, precision, slots[i]);
    *sketch = (Sketch){.capacity = HAS_REGISTERS, .registers = registers};
    return STATUS_OK;
}

/* Earlier tables stay in the arena, so growing fourfold wastes no more than doubling would. */
static Status grow_table(Arena *arena, uint32_t precision, Sketch *sketch) {
    Sketch grown = {.count = sketch->count,
                    .capacity = MIN(MAX(4 * sketch->capacity, TABLE_MIN_SLOTS), 2 * exact_limit(precision))};
    size_t slot_count;
    const uint64_t *slots = slots_of(sketch, &slot_count);
    TRY(ARENA_ZEROS(arena, grown.capacity, &grown.table));
    for (size_t i = 0; i < slot_count; i++)
        if (slots[i]) *find_slot(&grown, slots[i]) = slots[i];
    *sketch = grown;
    return STATUS_OK;
}

ALWAYS_INLINE Status add_hash(Arena *arena, uint32_t precision, Sketch *sketch, uint64_t hash) {
    if (!sketch->capacity) {
        uint64_t *kept = sketch->inline_hashes;
        if ((kept[0] == hash) | (kept[1] == hash) | (kept[2] == hash)) return STATUS_OK;
        if (sketch->count < INLINE_HASHES) {
            kept[sketch->count++] = hash;
            return STATUS_OK;
        }
        TRY(grow_table(arena, precision, sketch));
    }
    if (sketch->capacity != HAS_REGISTERS) {
        uint64_t *slot = find_slot(sketch, hash);
        if (*slot) return STATUS_OK;
        *slot = hash;
        if (++sketch->count > exact_limit(precision)) return change_to_registers(arena, precision, sketch);
        return sketch->count > sketch->capacity / 4 * 3 ? grow_table(arena, precision, sketch) : STATUS_OK;
    }
    raise_register(sketch->registers, precision, hash);
    return STATUS_OK;
}

ALWAYS_INLINE void prefetch_place(const Sketch *sketch, uint32_t precision, uint64_t hash) {
    if (sketch->capacity == HAS_REGISTERS)
        __builtin_prefetch(&sketch->registers[hash >> (64 - precision)], 1);
    else if (sketch->capacity)
        __builtin_prefetch(&sketch->table[(hash >> 1) & (sketch->capacity - 1)], 1);
}

ALWAYS_INLINE uint64_t hash_integer(Physical physical, const void *data, size_t row) {
    return hash_word((uint64_t)integer_load(physical, data, row)) | 1;
}

ALWAYS_INLINE void hash_integers(Physical physical, const void *data, const uint32_t *rows, size_t count,
                                 uint64_t *restrict out) {
    for (size_t i = 0; i < count; i++) out[i] = hash_integer(physical, data, rows ? rows[i] : i);
}

ALWAYS_INLINE void offer_integers(Physical physical, const void *data, const uint32_t *rows, size_t count,
                                  uint8_t *restrict registers, uint32_t precision) {
    for (size_t i = 0; i < count; i++)
        offer_register(registers, precision, hash_integer(physical, data, rows ? rows[i] : i));
}

static bool has_integers(const Vector *values) {
    return physical_is_integer(values->type->physical) && physical_is_word(values->type->physical);
}

/* NULL for `rows` means the first `count`. */
static Status hash_rows(Arena *arena, const Vector *values, const uint32_t *rows, uint32_t count, uint64_t **out) {
    if (has_integers(values)) {
        TRY(ARENA_ARRAY(arena, count, out));
        switch (values->type->physical) {
            INTEGER_CASES(hash_integers, values->data, rows, count, *out);
        default: UNREACHABLE();
        }
        return STATUS_OK;
    }
    Vector taken;
    TRY(rows ? vector_take(arena, values, rows, count, &taken) : vector_slice(arena, values, 0, count, &taken));
    TRY(vectors_hash(arena, &taken, 1, count, out));
    for (size_t i = 0; i < count; i++) (*out)[i] |= 1;
    return STATUS_OK;
}

/* Whether the pairs must take the same rows many times, as they do the entries of a small dictionary. */
static bool repeats_rows(const AggregateUpdate *update) {
    return update->rows && update->args->count < update->pair_count / 2;
}

static Status drop_repeated_rows(AggregateUpdate *update) {
    uint8_t *is_taken;
    uint32_t *rows;
    TRY(ARENA_ZEROS(update->scratch, update->args->count, &is_taken));
    TRY(ARENA_ARRAY(update->scratch, update->args->count, &rows));
    for (size_t i = 0, count = update->pair_count; i < count; i++) is_taken[update->rows[i]] = 1;
    update->pair_count = selection_from_mask(is_taken, update->args->count, rows);
    update->rows = rows;
    return STATUS_OK;
}

static Status hash_pairs(const AggregateUpdate *update, uint64_t **out) {
    if (!repeats_rows(update)) return hash_rows(update->scratch, update->args, update->rows, update->pair_count, out);
    uint64_t *of_rows;
    TRY(hash_rows(update->scratch, update->args, NULL, update->args->count, &of_rows));
    TRY(ARENA_ARRAY(update->scratch, update->pair_count, out));
    selection_gather(of_rows, sizeof *of_rows, update->rows, update->pair_count, *out);
    return STATUS_OK;
}

/* For one group. Integers need no array of hashes. */
static Status update_registers(const AggregateUpdate *update, uint8_t *registers) {
    uint32_t precision = precision_of(update->kernel), count = update->pair_count;
    if (has_integers(update->args)) {
        switch (update->args->type->physical) {
            INTEGER_CASES(offer_integers, update->args->data, update->rows, count, registers, precision);
        default: UNREACHABLE();
        }
        return STATUS_OK;
    }
    uint64_t *hashes;
    TRY(hash_pairs(update, &hashes));
    for (size_t i = 0; i < count; i++) offer_register(registers, precision, hashes[i]);
    return STATUS_OK;
}

static Status sketch_update(const AggregateUpdate *update) {
    AggregateUpdate dense = *update;
    if (!dense.groups && repeats_rows(&dense)) TRY(drop_repeated_rows(&dense));
    TRY(update_skip_nulls(&dense, 0));
    const Sketch *first = state_at(dense.states, 0);
    if (!dense.groups && first->capacity == HAS_REGISTERS) return update_registers(&dense, first->registers);
    uint32_t precision = precision_of(dense.kernel);
    uint64_t *hashes;
    TRY(hash_pairs(&dense, &hashes));
    const AggregateUpdate pairs = dense; /* which no store to a register can be thought to change */
    for (size_t i = 0; i < pairs.pair_count; i++) {
        size_t later = i + 2 * PREFETCH_PAIRS;
        if (later < pairs.pair_count) prefetch_place(pair_state(&pairs, later), precision, hashes[later]);
        TRY(add_hash(pairs.arena, precision, pair_state(&pairs, i), hashes[i]));
    }
    return STATUS_OK;
}

static Status merge_registers(Arena *arena, uint32_t precision, Sketch *target, const uint8_t *restrict source) {
    if (target->capacity != HAS_REGISTERS) TRY(change_to_registers(arena, precision, target));
    uint8_t *restrict registers = target->registers;
    for (size_t i = 0; i < (size_t)1 << precision; i++) registers[i] = MAX(registers[i], source[i]);
    return STATUS_OK;
}

/* Of the slots, `count` hold a hash. Room comes first: a small table that takes a large one's hashes in their order
 * would cluster. */
static Status merge_hashes(Arena *arena, uint32_t precision, Sketch *target, const void *slots, size_t slot_count,
                           size_t count) {
    while (count > INLINE_HASHES && target->capacity / 4 * 3 < count) TRY(grow_table(arena, precision, target));
    for (size_t i = 0; i < slot_count; i++) {
        uint64_t hash = load_u64((const uint8_t *)slots + i * sizeof hash);
        if (hash) TRY(add_hash(arena, precision, target, hash));
    }
    return STATUS_OK;
}

static Status sketch_combine(const AggregateCombine *combine) {
    uint32_t precision = precision_of(combine->kernel);
    for (size_t i = 0; i < combine->pair_count; i++) {
        const Sketch *source = combine_source(combine, i);
        Sketch *target = combine_target(combine, i);
        size_t slot_count;
        const uint64_t *slots = slots_of(source, &slot_count);
        TRY(source->capacity == HAS_REGISTERS
                ? merge_registers(combine->arena, precision, target, source->registers)
                : merge_hashes(combine->arena, precision, target, slots, slot_count, source->count));
    }
    return STATUS_OK;
}

/* The form is the registers, or the hashes, which take at most half as many bytes. */
static size_t measure_sketch(const AggregateKernel *kernel, const void *state) {
    const Sketch *sketch = state;
    return sketch->capacity == HAS_REGISTERS ? (size_t)1 << precision_of(kernel) : sketch->count * sizeof(uint64_t);
}

static uint8_t *write_sketch(const AggregateKernel *kernel, const void *state, uint8_t *at) {
    const Sketch *sketch = state;
    uint8_t *end = at + measure_sketch(kernel, state);
    if (sketch->capacity == HAS_REGISTERS) {
        memcpy(at, sketch->registers, (size_t)(end - at));
        return end;
    }
    size_t slot_count;
    for (const uint64_t *slot = slots_of(sketch, &slot_count); at < end; slot++) {
        store_u64(at, *slot);
        at += *slot ? sizeof *slot : 0;
    }
    return end;
}

static Status absorb_sketch(const AggregateCombine *combine, Str form, void *target) {
    uint32_t precision = precision_of(combine->kernel);
    size_t count = form.len / sizeof(uint64_t);
    if (form.len >> precision) return merge_registers(combine->arena, precision, target, (const uint8_t *)form.ptr);
    return merge_hashes(combine->arena, precision, target, form.ptr, count, count);
}

/* What the empty registers, a share below 1 of all, add to the estimate's divisor: x + sum of 2^(k-1) * x^(2^k). */
static double empty_term(double share) {
    double sum = share;
    for (int k = 1; share > 0 && k < 64; k++) {
        share *= share;
        sum += ldexp(share, k - 1);
    }
    return sum;
}

/* The paper's term for full registers is left out: with 64-bit hashes, none fills. */
static int64_t estimate(const uint8_t *registers, uint32_t precision) {
    uint32_t histogram[64] = {0};
    size_t count = (size_t)1 << precision;
    for (size_t i = 0; i < count; i++) histogram[registers[i]]++;
    double size = (double)count, divisor = 0;
    for (uint32_t run = 64 - precision; run; run--) divisor = (divisor + histogram[run]) / 2;
    divisor += size * empty_term(histogram[0] / size);
    double estimated = size * size / (2 * log(2) * divisor);
    return llround(MIN(MAX(estimated, exact_limit(precision) + 1.0), 0x1p62));
}

static Status sketch_finish(const AggregateFinish *finish, Vector *out) {
    Pacer pacer = {finish->arena->budget, 0};
    for (size_t i = 0; i < out->count; i++) {
        const Sketch *sketch = state_at(finish->states, i);
        if (sketch->capacity == HAS_REGISTERS) TRY(pace(&pacer, (size_t)1 << precision_of(finish->kernel)));
        ((int64_t *)out->data)[i] = sketch->capacity == HAS_REGISTERS
                                        ? estimate(sketch->registers, precision_of(finish->kernel))
                                        : sketch->count;
    }
    return STATUS_OK;
}

/* Spark and Trino give the relative standard error, and Pinot the precision itself. */
static Status take_precision(AggregateBinding *binding, uint32_t *out) {
    Value given;
    TRY(aggregate_take_constant(binding, 1, "relative error", type_of(TYPE_DOUBLE), &given));
    double asked = given.is_null ? 0 : given.real;
    double precision = asked > 0 && asked < 1 ? MAX(ceil(2 * log2(ERROR_FACTOR / asked)), MIN_PRECISION) : asked;
    if (!(precision >= 4 && precision <= MAX_PRECISION) || precision != floor(precision)) {
        error_hint(binding->error, "For no error, use count(DISTINCT x).");
        return error_set(binding->error, STATUS_BIND,
                         "%s takes a relative error from 0.0003 to below 1, or a whole precision from 4 to %u",
                         binding->function->name, MAX_PRECISION);
    }
    *out = MAX((uint32_t)precision, MIN_PRECISION);
    return STATUS_OK;
}

static Status bind_sketch(AggregateBinding *binding) {
    static const AggregateOps ops = {.update = sketch_update, .combine = sketch_combine, .finish = sketch_finish};
    static const StateCodec codec = {.measure = measure_sketch, .write = write_sketch, .absorb = absorb_sketch};
    uint32_t precision = DEFAULT_PRECISION;
    if (binding->arg_count > 1) TRY(take_precision(binding, &precision));
    binding->kernel = (AggregateKernel){.ops = &ops,
                                        .codec = &codec,
                                        .result = type_of(TYPE_BIGINT),
                                        .state_bytes = sizeof(Sketch),
                                        .ignores_duplicates = true,
                                        .grows_with_rows = true};
    return aggregate_keep_data(binding, &precision, sizeof precision);
}

const AggregateFunction hyperloglog_functions[] = {
    {"approx_count_distinct", "ndv approx_distinct distinct_count_hll", "approx_count_distinct(x[, error])",
     "The number of distinct values: exact up to 1,024, then with a [standard error](funnels.md#sketches) of 0.81%.", 1,
     2, .bind = bind_sketch},
    {0},
};
