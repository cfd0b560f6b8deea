/* source/lake/listed.c: footers and deletes are read for a file when something first needs them. The planner's
 * questions about a stored column need every footer; a scan needs those of the files that it reads. A plan may scan the
 * source more than once, at the same time, hence the lock. */
#include "source/lake/listed.h"

#include <inttypes.h>
#include <pthread.h>

#include "format/parquet/parquet.h"
#include "source/file_source.h"
#include "source/lake/origins.h"
#include "source/open_files.h"

typedef struct Listed {
    FileSource base; /* a file's constants are its layout's, and then its path */
    const LakeTable *table;
    LakeListing listing;
    SourceContext context; /* with the planner's error */
    Arena *scratch;        /* for the planner's latest question */
    pthread_mutex_t lock;
    bool is_all_open;
    bool *knows_dropped; /* for each file */
} Listed;

typedef struct Selection {
    uint32_t *files, count;
} Selection;

static LakeFile *file_at(const Listed *listed, uint32_t file) { return listed->listing.files.items[file]; }

static const LakeField *field_at(const Listed *listed, uint32_t column) {
    const LakeField *row = &listed->table->row;
    return column < row->type->field_count ? &row->children[column] : NULL;
}

static Status select_all(const Listed *listed, Arena *arena, Selection *out) {
    TRY(ARENA_ARRAY(arena, listed->base.file_count, &out->files));
    for (out->count = 0; out->count < listed->base.file_count; out->count++) out->files[out->count] = out->count;
    return STATUS_OK;
}

/* Footers */

Status lake_check_row_count(Error *error, const LakeFile *file, const DataFile *opened) {
    if (opened->row_count == file->row_count) return STATUS_OK;
    return error_set(error, STATUS_CORRUPT, "'%s' has %" PRIu64 " rows, but the table's metadata says %" PRIu64,
                     file->path.ptr, opened->row_count, file->row_count);
}

static Status open_footers(Listed *listed, const SourceContext *context, Selection selection) {
    Str *paths;
    const DataFile **opened;
    uint32_t count = 0;
    TRY(ARENA_ARRAY(context->arena, selection.count, &paths));
    TRY(ARENA_ARRAY(context->arena, selection.count, &opened));
    for (uint32_t i = 0; i < selection.count; i++)
        if (!listed->base.files[selection.files[i]]) paths[count++] = file_at(listed, selection.files[i])->path;
    if (count) TRY(open_files(context, listed->base.format, paths, count, opened));
    for (const uint32_t *file = selection.files; file < selection.files + selection.count; file++) {
        if (listed->base.files[*file]) continue;
        TRY(lake_check_row_count(context->error, file_at(listed, *file), *opened));
        listed->base.files[*file] = file_at(listed, *file)->opened = *opened++;
    }
    return STATUS_OK;
}

static Status open_all(Listed *listed) {
    Selection all;
    if (listed->is_all_open) return STATUS_OK;
    TRY(select_all(listed, listed->context.arena, &all));
    TRY(open_footers(listed, &listed->context, all));
    listed->is_all_open = true;
    return STATUS_OK;
}

/* Columns */

/* Without a footer. ORIGIN_STORED if that has to tell. */
static Origin origin_by_metadata(const Listed *listed, uint32_t file, uint32_t column) {
    const LakeLayout *layout = file_at(listed, file)->layout;
    const LakeField *field = field_at(listed, column);
    if (!field && listed->base.base.columns[column].type->id == TYPE_BIGINT) return (Origin){.kind = ORIGIN_ROW_NUMBER};
    uint32_t constant = field ? lake_layout_constant(layout, field->id) : layout->constant_count;
    return constant == INDEX_NONE ? (Origin){.kind = ORIGIN_STORED}
                                  : (Origin){.kind = ORIGIN_CONSTANT, .index = constant};
}

static Status locate_by(const Listed *listed, Locator *locator, uint32_t file, uint32_t column, Origin *out) {
    *out = origin_by_metadata(listed, file, column);
    return out->kind == ORIGIN_STORED ? lake_locate(locator, field_at(listed, column), column, out) : STATUS_OK;
}

/* For the planner */

static Status locate(FileSource *source, uint32_t file, uint32_t column, Origin *out) {
    Listed *listed = (Listed *)source;
    if (origin_by_metadata(listed, file, column).kind != ORIGIN_CONSTANT) TRY(open_all(listed));
    arena_reset(listed->scratch);
    Locator locator = {listed->scratch, listed->context.error, listed->table, file_at(listed, file),
                       .opened = source->files[file]};
    return locate_by(listed, &locator, file, column, out);
}

