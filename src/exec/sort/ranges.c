#include "exec/sort/ranges.h"

#include <stdlib.h>

#define SAMPLES_PER_RANGE 32

static int compare_splitters(const void *left, const void *right) {
    const Splitter *a = left, *b = right;
    int order = sort_entry_compare(a->entry, b->entry);
    if (order || a->run != b->run) return order ? order : a->run < b->run ? -1 : 1;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

Status ranges_choose(Arena *arena, size_t range_rows, Ranges *ranges) {
    size_t step = MAX(range_rows / SAMPLES_PER_RANGE, 1);
    LIST_OF(Splitter) samples = {0};
    for (uint32_t i = 0; i < ranges->runs.count; i++) {
        const Run *run = &ranges->runs.items[i];
        /* Runs of similar data would give clumps of samples if all began at the same place. */
        for (size_t at = step - 1 - step * i / ranges->runs.count; at < run->count; at += step)
            TRY(LIST_PUSH(arena, &samples, (Splitter){&run->entries[at], i}));
    }
    ranges->count = MAX(samples.count / SAMPLES_PER_RANGE, 1);
    if (ranges->count > 1) qsort(samples.items, samples.count, sizeof *samples.items, compare_splitters);
    for (size_t i = 1; i < ranges->count; i++) samples.items[i - 1] = samples.items[i * SAMPLES_PER_RANGE];
    ranges->splitters = samples.items;
    return STATUS_OK;
}

/* How many of the run's entries come before range `index`. */
static size_t range_start(const Ranges *ranges, uint64_t index, uint32_t run_index) {
    const Run *run = &ranges->runs.items[run_index];
    if (index == 0 || index == ranges->count) return index ? run->count : 0;
    size_t low = 0, high = run->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_splitters(&(Splitter){&run->entries[middle], run_index}, &ranges->splitters[index - 1]) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A range fits in the cache, where sorting it afresh is as fast as merging its pieces. */
Status ranges_collect(const Ranges *ranges, uint64_t index, Arena *scratch, Block *block, size_t *count) {
    Run *pieces;
    TRY(ARENA_ARRAY(scratch, ranges->runs.count, &pieces));
    size_t total = 0, piece_count = 0;
    for (uint32_t i = 0; i < ranges->runs.count; i++) {
        size_t start = range_start(ranges, index, i), end = range_start(ranges, index + 1, i);
        if (start < end) pieces[piece_count++] = (Run){ranges->runs.items[i].entries + start, end - start};
        total += end - start;
    }
    TRY(block_reserve(scratch->budget, block, 2 * total * sizeof(SortEntry), 0));
    SortEntry *entries = (SortEntry *)block->data, *at = entries;
    for (size_t i = 0; i < piece_count; at += pieces[i++].count)
        memcpy(at, pieces[i].entries, pieces[i].count * sizeof *at);
    if (piece_count > 1) sort_entries(entries, entries + total, total);
    *count = total;
    return STATUS_OK;
}
