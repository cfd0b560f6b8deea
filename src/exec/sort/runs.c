#include "exec/sort/runs.h"

#include "exec/sort/key.h"
#include "vector/row_codec.h"

/* Trimming has to know where a record ends, so its size stands before it. */
typedef uint64_t RecordSize;

Status run_writer_init(Arena *arena, const Plan *node, RunWriter *out) {
    *out = (RunWriter){.node = node, .arena = arena};
    TRY(arena_new_child(arena, &out->records));
    TRY(arena_new_child(arena, &out->spare_records));
    TRY(arena_new_block(arena, &out->entries));
    return arena_new_block(arena, &out->spare);
}

static Status reserve_entries(const RunWriter *writer, Block *block, size_t count, size_t keep_count) {
    size_t bytes = count * sizeof(SortEntry);
    if (bytes <= block->bytes) return STATUS_OK;
    return block_reserve(writer->arena->budget, block, MAX(bytes, 2 * block->bytes), keep_count * sizeof(SortEntry));
}

static Status measure(Arena *scratch, const Vector *keys, uint32_t key_count, const Batch *payload, size_t **key_sizes,
                      size_t **payload_sizes) {
    TRY(ARENA_ZEROS(scratch, payload->row_count, key_sizes));
    TRY(ARENA_ZEROS(scratch, payload->row_count, payload_sizes));
    for (uint32_t i = 0; i < key_count; i++) sort_key_measure(&keys[i], *key_sizes);
    for (uint32_t i = 0; i < payload->column_count; i++) row_measure(&payload->columns[i], *payload_sizes);
    return STATUS_OK;
}

Status run_writer_add(RunWriter *writer, Arena *scratch, Error *error, const Vector *keys, const Batch *payload) {
    const Plan *node = writer->node;
    size_t count = payload->row_count, *key_sizes, *payload_sizes, total_bytes = PREFIX_BYTES;
    size_t lead_bytes = node->sort.keep_rows == NO_LIMIT ? 0 : sizeof(RecordSize);
    TRY(measure(scratch, keys, node->sort.key_count, payload, &key_sizes, &payload_sizes));
    for (size_t i = 0; i < count; i++) {
        if (key_sizes[i] > UINT32_MAX) return error_set(error, STATUS_LIMIT, "a row's sort key is larger than 4 GB");
        total_bytes += lead_bytes + RECORD_HEADER_BYTES + key_sizes[i] + payload_sizes[i];
    }
    uint8_t *at, **cursors;
    TRY(ARENA_ARRAY(writer->records, total_bytes, &at));
    TRY(ARENA_ARRAY(scratch, count, &cursors));
    TRY(reserve_entries(writer, writer->entries, writer->count + count, writer->count));
    SortEntry *entries = (SortEntry *)writer->entries->data + writer->count;
    for (size_t i = 0; i < count; i++) {
        RecordSize size = RECORD_HEADER_BYTES + key_sizes[i] + payload_sizes[i];
        if (lead_bytes) store_u64(at, size);
        at += lead_bytes;
        store_u32(at, (uint32_t)key_sizes[i]);
        entries[i].record = at;
        cursors[i] = at + RECORD_HEADER_BYTES;
        at += size;
    }
    memset(at, 0, PREFIX_BYTES);
    for (uint32_t i = 0; i < node->sort.key_count; i++) sort_key_encode(&keys[i], &node->sort.keys[i], cursors);
    for (uint32_t i = 0; i < payload->column_count; i++) row_encode(&payload->columns[i], ROW_EXACT, cursors);
    for (size_t i = 0; i < count; i++) entries[i] = sort_entry_at(entries[i].record, 0);
    writer->count += count;
    return STATUS_OK;
}

static Status sort_open_run(RunWriter *writer) {
    TRY(reserve_entries(writer, writer->spare, writer->count, 0));
    sort_entries((SortEntry *)writer->entries->data, (SortEntry *)writer->spare->data, writer->count);
    return STATUS_OK;
}

Status run_writer_end_run(RunWriter *writer) {
    if (!writer->count) return STATUS_OK;
    TRY(sort_open_run(writer));
    Run run = {.count = MIN(writer->count, writer->node->sort.keep_rows)};
    TRY(ARENA_COPY(writer->arena, writer->entries->data, run.count, &run.entries));
    writer->count = 0;
    return LIST_PUSH(writer->arena, &writer->runs, run);
}

Status run_writer_trim(RunWriter *writer, size_t keep_count, const uint8_t **last) {
    TRY(sort_open_run(writer));
    SortEntry *entries = (SortEntry *)writer->entries->data;
    writer->count = keep_count;
    size_t total_bytes = PREFIX_BYTES;
    for (size_t i = 0; i < keep_count; i++)
        total_bytes += sizeof(RecordSize) + load_u64(entries[i].record - sizeof(RecordSize));
    Arena *fresh = writer->spare_records;
    uint8_t *at;
    TRY(ARENA_ARRAY(fresh, total_bytes, &at));
    for (size_t i = 0; i < keep_count; i++) {
        const uint8_t *start = entries[i].record - sizeof(RecordSize);
        size_t bytes = sizeof(RecordSize) + load_u64(start);
        memcpy(at, start, bytes);
        entries[i].record = at + sizeof(RecordSize);
        at += bytes;
    }
    memset(at, 0, PREFIX_BYTES);
    writer->spare_records = writer->records;
    writer->records = fresh;
    arena_reset(writer->spare_records);
    *last = entries[keep_count - 1].record;
    return STATUS_OK;
}