static uint32_t column_of(FileSource *source, uint32_t file, uint32_t field) {
    for (uint32_t i = 0, count = source->base.visible_count; i < count; i++) {
        Origin origin;
        uint32_t column = (field + i) % count;
        if (locate(source, file, column, &origin) != STATUS_OK) break;
        if (origin.kind == ORIGIN_STORED && origin.index == field)
            return origin.adapter || type_is_nested(source->base.columns[column].type) ? INDEX_NONE : column;
    }
    return INDEX_NONE;
}

static Status list_splits(Source *source, Arena *arena, SplitList *out) {
    Listed *listed = (Listed *)source;
    *out = (SplitList){0};
    TRY(open_all(listed));
    for (uint32_t i = 0; i < listed->base.file_count; i++) {
        const LakeFile *file = file_at(listed, i);
        TRY(file_source_add_splits(&listed->base, arena,
                                   (Split){.file = i, .partition = file->partition, .clusters = file->clusters}, out));
    }
    return STATUS_OK;
}

/* Scanning */

typedef struct Constants {
    LakeStatistics statistics;
    const LakeFile *file;
} Constants;

static Status constant_bounds(LakeStatistics *statistics, Arena *scratch, const LakeField *field, Bounds *out) {
    (void)scratch;
    const LakeFile *file = ((const Constants *)statistics)->file;
    uint32_t constant = lake_layout_constant(file->layout, field->id);
    if (constant != INDEX_NONE) *out = bounds_of_value(&file->constants[constant]);
    return STATUS_OK;
}

/* Joins may have sent filters since the files were listed. */
static Status select_passing(const Listed *listed, Arena *arena, const ScanRequest *request, Selection *out) {
    Arena *scratch;
    uint32_t kept = 0;
    TRY(select_all(listed, arena, out));
    TRY(arena_new_child(arena, &scratch));
    for (uint32_t i = 0; i < out->count; i++) {
        bool passes = true;
        Constants constants = {{.bounds = constant_bounds}, file_at(listed, i)};
        if (constants.file->layout->constant_count)
            TRY(lake_filter_may_pass(&(LakeFilter){listed->table, request}, scratch, &constants.statistics, &passes));
        if (passes) out->files[kept++] = i;
        arena_reset(scratch);
    }
    out->count = kept;
    return STATUS_OK;
}

static bool needs_footer(const Listed *listed, const ScanRequest *request, uint32_t file) {
    for (const ScanColumn *column = request->columns; column < request->columns + request->column_count; column++)
        if (column->reading || origin_by_metadata(listed, file, column->source_index).kind == ORIGIN_STORED)
            return true;
    return false;
}

static Status prepare_files(Listed *listed, const SourceContext *context, const ScanRequest *request,
                            Selection selection) {
    Selection unread = {0};
    LakeFileList doubtful = {0};
    TRY(ARENA_ARRAY(context->arena, selection.count, &unread.files));
    for (const uint32_t *file = selection.files; file < selection.files + selection.count; file++) {
        if (needs_footer(listed, request, *file)) unread.files[unread.count++] = *file;
        if (!listed->knows_dropped[*file]) TRY(LIST_PUSH(context->arena, &doubtful, file_at(listed, *file)));
    }
    TRY(open_footers(listed, context, unread));
    if (doubtful.count)
        TRY(listed->table->ops->drop_rows(listed->table, context, &listed->listing, doubtful.items, doubtful.count));
    for (uint32_t i = 0; i < selection.count; i++) listed->knows_dropped[selection.files[i]] = true;
    return STATUS_OK;
}

/* Under a limit, only as many files as it takes. Each round takes at least twice as many as the last. */
static Status prepare_enough(Listed *listed, const SourceContext *context, const ScanRequest *request,
                             Selection *selection) {
    uint64_t wanted = request->filters.count || request->splits.count || request->top ? UINT64_MAX : request->row_limit;
    uint64_t row_count = 0;
    uint32_t end = 0;
    while (end < selection->count && row_count < wanted) {
        uint32_t first = end;
        for (; end < selection->count && (row_count < wanted || end < 2 * first); end++)
            row_count = add_saturating(row_count, file_at(listed, selection->files[end])->row_count);
        TRY(prepare_files(listed, context, request, (Selection){selection->files + first, end - first}));
        for (uint32_t i = first; wanted != UINT64_MAX && i < end; i++)
            row_count -= row_set_count(file_at(listed, selection->files[i])->dropped);
    }
    selection->count = end;
    return STATUS_OK;
}

