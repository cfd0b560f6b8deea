/* function/aggregate/frequency.c: the aggregates that count how often each value occurs: mode, histogram and others.
 *
 * A state is a hash table of its own, so memory follows the number of distinct values. */
#include <math.h>

#include "base/hash.h"
#include "function/aggregate/family.h"
#include "types/variant.h"
#include "vector/row_codec.h"
#include "vector/variant_keys.h"

typedef enum Summary { MODE, HISTOGRAM, TOP_VALUES, VALUE_SET, ENTROPY } Summary;

typedef struct Frequencies {
    Summary summary;
    uint32_t max_length;
    RowOrder order; /* of the values */
} Frequencies;

/* A string's bytes, or the canonical row encoding of any other value that does not fit a word. */
typedef struct LongKey {
    uint64_t hash;
    size_t len;
    char bytes[];
} LongKey;

typedef struct Slot {
    union {
        uint64_t rank;
        const LongKey *key;
    };
    uint64_t count; /* 0 if the slot is free */
} Slot;

typedef struct Counts {
    Slot *slots;
    uint32_t used, capacity;
} Counts;

/* Smaller tables are taken to be in the cache. */
#define CACHED_MAX_SLOTS 256

ALWAYS_INLINE const Slot *first_slot(const Counts *counts, uint64_t hash) {
    return &counts->slots[hash & (counts->capacity - 1)];
}

/* For a loop over a table's slots. */
ALWAYS_INLINE void prefetch_key(const Counts *counts, size_t slot) {
    if (slot + 4 * PREFETCH_PAIRS < counts->capacity) __builtin_prefetch(counts->slots[slot + 4 * PREFETCH_PAIRS].key);
}

static bool has_words(const AggregateKernel *kernel) { return physical_is_word(kernel->argument->physical); }

/* To hold `wanted` values at three quarters full. The earlier tables stay in the arena. */
static Status grow(Arena *arena, Counts *counts, bool of_words, size_t wanted) {
    size_t capacity = (size_t)1 << bit_width(wanted + wanted / 3);
    if (capacity > UINT32_MAX) return STATUS_MEMORY;
    Slot *slots;
    TRY(ARENA_ZEROS(arena, capacity, &slots));
    for (size_t i = 0; i < counts->capacity; i++) {
        Slot slot = counts->slots[i];
        if (!of_words) prefetch_key(counts, i);
        if (!slot.count) continue;
        size_t at = of_words ? hash_word(slot.rank) : slot.key->hash;
        while (slots[at & (capacity - 1)].count) at++;
        slots[at & (capacity - 1)] = slot;
    }
    *counts = (Counts){slots, counts->used, (uint32_t)capacity};
    return STATUS_OK;
}

ALWAYS_INLINE Status make_room(Arena *arena, Counts *counts, bool of_words, size_t wanted) {
    return LIKELY(wanted + wanted / 3 < counts->capacity) ? STATUS_OK : grow(arena, counts, of_words, MAX(wanted, 2));
}

ALWAYS_INLINE Status count_word(Arena *arena, Counts *counts, uint64_t rank, uint64_t times) {
    TRY(make_room(arena, counts, true, (size_t)counts->used + 1));
    for (size_t at = hash_word(rank);; at++) {
        Slot *slot = &counts->slots[at & (counts->capacity - 1)];
        if (slot->rank != rank && slot->count) continue;
        counts->used += !slot->count;
        *slot = (Slot){.rank = rank, .count = slot->count + times};
        return STATUS_OK;
    }
}

/* A Variant is kept as it first came, and its key decides. */
ALWAYS_INLINE bool key_matches(const Type *type, const LongKey *key, Str bytes) {
    if (LIKELY(key->len == bytes.len && bytes_equal(key->bytes, bytes.ptr, bytes.len))) return true;
    return type->id == TYPE_VARIANT && str_equal(variant_key((Str){key->bytes, key->len}), variant_key(bytes));
}

