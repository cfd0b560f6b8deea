/* source/lake/reader.c: a scan of one file, run by whoever calls it. */
#include "source/lake/listed.h"
#include "source/lake/origins.h"

struct LakeReader {
    ScanRequest request;
    ScanCounters counters;
    ScanFile file;
    Worker worker;
    Producer *producer;
    ProducerLocal *local;
    uint64_t morsel_count, next_morsel;
    bool is_in_morsel;
};

static Status open_footer(Arena *arena, Error *error, const LakeTable *table, const LakeFile *file,
                          const DataFile **out) {
    *out = file->opened;
    if (*out) return STATUS_OK;
    OpenContext context = {.arena = arena, .error = error, .storage = table->storage};
    TRY(arena_new_child(arena, &context.scratch));
    TRY(file_reader_new(context.scratch, error, NULL, &context.reader));
    Status status = table->format->open(table->format, &context, file->path, NULL, out);
    arena_destroy(context.scratch);
    return status == STATUS_OK && file->may_have_dropped ? lake_check_row_count(error, file, *out) : status;
}

Status lake_reader_new(Arena *arena, Error *error, const LakeTable *table, const LakeFile *file,
                       const LakeField *const *fields, uint32_t field_count, LakeReader **out) {
    TRY(ARENA_NEW(arena, out));
    LakeReader *reader = *out;
    Locator locator = {arena, error, table, file, .opened = NULL};
    Origin *origins;
    reader->request = (ScanRequest){.column_count = field_count, .output_count = field_count, .row_limit = UINT64_MAX};
    TRY(open_footer(arena, error, table, file, &locator.opened));
    TRY(ARENA_ARRAY(arena, field_count, &origins));
    TRY(ARENA_ARRAY(arena, field_count, &reader->request.columns));
    for (uint32_t i = 0; i < field_count; i++) {
        reader->request.columns[i] =
            (ScanColumn){{i, fields[i]->type, fields[i]->name}, i, .path = {.used = true, .whole = true}};
        TRY(lake_locate(&locator, fields[i], i, &origins[i]));
    }
    reader->file = (ScanFile){.file = locator.opened, .columns = origins, .constants = file->constants};
    reader->worker = (Worker){.arena = arena, .error = error, .batch_rows = BATCH_MAX_ROWS};
    FileScan scan = {&reader->request, &reader->counters, &reader->file, 1, .thread_count = 1, .format = table->format};
    TRY(table->format->scan(arena, &scan, &reader->producer));
    TRY(producer_start(reader->producer, error, &reader->morsel_count));
    return reader->producer->ops->attach(reader->producer, &reader->worker, &reader->local);
}

Origin lake_reader_origin(const LakeReader *reader, uint32_t field) { return reader->file.columns[field]; }

void lake_reader_report(const LakeReader *reader, ScanCounters *counters) {
    const ScanCounters *own = &reader->counters;
    counters->bytes_read += own->bytes_read + reader->file.file->bytes_read;
    counters->decompress_nanos += own->decompress_nanos;
    counters->row_groups_read += own->row_groups_read;
    for (size_t i = 0; i < COUNT_OF(own->variant_row_groups); i++)
        counters->variant_row_groups[i] += own->variant_row_groups[i];
    counters->variant_rows_rebuilt += own->variant_rows_rebuilt;
}

Status lake_reader_next(LakeReader *reader, Batch *out) {
    for (;;) {
        TRY(budget_check_time(reader->worker.arena->budget));
        if (!reader->is_in_morsel && reader->next_morsel == reader->morsel_count) return STATUS_DONE;
        if (!reader->is_in_morsel) TRY(producer_seek(reader->producer, reader->local, reader->next_morsel++));
        Status status = reader->producer->ops->next(reader->local, out);
        reader->is_in_morsel = status != STATUS_DONE;
        if (status == STATUS_OK ? out->row_count > 0 : status != STATUS_DONE) return status;
    }
}
