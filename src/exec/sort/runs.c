#include "exec/sort/runs.h"

#include "base/hash.h"

#define PREFETCH_DISTANCE 16

Status run_writer_init(Arena *arena, Spill *spill, size_t page_bytes, uint32_t slot, RunWriter *out) {
    *out = (RunWriter){spill, page_bytes, .seed = (uint64_t)slot << 32};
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

static size_t marks_bytes(size_t count) { return (count + PAGE_MARK_STEP - 1) / PAGE_MARK_STEP * sizeof(uint32_t); }

/* As many records as fit in `room_bytes`, and at least one. */
static Status write_page(const RunWriter *writer, const SortEntry *entries, size_t count, size_t room_bytes,
                         Arena *arena, RunPage *out, size_t *written_count) {
    size_t fitting = 0, records_bytes = 0;
    for (; fitting < count; fitting++) {
        __builtin_prefetch(entries[MIN(fitting + PREFETCH_DISTANCE, count - 1)].record);
        size_t bytes = records_bytes + record_bytes(entries[fitting].record);
        if (fitting && bytes + marks_bytes(fitting + 1) > room_bytes) break;
        records_bytes = bytes;
    }
    *written_count = fitting;
    *out = (RunPage){.records_bytes = records_bytes, .mark_count = (uint32_t)(marks_bytes(fitting) / sizeof(uint32_t))};
    Str key = record_key(entries->record);
    TRY(str_copy(arena, (Str){key.ptr, MIN(key.len, PAGE_SAMPLE_BYTES)}, &out->sample));

    Block block;
    size_t page_bytes = records_bytes + marks_bytes(fitting);
    bool is_nearly_full = page_bytes > writer->page_bytes / 8 * 7; /* Blocks of one size take each other's place. */
    TRY(block_alloc(arena->budget, is_nearly_full ? MAX(page_bytes, writer->page_bytes) : page_bytes, &block));
    for (size_t i = 0, at = 0; i < fitting; i++) {
        size_t bytes = record_bytes(entries[i].record);
        if (i % PAGE_MARK_STEP == 0) store_u32(block.data + records_bytes + marks_bytes(i), (uint32_t)at);
        bytes_copy(block.data + at, entries[i].record, bytes);
        at += bytes;
    }
    return spill_park(writer->spill, &block, page_bytes, &out->page);
}

Status run_writer_extend(RunWriter *writer, const SortEntry *entries, size_t count, Run *run, RunPageList *pages) {
    for (size_t done = 0, written; done < count; done += written) {
        /* Pages are the samples that ranges are chosen from. Runs of similar data would give clumps of them, if the
         * first page were always full. */
        size_t room_bytes = pages->count ? writer->page_bytes : hash_word(writer->seed++) % writer->page_bytes;
        TRY(LIST_PUSH(writer->records, pages, (RunPage){0}));
        RunPage *page = &pages->items[pages->count - 1];
        TRY(write_page(writer, entries + done, count - done, room_bytes, run->arena, page, &written));
    }
    return STATUS_OK;
}

Status run_writer_end(RunWriter *writer, const RunPageList *pages, Run *run) {
    run->page_count = pages->count;
    TRY(ARENA_COPY(run->arena, pages->items, pages->count, &run->pages));
    writer->count = 0;
    arena_reset(writer->records);
    return STATUS_OK;
}

Status run_writer_drain(RunWriter *writer, uint64_t keep_count, Arena *arena, Run *out) {
    SortEntry *entries = (SortEntry *)writer->entries->data;
    RunPageList pages = {0};
    *out = (Run){0};
    TRY(arena_new_child(arena, &out->arena));
    TRY(sort_entries(writer->records->budget, entries, writer->count));
    TRY(run_writer_extend(writer, entries, MIN(writer->count, keep_count), out, &pages));
    return run_writer_end(writer, &pages, out);
}

Status run_writer_trim(RunWriter *writer, size_t keep_count, const uint8_t **last) {
    SortEntry *entries = (SortEntry *)writer->entries->data;
    Arena *fresh = writer->spare_records;
    size_t total_bytes = RECORD_PADDING_BYTES;
    TRY(sort_entries(writer->records->budget, entries, writer->count));
    for (size_t i = 0; i < keep_count; i++) total_bytes += record_bytes(entries[i].record);
    uint8_t *at;
    TRY(ARENA_ARRAY(fresh, total_bytes, &at));
    for (size_t i = 0; i < keep_count; i++) {
        size_t bytes = record_bytes(entries[i].record);
        bytes_copy(at, entries[i].record, bytes);
        entries[i].record = at;
        at += bytes;
    }
    memset(at, 0, RECORD_PADDING_BYTES);
    arena_reset(writer->records);
    writer->spare_records = writer->records;
    writer->records = fresh;
    writer->count = keep_count;
    *last = entries[keep_count - 1].record;
    return STATUS_OK;
}