ALWAYS_INLINE Status count_bytes(Arena *arena, const Type *type, Counts *counts, Str bytes, uint64_t hash,
                                 uint64_t times) {
    TRY(make_room(arena, counts, false, (size_t)counts->used + 1));
    for (size_t at = hash;; at++) {
        Slot *slot = &counts->slots[at & (counts->capacity - 1)];
        if (!slot->count) {
            LongKey *key;
            TRY(ARENA_BYTES(arena, sizeof *key + bytes.len, &key));
            *key = (LongKey){hash, bytes.len};
            bytes_copy(key->bytes, bytes.ptr, bytes.len);
            slot->key = key;
            counts->used++;
        } else if (slot->key->hash != hash || !key_matches(type, slot->key, bytes)) {
            continue;
        }
        slot->count += times;
        return STATUS_OK;
    }
}

static Status update_words(const AggregateUpdate *update) {
    uint64_t *ranks;
    TRY(update_ranks(update, &ranks));
    for (size_t i = 0; i < update->pair_count; i++) {
        size_t later = MIN(i + 2 * PREFETCH_PAIRS, update->pair_count - 1);
        const Counts *ahead = pair_state(update, later);
        if (ahead->capacity > CACHED_MAX_SLOTS) __builtin_prefetch(first_slot(ahead, hash_word(ranks[later])));
        TRY(count_word(update->arena, pair_state(update, i), ranks[i], 1));
    }
    return STATUS_OK;
}

static Status key_bytes(const AggregateUpdate *update, uint32_t row, bool has_variants, Str *out) {
    if (update->args->type->physical == PHYSICAL_STRING) {
        *out = ((const Str *)update->args->data)[row];
        return STATUS_OK;
    }
    uint8_t *room;
    Vector value = *update->args;
    if (has_variants) { /* Row by row, since a window may take a few rows of very many. */
        TRY(vector_slice(update->scratch, &value, row, 1, &value));
        TRY(vector_variant_keys(update->scratch, &value, &value));
        row = 0;
    }
    TRY(ARENA_ARRAY(update->scratch, row_measure_one(&value, row), &room));
    *out = (Str){(char *)room, (size_t)(row_encode_one(&value, row, ROW_CANONICAL, room) - room)};
    return STATUS_OK;
}

static Status update_long_keys(const AggregateUpdate *update) {
    size_t count = update->pair_count;
    bool has_variants = type_contains(update->args->type, TYPE_VARIANT);
    Str *keys;
    uint64_t *hashes;
    TRY(ARENA_ARRAY(update->scratch, count, &keys));
    TRY(ARENA_ARRAY(update->scratch, count, &hashes));
    for (size_t i = 0; i < count; i++) {
        TRY(key_bytes(update, pair_row(update, i), has_variants, &keys[i]));
        hashes[i] = hash_bytes(keys[i].ptr, compared_bytes(update->args->type, keys[i]).len);
    }
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * PREFETCH_PAIRS < count) {
            const Counts *far = pair_state(update, i + 2 * PREFETCH_PAIRS),
                         *near = pair_state(update, i + PREFETCH_PAIRS);
            if (far->capacity > CACHED_MAX_SLOTS) __builtin_prefetch(first_slot(far, hashes[i + 2 * PREFETCH_PAIRS]));
            if (near->capacity > CACHED_MAX_SLOTS)
                __builtin_prefetch(first_slot(near, hashes[i + PREFETCH_PAIRS])->key);
        }
        TRY(count_bytes(update->arena, update->args->type, pair_state(update, i), keys[i], hashes[i], 1));
    }
    return STATUS_OK;
}

static Status frequency_update(const AggregateUpdate *update) {
    AggregateUpdate dense;
    TRY(update_without_nulls(update, &dense));
    return has_words(dense.kernel) ? update_words(&dense) : update_long_keys(&dense);
}

