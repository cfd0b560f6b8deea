#include "exec/sort/runs.h"

#define PREFETCH_DISTANCE 16

Status run_writer_init(Arena *arena, RunWriter *out) {
    *out = (RunWriter){0};
    TRY(arena_new_child(arena, &out->records));
    TRY(arena_new_child(arena, &out->spare_records));
    return arena_new_block(arena, &out->entries);
}

Status run_writer_add(RunWriter *writer, uint8_t *const *records, size_t count) {
    TRY(sort_entries_reserve(writer->records->budget, writer->entries, writer->count, count));
    SortEntry *entries = (SortEntry *)writer->entries->data + writer->count;
    for (size_t i = 0; i < count; i++) entries[i] = sort_entry_at(records[i], 0);
    writer->count += count;
    return STATUS_OK;
}

/* Afterwards the first `count` entries point at the copies. */
static Status sort_and_copy(RunWriter *writer, size_t count, Arena *arena) {
    SortEntry *entries = (SortEntry *)writer->entries->data;
    size_t total_bytes = RECORD_PADDING_BYTES;
    bool keeps_all = count == writer->count; /* Then they can be measured while they are still in memory order. */
    if (!keeps_all) sort_entries(entries, writer->count);
    for (size_t i = 0; i < count; i++) total_bytes += record_bytes(entries[i].record);
    if (keeps_all) sort_entries(entries, writer->count);
    uint8_t *at;
    TRY(ARENA_ARRAY(arena, total_bytes, &at));
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(entries[MIN(i + PREFETCH_DISTANCE, count - 1)].record);
        size_t bytes = record_bytes(entries[i].record);
        bytes_copy(at, entries[i].record, bytes);
        entries[i].record = at;
        at += bytes;
    }
    memset(at, 0, RECORD_PADDING_BYTES);
    arena_reset(writer->records);
    return STATUS_OK;
}

Status run_writer_drain(RunWriter *writer, uint64_t keep_count, Arena *arena, Run *out) {
    const SortEntry *entries = (const SortEntry *)writer->entries->data;
    size_t count = MIN(writer->count, keep_count);
    TRY(sort_and_copy(writer, count, arena));
    writer->count = 0;
    out->end = entries[count - 1].record + record_bytes(entries[count - 1].record);
    out->mark_count = (count + RUN_MARK_STEP - 1) / RUN_MARK_STEP;
    TRY(ARENA_ARRAY(arena, out->mark_count, &out->marks));
    for (size_t i = 0; i < out->mark_count; i++) out->marks[i] = entries[i * RUN_MARK_STEP].record;
    return STATUS_OK;
}

Status run_writer_trim(RunWriter *writer, size_t keep_count, const uint8_t **last) {
    Arena *fresh = writer->spare_records;
    TRY(sort_and_copy(writer, keep_count, fresh));
    writer->spare_records = writer->records;
    writer->records = fresh;
    writer->count = keep_count;
    *last = ((const SortEntry *)writer->entries->data)[keep_count - 1].record;
    return STATUS_OK;
}