/* `*before` is the last one's, whose origins are shared if they can be. */
static Status describe_file(const Listed *listed, const ScanRequest *request, uint32_t number, Locator *before,
                            ScanFile *out) {
    const LakeFile *file = file_at(listed, number);
    *out = (ScanFile){.file = file->opened, .constants = listed->base.constants[number], .dropped = file->dropped};
    if (!out->file) TRY(parquet_file_of_rows(before->arena, file->path, file->row_count, &out->file));
    bool is_alike = before->file && before->file->layout == file->layout &&
                    before->opened->row_type == out->file->row_type && !before->is_particular;
    *before = (Locator){before->arena, before->error, listed->table, file, .opened = out->file};
    if (is_alike) {
        out->columns = out[-1].columns;
        return STATUS_OK;
    }
    Origin *origins;
    TRY(ARENA_ZEROS(before->arena, request->column_count, &origins));
    for (uint32_t i = 0; i < request->column_count; i++)
        if (!request->columns[i].reading)
            TRY(locate_by(listed, before, number, request->columns[i].source_index, &origins[i]));
    out->columns = origins;
    return STATUS_OK;
}

static Status describe_scan(Listed *listed, const SourceContext *context, FileScan *scan) {
    SourceContext lasting = listed->context;
    Locator locator = {.arena = context->arena, .error = lasting.error = context->error};
    Selection kept;
    ScanFile *files;
    TRY(select_passing(listed, context->arena, scan->request, &kept));
    scan->counters->files_pruned += listed->listing.pruned_count + listed->base.file_count - kept.count;
    TRY(prepare_enough(listed, &lasting, scan->request, &kept));
    TRY(ARENA_ARRAY(context->arena, kept.count, &files));
    for (uint32_t i = 0; i < kept.count; i++) {
        TRY(describe_file(listed, scan->request, kept.files[i], &locator, &files[i]));
        scan->counters->files_read += listed->base.files[kept.files[i]] != NULL;
        scan->counters->bytes_read += files[i].file->bytes_read;
    }
    scan->files = files;
    scan->file_count = kept.count;
    return file_source_find_parts(&listed->base, context->arena, kept.files, scan);
}

static Status describe(Source *source, const SourceContext *context, const ScanRequest *request, ScanCounters *counters,
                       FileScan *out) {
    Listed *listed = (Listed *)source;
    *out = (FileScan){request, counters, .thread_count = context->thread_count, .format = listed->base.format};
    pthread_mutex_lock(&listed->lock);
    Status status = describe_scan(listed, context, out);
    pthread_mutex_unlock(&listed->lock);
    return status;
}

static Status scan_listed(Source *source, const SourceContext *context, const ScanRequest *request,
                          ScanCounters *counters, Producer **out) {
    FileScan scan;
    TRY(describe(source, context, request, counters, &scan));
    return scan.format->scan(context->arena, &scan, out);
}

static Status add_file(Listed *listed, Arena *arena, uint32_t number) {
    const LakeFile *file = file_at(listed, number);
    uint32_t count = file->layout->constant_count;
    Value *constants;
    TRY(ARENA_ARRAY(arena, count + 1, &constants));
    bytes_copy(constants, file->constants, count * sizeof *constants);
    listed->base.constants[number] = constants;
    listed->base.base.row_estimate = add_saturating(listed->base.base.row_estimate, file->row_count);
    listed->knows_dropped[number] = !file->may_have_dropped;
    return path_as_text(arena, file->path, &constants[count]);
}

Status lake_listed_new(const SourceContext *context, const LakeTable *table, const LakeListing *listing, Source **out) {
    static const SourceOps ops = {FILE_SOURCE_STATISTICS_OPS, .splits = list_splits, .describe = describe,
                                  .scan = scan_listed};
    Arena *arena = context->arena;
    uint32_t count = listing->files.count;
    Listed *listed;
    TRY(ARENA_NEW(arena, &listed));
    *listed = (Listed){{table->base, table->format, count, .locate = locate, .column_of = column_of},
                       table,
                       *listing,
                       *context,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    Source *source = *out = &listed->base.base;
    source->ops = &ops;
    source->row_estimate = 0;
    source->clusterings = listing->clusterings.items;
    source->clustering_count = listing->clusterings.count;
    TRY(arena_new_child(arena, &listed->context.arena));
    TRY(arena_new_child(arena, &listed->scratch));
    TRY(ARENA_ZEROS(arena, count, &listed->base.files));
    TRY(ARENA_ARRAY(arena, count, &listed->base.constants));
    TRY(ARENA_ARRAY(arena, count, &listed->knows_dropped));
    for (uint32_t i = 0; i < count; i++) TRY(add_file(listed, arena, i));
    return STATUS_OK;
}