/* Room comes first: a small table that takes a large one's values in the order of their hashes would cluster. */
static Status frequency_combine(const AggregateCombine *combine) {
    bool of_words = has_words(combine->kernel);
    for (size_t i = 0; i < combine->pair_count; i++) {
        const Counts *source = combine_source(combine, i);
        Counts *target = combine_target(combine, i);
        if (!source->used) continue;
        TRY(make_room(combine->arena, target, of_words, (size_t)source->used + target->used));
        for (const Slot *slot = source->slots; slot < source->slots + source->capacity; slot++) {
            if (!of_words) prefetch_key(source, (size_t)(slot - source->slots));
            if (!slot->count) continue;
            TRY(of_words ? count_word(combine->arena, target, slot->rank, slot->count)
                         : count_bytes(combine->arena, combine->kernel->argument, target,
                                       (Str){slot->key->bytes, slot->key->len}, slot->key->hash, slot->count));
        }
    }
    return STATUS_OK;
}

static Status entropy_finish(const AggregateFinish *finish, Vector *out) {
    for (size_t i = 0; i < out->count; i++) {
        const Counts *counts = state_at(finish->states, i);
        double total = 0, entropy = 0;
        for (size_t j = 0; j < counts->capacity; j++) total += (double)counts->slots[j].count;
        for (size_t j = 0; j < counts->capacity; j++) {
            double count = (double)counts->slots[j].count;
            if (count > 0) entropy += count / total * log2(total / count);
        }
        ((double *)out->data)[i] = entropy;
    }
    return STATUS_OK;
}

typedef LIST_OF(Slot) Slots;

/* For a mode, only the values that share the greatest count. */
static Status list_slots(const AggregateFinish *finish, uint32_t group_count, ListEntry *ranges, Slots *out) {
    bool only_most = ((const Frequencies *)finish->kernel->data)->summary == MODE;
    for (uint32_t i = 0; i < group_count; i++) {
        const Counts *counts = state_at(finish->states, i);
        uint64_t least = 1;
        for (size_t j = 0; only_most && j < counts->capacity; j++) least = MAX(least, counts->slots[j].count);
        ranges[i].offset = out->count;
        for (size_t j = 0; j < counts->capacity; j++)
            if (counts->slots[j].count >= least) TRY(LIST_PUSH(finish->arena, out, counts->slots[j]));
        ranges[i].length = out->count - ranges[i].offset;
    }
    return STATUS_OK;
}

static Status decode_slots(Arena *arena, const Type *type, const Slots *slots, Vector *counts, Vector *values) {
    TRY(vector_new(arena, type_of(TYPE_UBIGINT), slots->count, counts));
    for (size_t i = 0; i < slots->count; i++) ((uint64_t *)counts->data)[i] = slots->items[i].count;
    if (!physical_is_word(type->physical) && type->physical != PHYSICAL_STRING) {
        const uint8_t **cursors;
        TRY(ARENA_ARRAY(arena, slots->count, &cursors));
        for (size_t i = 0; i < slots->count; i++) cursors[i] = (const uint8_t *)slots->items[i].key->bytes;
        return row_decode(arena, type, cursors, slots->count, values);
    }
    TRY(vector_new(arena, type, slots->count, values));
    for (size_t i = 0; i < slots->count; i++) {
        const Slot *slot = &slots->items[i];
        Value value = type->physical == PHYSICAL_STRING
                          ? (Value){.type = type, .bytes = {slot->key->bytes, slot->key->len}}
                          : word_from_rank(type, slot->rank);
        value_store(&value, values->data, i);
    }
    return STATUS_OK;
}

/* The first row of each range, or NULL for an empty one. */
static Status take_firsts(Arena *arena, const Vector *values, const ListEntry *ranges, const uint32_t *order,
                          Vector *out) {
    uint32_t *rows, *groups, count = 0, group_count = out->count;
    TRY(ARENA_ARRAY(arena, group_count, &rows));
    TRY(ARENA_ARRAY(arena, group_count, &groups));
    for (uint32_t i = 0; i < group_count; i++) {
        if (!ranges[i].length) continue;
        rows[count] = order[ranges[i].offset];
        groups[count++] = i;
    }
    if (!count) return vector_nulls(arena, out->type, group_count, out);
    TRY(vector_take(arena, values, rows, count, out));
    return vector_spread(arena, out, groups, group_count, out);
}

