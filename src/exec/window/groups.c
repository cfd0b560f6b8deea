/* exec/window/groups.c: rows are numbered by partition through a hash table, and placed by counting.
 *
 * For a wanted rank k, each partition's k least words of the first order key are found on the way. A row with a greater
 * word than them all has k rows strictly before it, whatever the other keys say. */
#include "exec/window/groups.h"

/* Put `word` in place of the greatest of a heap's. */
ALWAYS_INLINE void heap_replace_top(uint64_t *heap, size_t size, uint64_t word) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && heap[child + 1] > heap[child];
        if (heap[child] <= word) break;
        heap[at] = heap[child];
    }
    heap[at] = word;
}

/* For each partition, the greatest word that a row within `rank` may have. */
static Status find_limits(Arena *arena, const uint64_t *words, const uint32_t *numbers, uint32_t count, uint32_t rank,
                          uint32_t group_count, uint64_t *limits) {
    memset(limits, 0xFF, group_count * sizeof *limits);
    if (rank == 1) {
        for (size_t i = 0; i < count; i++) limits[numbers[i]] = MIN(limits[numbers[i]], words[i]);
        return STATUS_OK;
    }
    uint32_t *heap_starts, heap_words = 0;
    uint64_t *heaps;
    TRY(ARENA_ZEROS(arena, group_count, &heap_starts));
    for (size_t i = 0; i < count; i++) heap_starts[numbers[i]]++;
    for (size_t group = 0; group < group_count; group++) { /* One that is small enough to keep whole needs no heap. */
        bool is_cut = heap_starts[group] > rank;
        heap_starts[group] = heap_words;
        heap_words += is_cut ? rank : 0;
        limits[group] = is_cut ? UINT64_MAX : 0;
    }
    TRY(ARENA_ARRAY(arena, heap_words, &heaps));
    memset(heaps, 0xFF, heap_words * sizeof *heaps);
    /* From whichever end has the lesser word, since rows that are in order then seldom displace another. */
    bool is_backwards = words[count - 1] < words[0];
    for (size_t step = 0; step < count; step++) {
        size_t i = is_backwards ? count - 1 - step : step;
        if (words[i] >= limits[numbers[i]]) continue;
        uint64_t *heap = heaps + heap_starts[numbers[i]];
        heap_replace_top(heap, rank, words[i]);
        limits[numbers[i]] = heap[0];
    }
    for (size_t group = 0; group < group_count; group++) {
        uint32_t heap_end = group + 1 < group_count ? heap_starts[group + 1] : heap_words;
        limits[group] |= heap_end == heap_starts[group] ? UINT64_MAX : 0;
    }
    return STATUS_OK;
}

/* List the rows that may be within the wanted rank, and keep only their numbers. */
static Status keep_leaders(const Layout *layout, Arena *arena, const Vector *lanes, uint32_t group_count,
                           uint32_t *numbers, uint32_t *count, uint32_t **rows) {
    Keys order = {0};
    uint64_t *words, *limits;
    TRY(keys_add(arena, &order, lanes, layout->order_lanes, layout->window->order, 1));
    TRY(ARENA_ARRAY(arena, *count, &words));
    TRY(ARENA_ARRAY(arena, group_count, &limits));
    TRY(ARENA_ARRAY(arena, *count, rows));
    level_words(order.items, 0, NULL, 0, *count, words);
    TRY(find_limits(arena, words, numbers, *count, layout->window->wanted_rank, group_count, limits));
    uint32_t kept_count = 0, *kept = *rows;
    for (uint32_t i = 0, total = *count; i < total; i++) {
        uint32_t number = numbers[i];
        kept[kept_count] = i;
        numbers[kept_count] = number;
        kept_count += words[i] <= limits[number];
    }
    *count = kept_count;
    return STATUS_OK;
}

Status groups_find(const Layout *layout, Arena *arena, const Vector *lanes, uint32_t count, Groups *out) {
    const Window *window = layout->window;
    Keys keys = {0};
    uint32_t *numbers, *kept = NULL;
    *out = (Groups){.count = 1};
    TRY(keys_add(arena, &keys, lanes, layout->partition_lanes, NULL, window->partition_key_count));
    TRY(ARENA_ZEROS(arena, count, &numbers));
    if (keys.count) TRY(keys_number(&keys, layout, arena->budget, count, numbers, &out->count));
    if (window->wanted_rank) TRY(keep_leaders(layout, arena, lanes, out->count, numbers, &count, &kept));
    TRY(ARENA_ZEROS(arena, out->count, &out->ends));
    TRY(ARENA_ARRAY(arena, count, &out->rows));
    uint32_t *restrict ends = out->ends, *restrict rows = out->rows;
    if (out->count == 1) {
        for (uint32_t i = 0; i < count; i++) rows[i] = kept ? kept[i] : i;
        ends[0] = count;
        return STATUS_OK;
    }
    for (size_t i = 0; i < count; i++) ends[numbers[i]]++;
    for (uint32_t group = 0, start = 0; group < out->count; group++) {
        uint32_t size = ends[group];
        ends[group] = start;
        start += size;
    }
    for (uint32_t i = 0; i < count; i++) rows[ends[numbers[i]]++] = kept ? kept[i] : i;
    return STATUS_OK;
}
