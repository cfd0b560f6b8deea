#include "exec/join/ordered.h"

#include <stdlib.h>

#define INSERTION_SORT_MAX 24

static int compare_values(const void *a, const void *b) { return value_compare(a, b); }

static Status rank_values(Arena *arena, const Vector *column, JoinOrder *order) {
    Value *values;
    TRY(ARENA_ARRAY(arena, column->count, &values));
    for (uint32_t row = 1; row < column->count; row++)
        if (!vector_is_null(column, row)) TRY(vector_get(arena, column, row, &values[order->ranked_count++]));
    qsort(values, order->ranked_count, sizeof *values, compare_values);
    order->ranked = values;
    return STATUS_OK;
}

/* Odd for one of the ranked values, and even for what lies between two. */
static Status ranks_of(const JoinOrder *order, Arena *arena, const Vector *vector, Ordinals *out) {
    TRY(ARENA_ZEROS(arena, vector->count, &out->words));
    for (uint32_t row = 0; row < vector->count; row++) {
        Value value;
        TRY(vector_get(arena, vector, row, &value));
        uint32_t low = 0;
        for (uint32_t high = order->ranked_count; low < high;) {
            uint32_t middle = low + (high - low) / 2;
            if (value_compare(&order->ranked[middle], &value) < 0)
                low = middle + 1;
            else
                high = middle;
        }
        out->words[row] =
            2 * (uint64_t)low + (low < order->ranked_count && !value_compare(&order->ranked[low], &value));
    }
    return vector_validity(arena, vector, &out->valid);
}

/* Words in which the first inequality reads `right <= left` or `right < left`, and the second the other way. */
static Status words_of(const JoinOrder *order, Arena *arena, const Vector *vector, Ordinals *out) {
    TRY(order->ranked ? ranks_of(order, arena, vector, out) : ordinals_of(arena, vector, out));
    CompareOp op = order->rows->shape->inequalities->op;
    if (op == COMPARE_LESS || op == COMPARE_LESS_EQUAL)
        for (size_t i = 0; i < vector->count; i++) out->words[i] = ~out->words[i];
    return STATUS_OK;
}

Status join_order_new(Arena *arena, const BuildRows *rows, const JoinIndex *index, JoinOrder **out) {
    TRY(ARENA_NEW(arena, out));
    JoinOrder *order = *out;
    order->rows = rows;
    order->index = index;
    for (uint32_t i = 0; i < rows->shape->inequality_count; i++) {
        const Vector *column = &rows->columns[rows->shape->inequalities[i].right];
        if (!type_has_ordinals(column->type)) TRY(rank_values(arena, column, order));
        TRY(words_of(order, arena, column, &order->ordinals[i]));
    }
    TRY(ARENA_ARRAY(arena, rows->count, &order->entries));
    TRY(ARENA_ARRAY(arena, (size_t)rows->count + 1, &order->ranges));
    order->ranges[0] = (EntryRange){0, 0};
    return STATUS_OK;
}

/* Of rows with one value, the first is taken to be the nearest. */
static int compare_entries(const void *left, const void *right) {
    const OrderedEntry *a = left, *b = right;
    if (a->value != b->value) return a->value < b->value ? -1 : 1;
    return (a->row < b->row) - (a->row > b->row);
}

static void sort_entries(OrderedEntry *entries, size_t count) {
    if (count > INSERTION_SORT_MAX) {
        qsort(entries, count, sizeof *entries, compare_entries);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        OrderedEntry entry = entries[i];
        size_t at = i;
        for (; at && compare_entries(&entry, &entries[at - 1]) < 0; at--) entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

static bool is_null(const Ordinals ordinals[2], uint32_t row) {
    return (ordinals[0].valid && !ordinals[0].valid[row]) || (ordinals[1].valid && !ordinals[1].valid[row]);
}

Status join_order_sort(JoinOrder *order, Arena *scratch, uint64_t slice) {
    const Ordinals *ordinals = order->ordinals;
    uint32_t *heads, chain_count;
    TRY(join_index_chains(order->index, scratch, slice, &heads, &chain_count));
    LIST_OF(OrderedEntry) found = {0};
    for (uint32_t i = 0; i < chain_count; i++) {
        EntryRange *range = &order->ranges[heads[i]];
        range->first = found.count;
        for (uint32_t row = heads[i]; row; row = order->index->next[row]) {
            uint64_t reach = ordinals[1].words ? ordinals[1].words[row] : 0;
            if (!is_null(ordinals, row))
                TRY(LIST_PUSH(scratch, &found, (OrderedEntry){ordinals[0].words[row], reach, row}));
        }
        range->end = found.count;
        if (range->end == range->first) continue;
        sort_entries(found.items + range->first, range->end - range->first);
        for (uint32_t j = range->first + 1; j < range->end; j++)
            found.items[j].reach = MAX(found.items[j].reach, found.items[j - 1].reach);
    }
    uint32_t offset = atomic_fetch_add(&order->entry_count, found.count);
    if (found.count) memcpy(order->entries + offset, found.items, found.count * sizeof *found.items);
    for (uint32_t i = 0; i < chain_count; i++) {
        order->ranges[heads[i]].first += offset;
        order->ranges[heads[i]].end += offset;
    }
    return STATUS_OK;
}

/* The first entry of the range whose value, or reach, is at least `word`. */
ALWAYS_INLINE uint32_t search(const OrderedEntry *entries, EntryRange range, bool by_reach, uint64_t word) {
    uint32_t low = range.first, count = range.end - range.first;
    while (count) {
        uint32_t half = count / 2;
        bool is_below = (by_reach ? entries[low + half].reach : entries[low + half].value) < word;
        low += is_below ? count - half : 0;
        count = half;
    }
    return low;
}

Status join_order_find(const JoinOrder *order, Arena *scratch, const Batch *left, const uint32_t *heads,
                       EntryRange *out) {
    const JoinShape *shape = order->rows->shape;
    Ordinals ordinals[2] = {0};
    assert(shape->inequality_count);
    for (uint32_t i = 0; i < shape->inequality_count; i++)
        TRY(words_of(order, scratch, &left->columns[shape->inequalities[i].left], &ordinals[i]));
    bool is_strict = shape->inequalities->op == COMPARE_LESS || shape->inequalities->op == COMPARE_GREATER;
    for (uint32_t i = 0; i < left->row_count; i++) out[i] = order->ranges[is_null(ordinals, i) ? 0 : heads[i]];
    for (uint32_t i = 0; i < left->row_count; i++) {
        uint64_t word = ordinals[0].words[i];
        if (is_strict || word < UINT64_MAX) out[i].end = search(order->entries, out[i], false, word + !is_strict);
        if (ordinals[1].words) out[i].first = search(order->entries, out[i], true, ordinals[1].words[i]);
    }
    return STATUS_OK;
}
