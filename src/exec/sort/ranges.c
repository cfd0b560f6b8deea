#include "exec/sort/ranges.h"

#include <stdlib.h>

#define SAMPLES_PER_RANGE 32
#define READ_AHEAD_BYTES 512

static int compare_splitters(const void *left, const void *right) {
    const Splitter *a = left, *b = right;
    int order = str_compare(record_key(a->record), record_key(b->record));
    if (order || a->run != b->run) return order ? order : a->run < b->run ? -1 : 1;
    return (a->record > b->record) - (a->record < b->record);
}

Status ranges_choose(Arena *arena, size_t range_rows, Ranges *ranges) {
    size_t range_marks = MAX(range_rows / RUN_MARK_STEP, 1), per_range = MIN(range_marks, SAMPLES_PER_RANGE);
    size_t step = range_marks / per_range;
    LIST_OF(Splitter) samples = {0};
    for (uint32_t i = 0; i < ranges->runs.count; i++) {
        const Run *run = &ranges->runs.items[i];
        /* Runs of similar data would give clumps of samples if all began at the same place. */
        for (size_t at = step - 1 - step * i / ranges->runs.count; at < run->mark_count; at += step)
            TRY(LIST_PUSH(arena, &samples, (Splitter){run->marks[at], i}));
    }
    ranges->count = MAX(samples.count / per_range, 1);
    if (ranges->count == 1 || !samples.items) return STATUS_OK;
    qsort(samples.items, samples.count, sizeof *samples.items, compare_splitters);
    for (size_t i = 1; i < ranges->count; i++) samples.items[i - 1] = samples.items[i * per_range];
    ranges->splitters = samples.items;
    return STATUS_OK;
}

/* The run's first record that is not before range `index`, or its end. */
static const uint8_t *range_start(const Ranges *ranges, uint64_t index, uint32_t run_index) {
    const Run *run = &ranges->runs.items[run_index];
    if (index == 0 || index == ranges->count) return index ? run->end : run->marks[0];
    const Splitter *splitter = &ranges->splitters[index - 1];
    size_t low = 0;
    for (size_t span = run->mark_count; span > 1; span -= span / 2)
        if (compare_splitters(&(Splitter){run->marks[low + span / 2], run_index}, splitter) < 0) low += span / 2;
    const uint8_t *record = run->marks[low];
    while (record < run->end && compare_splitters(&(Splitter){record, run_index}, splitter) < 0)
        record += record_bytes(record);
    return record;
}

/* A range fits in the cache, where sorting it afresh is as fast as merging its pieces. */
Status ranges_collect(const Ranges *ranges, uint64_t index, Budget *budget, Block *block, size_t *count) {
    size_t total = 0, piece_count = 0;
    for (uint32_t i = 0; i < ranges->runs.count; i++) {
        const uint8_t *record = range_start(ranges, index, i), *end = range_start(ranges, index + 1, i);
        piece_count += record < end;
        for (; record < end; record += record_bytes(record)) {
            __builtin_prefetch(record + READ_AHEAD_BYTES);
            TRY(sort_entries_reserve(budget, block, total, 1));
            ((SortEntry *)block->data)[total++] = sort_entry_at(record, 0);
        }
    }
    if (piece_count > 1) sort_entries((SortEntry *)block->data, total);
    *count = total;
    return STATUS_OK;
}