static Status values_finish(const AggregateFinish *finish, Vector *out) {
    const Frequencies *frequencies = finish->kernel->data;
    Arena *arena = finish->arena;
    ListEntry *ranges;
    Slots slots = {0};
    Vector columns[2], *counts = &columns[0], *values = &columns[1];
    uint32_t *order, by_count = frequencies->summary == TOP_VALUES;
    TRY(ARENA_ARRAY(arena, out->count, &ranges));
    TRY(list_slots(finish, out->count, ranges, &slots));
    TRY(decode_slots(arena, finish->kernel->argument, &slots, counts, values));
    const RowOrder orders[] = {{.descending = true}, frequencies->order};
    TRY(rows_sort(arena, &(SortKeys){values - by_count, orders + 1 - by_count, 1 + by_count}, ranges, out->count,
                  &order));
    if (frequencies->summary == MODE) return take_firsts(arena, values, ranges, order, out);
    out->data = ranges;
    TRY(vector_own_validity(arena, out));
    for (size_t i = 0; i < out->count; i++) {
        out->valid[i] = ranges[i].length || frequencies->summary == VALUE_SET;
        ranges[i].length = MIN(ranges[i].length, frequencies->max_length);
    }
    if (frequencies->summary != HISTOGRAM) return vector_take(arena, values, order, slots.count, out->children);
    TRY(vector_new(arena, type_element(out->type), slots.count, out->children));
    TRY(vector_take(arena, values, order, slots.count, &out->children->children[0]));
    return vector_take(arena, counts, order, slots.count, &out->children->children[1]);
}

static Status bind_frequencies(AggregateBinding *binding) {
    static const AggregateOps of_values = {
        .update = frequency_update, .combine = frequency_combine, .finish = values_finish};
    static const AggregateOps of_entropy = {
        .update = frequency_update, .combine = frequency_combine, .finish = entropy_finish};
    Frequencies frequencies = {.summary = (Summary)binding->function->option, .max_length = UINT32_MAX};
    Summary summary = frequencies.summary;
    bool reads_key = !binding->arg_count;
    if (reads_key && (!binding->within_group || binding->order_count != 1)) return aggregate_fail_usage(binding);
    if (reads_key) frequencies.order = binding->order[0];
    if (summary == TOP_VALUES) TRY(aggregate_take_count(binding, 1, &frequencies.max_length));
    const Type *type = binding->args[0].type;
    if (summary == HISTOGRAM) TRY(type_map(binding->arena, type, type_of(TYPE_UBIGINT), &type));
    if (summary == TOP_VALUES || summary == VALUE_SET) TRY(type_list(binding->arena, type, &type));
    if (summary == ENTROPY) type = type_of(TYPE_DOUBLE);
    binding->kernel = (AggregateKernel){.ops = summary == ENTROPY ? &of_entropy : &of_values,
                                        .result = type,
                                        .state_bytes = sizeof(Counts),
                                        .ignores_duplicates = summary == VALUE_SET,
                                        .grows_with_rows = true,
                                        .takes_order = reads_key};
    return aggregate_keep_data(binding, &frequencies, sizeof frequencies);
}

const AggregateFunction frequency_functions[] = {
    {"mode", NULL, "mode(x), mode() WITHIN GROUP (ORDER BY x)",
     "The most frequent value; of several, the first in order.", 0, 1, bind_frequencies, .option = MODE},
    {"histogram", NULL, "histogram(x)", "A map from each value, in order, to its count.", 1, 1, bind_frequencies,
     .option = HISTOGRAM},
    {"approx_top_k", NULL, "approx_top_k(x, k)", "The k most frequent values, exactly.", 2, 2, bind_frequencies,
     .option = TOP_VALUES},
    {"collect_set", NULL, "collect_set(x)", "The distinct values, in order; empty if there are none.", 1, 1,
     bind_frequencies, .option = VALUE_SET},
    {"entropy", NULL, "entropy(x)", "The entropy of the values' frequencies, in bits.", 1, 1, bind_frequencies,
     .option = ENTROPY},
    {0},
};
