#include "format/parquet/parquet.h"

#include "format/parquet/scan.h"
#include "format/parquet/statistics.h"

typedef struct ParquetFormat {
    FileFormat base;
    ParquetOptions options;
} ParquetFormat;

static Status open_file(const FileFormat *format, const OpenContext *context, Str path, const DataFile *like,
                        const DataFile **out) {
    ParquetFile *file;
    TRY(ARENA_NEW(context->arena, &file));
    TRY(file_open(context->reader, path, &file->base.info));
    Status status = footer_read(context, ((const ParquetFormat *)format)->options, (const ParquetFile *)like, file);
    if (status != STATUS_OK) error_prefix(context->error, "'%s'", path.ptr);
    file->base.bytes_read = file_take_bytes_read(context->reader);
    *out = &file->base;
    return status;
}

static Status bounds_of_file(const DataFile *base, Arena *arena, uint32_t field, const Type *type, Bounds *out) {
    const ParquetFile *file = (const ParquetFile *)base;
    const SchemaNode *node = &file->schema->root.children[field];
    for (uint32_t group = 0, seen = 0; group < file->group_count; group++) {
        if (!file->groups[group].row_count) continue;
        Bounds bounds;
        TRY(statistics_of_group(arena, file, &file->groups[group], node, type, &bounds));
        *out = seen++ ? bounds_union(out, &bounds) : bounds;
    }
    return STATUS_OK;
}

Status parquet_format_new(Arena *arena, ParquetOptions options, const FileFormat **out) {
    ParquetFormat *format;
    TRY(ARENA_NEW(arena, &format));
    format->base =
        (FileFormat){.extension = STR(".parquet"), .open = open_file, .bounds = bounds_of_file, .scan = parquet_scan};
    format->options = options;
    *out = &format->base;
    return STATUS_OK;
}
