#include "exec/join/ordered.h"

#include "exec/join/merge_sort.h"

#define FIRST_ENTRIES 16384

size_t join_order_row_bytes(const JoinShape *shape) {
    if (!shape->inequality_count) return 0;
    bool is_ranked = !type_has_ordinals(shape->right_exprs.items[shape->inequalities->right]->type);
    return shape->inequality_count * sizeof(uint64_t) + 2 * sizeof(OrderedEntry) + sizeof(EntryRange) +
           (is_ranked ? 2 * sizeof(Value) : 0);
}

static inline bool value_precedes(const void *a, const void *b) { return value_compare(a, b) < 0; }

static Status rank_values(Arena *arena, const Vector *column, JoinOrder *order) {
    Block *unsorted;
    Value *ranked;
    TRY(arena_new_block(arena, &unsorted));
    TRY(block_reserve(arena->budget, unsorted, column->count * sizeof *ranked, 0));
    TRY(ARENA_ARRAY(arena, column->count, &ranked));
    Value *values = (Value *)unsorted->data;
    for (uint32_t row = 1; row < column->count; row++) {
        TRY(pace_item(arena->budget, row));
        if (!vector_is_null(column, row)) TRY(vector_get(arena, column, row, &values[order->ranked_count++]));
    }
    TRY(merge_sort_into(arena->budget, values, ranked, order->ranked_count, sizeof *ranked, value_precedes));
    block_free(unsorted);
    order->ranked = ranked;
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

static Status words_of_column(const JoinOrder *order, Arena *arena, Arena *scratch, const Vector *column,
                              Ordinals *out) {
    TRY(ARENA_ARRAY(arena, column->count, &out->words));
    for (uint32_t first = 0; first < column->count; first += BATCH_MAX_ROWS) {
        Vector slice;
        Ordinals part;
        arena_reset(scratch);
        TRY(budget_check_time(arena->budget));
        TRY(vector_slice(scratch, column, first, MIN(BATCH_MAX_ROWS, column->count - first), &slice));
        TRY(words_of(order, scratch, &slice, &part));
        memcpy(out->words + first, part.words, slice.count * sizeof *part.words);
    }
    return vector_validity(arena, column, &out->valid);
}

Status join_order_new(Arena *arena, const BuildRows *rows, const JoinIndex *index, JoinOrder **out) {
    TRY(ARENA_NEW(arena, out));
    JoinOrder *order = *out;
    order->rows = rows;
    order->index = index;
    Arena *scratch;
    TRY(arena_new_child(arena, &scratch));
    for (uint32_t i = 0; i < rows->shape->inequality_count; i++) {
        const Vector *column = &rows->columns[rows->shape->inequalities[i].right];
        if (!type_has_ordinals(column->type)) TRY(rank_values(arena, column, order));
        TRY(words_of_column(order, arena, scratch, column, &order->ordinals[i]));
    }
    TRY(ARENA_ARRAY(arena, rows->count, &order->entries));
    TRY(ARENA_ARRAY(arena, (size_t)rows->count + 1, &order->ranges));
    order->ranges[0] = (EntryRange){0, 0};
    return STATUS_OK;
}

/* Of rows with one value, the first is taken to be the nearest. */
static inline bool entry_precedes(const void *left, const void *right) {
    const OrderedEntry *a = left, *b = right;
    return (a->value < b->value) | ((a->value == b->value) & (a->row > b->row));
}

static bool is_null(const Ordinals ordinals[2], uint32_t row) {
    return (ordinals[0].valid && !ordinals[0].valid[row]) || (ordinals[1].valid && !ordinals[1].valid[row]);
}

/* Even copying them can take too long to do at one go. */
static Status grow(const JoinOrder *order, Arena *scratch, size_t count, Block **entries) {
    const size_t size = sizeof(OrderedEntry);
    Block *larger;
    TRY(arena_new_block(scratch, &larger));
    TRY(block_reserve(scratch->budget, larger, MIN(2 * count + FIRST_ENTRIES, order->rows->count) * size, 0));
    for (size_t first = 0; first < count; first += PACE_ITEMS) {
        TRY(budget_check_time(scratch->budget));
        memcpy(larger->data + first * size, (*entries)->data + first * size, MIN(PACE_ITEMS, count - first) * size);
    }
    block_free(*entries);
    *entries = larger;
    return STATUS_OK;
}

/* The chains' entries, in `*found`, with each chain's range among them. */
static Status gather_entries(JoinOrder *order, Arena *scratch, const uint32_t *heads, uint32_t chain_count,
                             Block **found, uint32_t *out_count) {
    const Ordinals *ordinals = order->ordinals;
    uint32_t count = 0, steps = 0;
    for (uint32_t i = 0; i < chain_count; i++) {
        uint32_t first = count;
        for (uint32_t row = heads[i]; row; row = order->index->next[row]) {
            TRY(pace_item(scratch->budget, steps++));
            if (is_null(ordinals, row)) continue;
            if ((count + (size_t)1) * sizeof(OrderedEntry) > (*found)->bytes) TRY(grow(order, scratch, count, found));
            uint64_t reach = ordinals[1].words ? ordinals[1].words[row] : 0;
            ((OrderedEntry *)(*found)->data)[count++] = (OrderedEntry){ordinals[0].words[row], reach, row};
        }
        order->ranges[heads[i]] = (EntryRange){first, count};
    }
    *out_count = count;
    return STATUS_OK;
}

Status join_order_sort(JoinOrder *order, Arena *scratch, uint64_t slice) {
    uint32_t *heads, chain_count, count;
    Block *found;
    TRY(join_index_chains(order->index, scratch, slice, &heads, &chain_count));
    TRY(arena_new_block(scratch, &found));
    TRY(gather_entries(order, scratch, heads, chain_count, &found, &count));
    uint32_t offset = atomic_fetch_add(&order->entry_count, count);
    for (uint32_t i = 0; i < chain_count; i++) {
        EntryRange *range = &order->ranges[heads[i]];
        uint32_t first = range->first, length = range->end - first;
        OrderedEntry *sorted = order->entries + offset + first;
        *range = (EntryRange){offset + first, offset + first + length};
        if (!length) continue;
        if (length > MERGE_SORT_RUN) TRY(budget_check_time(scratch->budget));
        TRY(merge_sort_into(scratch->budget, (OrderedEntry *)found->data + first, sorted, length, sizeof *sorted,
                            entry_precedes));
        for (uint32_t j = 1; order->ordinals[1].words && j < length; j++) {
            TRY(pace_item(scratch->budget, j));
            sorted[j].reach = MAX(sorted[j].reach, sorted[j - 1].reach);
        }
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
