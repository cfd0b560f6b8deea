/* function/aggregate/frequency.c: the aggregates that count how often each value occurs: mode, histogram and others. */
#include <math.h>

#include "function/aggregate/counts.h"
#include "vector/row_codec.h"

typedef enum Summary { MODE, HISTOGRAM, TOP_VALUES, VALUE_SET, ENTROPY } Summary;

typedef struct Frequencies {
    Summary summary;
    uint32_t max_length;
    RowOrder order; /* of the values */
} Frequencies;

static Status entropy_finish(const AggregateFinish *finish, Vector *out) {
    Pacer pacer = {finish->arena->budget, 0};
    for (size_t i = 0; i < out->count; i++) {
        const Counts *counts = state_at(finish->states, i);
        double total = 0, entropy = 0;
        for (size_t j = 0; j < counts->capacity; j++) {
            total += (double)counts->slots[j].count;
            TRY(pace(&pacer, sizeof(Slot)));
        }
        for (size_t j = 0; j < counts->capacity; j++) {
            double count = (double)counts->slots[j].count;
            if (count > 0) entropy += count / total * log2(total / count);
            TRY(pace_item(pacer.budget, j));
        }
        ((double *)out->data)[i] = entropy;
    }
    return STATUS_OK;
}

typedef struct Slots {
    Slot *items;
    uint32_t count;
} Slots;

/* The least count of a wanted value, and how many reach it. A mode wants those that share the greatest. */
static Status find_wanted(const Counts *counts, bool only_most, Pacer *pacer, uint64_t *least, uint32_t *count) {
    uint64_t most = 1;
    uint32_t found = only_most ? 0 : counts->used;
    for (size_t i = 0; only_most && i < counts->capacity; i++) {
        uint64_t times = counts->slots[i].count;
        found = times > most ? 1 : found + (times == most);
        most = MAX(most, times);
        TRY(pace(pacer, sizeof(Slot)));
    }
    *least = most;
    *count = found;
    return STATUS_OK;
}

static Status list_slots(const AggregateFinish *finish, uint32_t group_count, ListEntry *ranges, Slots *out) {
    bool only_most = ((const Frequencies *)finish->kernel->data)->summary == MODE;
    Pacer pacer = {finish->arena->budget, 0};
    uint64_t *least, total = 0;
    TRY(ARENA_ARRAY(finish->arena, group_count, &least));
    for (uint32_t i = 0; i < group_count; i++) {
        TRY(find_wanted(state_at(finish->states, i), only_most, &pacer, &least[i], &ranges[i].length));
        ranges[i].offset = (uint32_t)total;
        total += ranges[i].length;
    }
    if (total >= UINT32_MAX) return aggregate_fail_too_large(finish->error);
    TRY(ARENA_ARRAY(finish->arena, total, &out->items));
    for (uint32_t i = 0; i < group_count; i++) {
        const Counts *counts = state_at(finish->states, i);
        for (size_t j = 0; j < counts->capacity; j++) {
            if (counts->slots[j].count >= least[i]) out->items[out->count++] = counts->slots[j];
            TRY(pace(&pacer, sizeof(Slot)));
        }
    }
    return STATUS_OK;
}

static Status decode_slots(Arena *arena, const Type *type, const Slots *slots, Vector *counts, Vector *values) {
    const uint8_t **cursors = NULL;
    bool is_encoded = !physical_is_word(type->physical) && type->physical != PHYSICAL_STRING;
    TRY(vector_new(arena, type_of(TYPE_UBIGINT), slots->count, counts));
    TRY(is_encoded ? ARENA_ARRAY(arena, slots->count, &cursors) : vector_new(arena, type, slots->count, values));
    for (size_t i = 0; i < slots->count; i++) {
        const Slot *slot = &slots->items[i];
        TRY(pace_item(arena->budget, i));
        ((uint64_t *)counts->data)[i] = slot->count;
        if (is_encoded) {
            cursors[i] = (const uint8_t *)slot->key->bytes;
            continue;
        }
        Value value = type->physical == PHYSICAL_STRING
                          ? (Value){.type = type, .bytes = {slot->key->bytes, slot->key->len}}
                          : word_from_rank(type, slot->rank);
        value_store(&value, values->data, i);
    }
    return is_encoded ? row_decode(arena, type, cursors, slots->count, values) : STATUS_OK;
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
    static const AggregateOps of_values = {.update = counts_update, .combine = counts_combine, .finish = values_finish};
    static const AggregateOps of_entropy = {
        .update = counts_update, .combine = counts_combine, .finish = entropy_finish};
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
                                        .codec = &counts_codec,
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
