/* source/file_table.c: the columns are those stored in the files, then `file_row_number` and `filename` if they were
 * asked for, then the partition columns. Those two are there even when not asked for, hidden at the end, unless a file
 * uses the name. A partition column that is stored as well takes the stored one's place.
 *
 * Each file has constants: its partition values, then its path. Conditions on those alone drop files: in `resolve`
 * before they are opened, and again in `scan`, where the optimizer may have brought more. */
#include "source/file_table.h"

#include "base/hash.h"
#include "base/index.h"
#include "expr/evaluate.h"
#include "source/file_source.h"
#include "source/merged_schema.h"
#include "source/open_files.h"
#include "types/coerce.h"
#include "types/value_text.h"

#define LABEL_MAX_PATTERNS 3

typedef struct FileTable {
    FileSource base; /* has the files that are left */
    FileTableOptions options;
    const Str *listed_paths;
    uint32_t listed_count;                  /* files, before any was dropped */
    LIST_OF(const DataFile *) schema_files; /* all that were opened */
    MergedSchema *schema;
    LIST_OF(Field) columns;
    LIST_OF(Origin) origins; /* for each column; the place of a stored one differs from file to file */
} FileTable;

static uint32_t path_constant(const FileTable *table) { return table->base.base.partition_column_count; }

/* Dropping files */

/* Columns whose values are constants of the files. */
typedef struct ConstantColumns {
    const Column *columns;
    const uint32_t *constants; /* or NULL, when column i is constant i */
    uint32_t count;
} ConstantColumns;

typedef struct FileSet {
    uint32_t *items, count;
} FileSet;

static Status all_files(Arena *arena, const FileTable *table, FileSet *out) {
    TRY(ARENA_ARRAY(arena, table->base.file_count, &out->items));
    for (out->count = 0; out->count < table->base.file_count; out->count++) out->items[out->count] = out->count;
    return STATUS_OK;
}

static Status test_file(Arena *scratch, Evaluator *evaluator, const ConstantColumns *known, const Value *constants,
                        bool *passes) {
    Batch batch = {.column_count = known->count, .row_count = 1};
    TRY(ARENA_ARRAY(scratch, known->count, &batch.columns));
    for (uint32_t i = 0; i < known->count; i++)
        TRY(vector_constant(scratch, &constants[known->constants ? known->constants[i] : i], 1, &batch.columns[i]));
    uint32_t row, kept_count;
    Status status = evaluator_select(evaluator, scratch, &batch, NULL, 1, &row, &kept_count);
    *passes = status != STATUS_OK || kept_count; /* A failure is for the rows to raise, if any gets that far. */
    return status == STATUS_MEMORY ? status : STATUS_OK;
}

static Status keep_passing(Arena *arena, const FileTable *table, const Expr *condition, const ConstantColumns *known,
                           FileSet *files) {
    Error *ignored;
    Arena *scratch;
    Evaluator *evaluator;
    TRY(ARENA_NEW(arena, &ignored));
    TRY(arena_new_child(arena, &scratch));
    TRY(evaluator_new(arena, ignored, condition, known->columns, known->count, &evaluator));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < files->count; i++) {
        bool passes;
        TRY(test_file(scratch, evaluator, known, table->base.constants[files->items[i]], &passes));
        if (passes) files->items[kept++] = files->items[i];
        arena_reset(scratch);
    }
    files->count = kept;
    return STATUS_OK;
}

static Status reads_only(Arena *arena, const Expr *condition, const ConstantColumns *known, bool *out) {
    ColumnList read = {0};
    TRY(expr_collect_columns(arena, condition, &read));
    uint32_t found = 0;
    for (uint32_t i = 0; i < read.count; i++)
        for (uint32_t j = 0; j < known->count; j++) found += read.items[i].id == known->columns[j].id;
    *out = found == read.count;
    return STATUS_OK;
}

static Status select_files(Arena *arena, const FileTable *table, const ExprList *conditions,
                           const ConstantColumns *known, FileSet *out) {
    Arena *scratch;
    TRY(all_files(arena, table, out));
    TRY(arena_new_child(arena, &scratch));
    for (uint32_t i = 0; i < conditions->count && known->count; i++) {
        bool applies;
        TRY(reads_only(scratch, conditions->items[i], known, &applies));
        if (applies) TRY(keep_passing(scratch, table, conditions->items[i], known, out));
        arena_destroy(scratch);
    }
    return STATUS_OK;
}

/* Columns */

static Status add_column(Arena *arena, FileTable *table, Field field, Origin origin) {
    TRY(LIST_PUSH(arena, &table->columns, field));
    return LIST_PUSH(arena, &table->origins, origin);
}

static bool has_column(const FileTable *table, Str name) {
    for (uint32_t i = 0; i < table->columns.count; i++)
        if (str_equal_nocase(table->columns.items[i].name, name)) return true;
    for (uint32_t i = 0; i < table->base.base.partition_column_count; i++)
        if (str_equal_nocase(table->base.base.partition_columns[i].name, name)) return true;
    return false;
}

static Status add_file_columns(const SourceContext *context, FileTable *table, bool visible) {
    Str path_name = table->options.filename_column;
    const struct {
        Field field;
        Origin origin;
        bool is_visible;
    } extras[] = {
        {{STR("file_row_number"), type_of(TYPE_BIGINT)}, {.kind = ORIGIN_ROW_NUMBER}, table->options.shows_row_number},
        {{path_name.len ? path_name : STR("filename"), type_of(TYPE_VARCHAR)},
         {.kind = ORIGIN_CONSTANT, .index = path_constant(table)},
         path_name.len > 0},
    };
    for (size_t i = 0; i < COUNT_OF(extras); i++) {
        if (extras[i].is_visible != visible) continue;
        if (extras[i].origin.kind == ORIGIN_ROW_NUMBER && table->base.format->settle_types) continue;
        if (!has_column(table, extras[i].field.name)) {
            TRY(add_column(context->arena, table, extras[i].field, extras[i].origin));
        } else if (visible) {
            if (extras[i].origin.kind == ORIGIN_CONSTANT)
                error_hint(context->error, "Choose another name with filename = 'name'.");
            return error_set(context->error, STATUS_BIND, "the files already have a column named \"%.*s\"",
                             STR_ARG(extras[i].field.name));
        }
    }
    return STATUS_OK;
}

static Status lay_out_columns(const SourceContext *context, FileTable *table) {
    Source *source = &table->base.base;
    const Type *row = merged_schema_type(table->schema);
    for (uint32_t i = 0; i < row->field_count; i++)
        TRY(add_column(context->arena, table, row->fields[i], (Origin){.kind = ORIGIN_STORED}));
    TRY(add_file_columns(context, table, true));
    for (uint32_t i = 0; i < source->partition_column_count; i++) {
        Origin origin = {.kind = ORIGIN_CONSTANT, .index = i};
        uint32_t stored = merged_schema_find(table->schema, source->partition_columns[i].name);
        if (stored == INDEX_NONE)
            TRY(add_column(context->arena, table, source->partition_columns[i], origin));
        else
            table->origins.items[stored] = origin;
    }
    source->visible_count = table->columns.count;
    if (!source->visible_count)
        return error_set(context->error, STATUS_BIND, "'%s' has no columns",
                         table->schema_files.items[0]->info.path.ptr);
    TRY(add_file_columns(context, table, false));
    source->columns = table->columns.items;
    source->column_count = table->columns.count;
    return STATUS_OK;
}

static Status keep_files(const SourceContext *context, FileTable *table, const FileSet *kept) {
    table->base.file_count = kept->count;
    TRY(ARENA_ARRAY(context->arena, kept->count, &table->base.files));
    Str *paths;
    TRY(ARENA_ARRAY(context->arena, kept->count, &paths));
    for (uint32_t i = 0; i < kept->count; i++) {
        paths[i] = table->listed_paths[kept->items[i]];
        table->base.constants[i] = table->base.constants[kept->items[i]];
    }
    return kept->count ? open_files(context, table->base.format, paths, kept->count, table->base.files) : STATUS_OK;
}

/* A dropped file lends its columns when all are wanted, or when there would be none. It is passed over if it cannot be
 * read, unless no file can. */
static Status find_schema_files(const SourceContext *context, FileTable *table, const FileSet *kept, bool wants_all) {
    Status failure = STATUS_OK;
    for (uint32_t i = 0, next = 0; i < table->listed_count; i++) {
        const DataFile *file = NULL;
        if (next < kept->count && kept->items[next] == i) {
            file = table->base.files[next++];
        } else if (wants_all || (!kept->count && !table->schema_files.count)) {
            error_clear(context->error);
            failure = open_files(context, table->base.format, &table->listed_paths[i], 1, &file);
            if (failure == STATUS_MEMORY) return failure;
            if (failure != STATUS_OK) continue;
        }
        if (file) TRY(LIST_PUSH(context->arena, &table->schema_files, file));
    }
    if (!table->schema_files.count) return failure;
    error_clear(context->error);
    return STATUS_OK;
}

static Status settle_types(const SourceContext *context, const FileTable *table) {
    OpenContext opening = {.arena = context->arena, .error = context->error, .storage = context->storage};
    TRY(arena_new_child(context->arena, &opening.scratch));
    TRY(table->base.format->settle_types(table->base.format, &opening, table->schema_files.items,
                                         table->schema_files.count));
    arena_destroy(opening.scratch);
    return STATUS_OK;
}

static Status resolve(Source *source, const SourceContext *context, const PartitionFilter *filter) {
    FileTable *table = (FileTable *)source;
    ConstantColumns partitions = {.columns = filter->columns, .count = source->partition_column_count};
    FileSet kept;
    TRY(select_files(context->arena, table, &filter->conditions, &partitions, &kept));
    TRY(keep_files(context, table, &kept));
    TRY(find_schema_files(context, table, &kept, filter->wants_all_columns));
    if (table->base.format->settle_types) TRY(settle_types(context, table));
    TRY(merged_schema_new(context->arena, context->error, table->schema_files.items, table->schema_files.count,
                          source->partition_columns, source->partition_column_count, &table->schema));
    for (uint32_t i = 0; i < table->base.file_count; i++)
        source->row_estimate = add_saturating(source->row_estimate, table->base.files[i]->row_count);
    return lay_out_columns(context, table);
}

/* For the planner */

static Status locate(FileSource *source, uint32_t file, uint32_t column, Origin *out) {
    const FileTable *table = (const FileTable *)source;
    const Type *row = table->base.files[file]->row_type;
    *out = table->origins.items[column];
    if (out->kind != ORIGIN_STORED) return STATUS_OK;
    const Field *field = type_find_field(row, table->columns.items[column].name, column);
    *out = field ? (Origin){.kind = ORIGIN_STORED, .index = (uint32_t)(field - row->fields)}
                 : (Origin){.kind = ORIGIN_ABSENT};
    return STATUS_OK;
}

static uint32_t column_of(FileSource *source, uint32_t file, uint32_t field) {
    const FileTable *table = (const FileTable *)source;
    uint32_t column = merged_schema_find(table->schema, table->base.files[file]->row_type->fields[field].name);
    return table->origins.items[column].kind == ORIGIN_STORED ? column : INDEX_NONE;
}

/* The first file that has this one's partition values. `firsts` indexes those so far. */
static Status find_partition(const FileTable *table, Arena *arena, uint32_t file, HashIndex *firsts, uint32_t *out) {
    uint32_t count = table->base.base.partition_column_count;
    const Value *values = table->base.constants[file];
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++) hash = hash_combine(hash, value_hash(&values[i]));
    for (uint32_t cursor = 0; count && (*out = hash_index_next(firsts, hash, &cursor)) != INDEX_NONE;) {
        uint32_t same = 0;
        while (same < count && !value_compare(&values[same], &table->base.constants[*out][same])) same++;
        if (same == count) return STATUS_OK;
    }
    *out = file;
    return count ? hash_index_add(arena, firsts, hash, file) : STATUS_OK;
}

static Status list_splits(Source *source, Arena *arena, SplitList *out) {
    FileTable *table = (FileTable *)source;
    HashIndex firsts = {0};
    *out = (SplitList){0};
    for (Split split = {0}; split.file < table->base.file_count; split.file++) {
        TRY(find_partition(table, arena, split.file, &firsts, &split.partition));
        TRY(file_source_add_splits(&table->base, arena, split, out));
    }
    return STATUS_OK;
}

/* Scanning */

static Origin origin_of(const FileTable *table, const ScanColumn *column) {
    return column->reading ? (Origin){.kind = ORIGIN_ABSENT} : table->origins.items[column->source_index];
}

static Status find_constant_columns(Arena *arena, const FileTable *table, const ScanRequest *request,
                                    ConstantColumns *out) {
    Column *columns;
    uint32_t *constants, count = 0;
    TRY(ARENA_ARRAY(arena, request->column_count, &columns));
    TRY(ARENA_ARRAY(arena, request->column_count, &constants));
    for (uint32_t i = 0; i < request->column_count; i++) {
        Origin origin = origin_of(table, &request->columns[i]);
        if (origin.kind != ORIGIN_CONSTANT) continue;
        columns[count] = request->columns[i].column;
        constants[count++] = origin.index;
    }
    *out = (ConstantColumns){columns, constants, count};
    return STATUS_OK;
}

/* `positions` gives each of the table's columns its place in the request, plus one. */
static Status find_origins(Arena *arena, const FileTable *table, const ScanRequest *request, const uint32_t *positions,
                           const DataFile *file, const Origin **out) {
    Origin *origins;
    TRY(ARENA_ZEROS(arena, request->column_count, &origins));
    for (uint32_t i = 0; i < request->column_count; i++) {
        Origin origin = origin_of(table, &request->columns[i]);
        if (origin.kind != ORIGIN_STORED) origins[i] = origin;
    }
    for (uint32_t field = 0; field < file->row_type->field_count; field++) {
        uint32_t column = merged_schema_find(table->schema, file->row_type->fields[field].name);
        if (positions[column] && table->origins.items[column].kind == ORIGIN_STORED)
            TRY(merged_schema_origin(arena, table->schema, column, file, field, &origins[positions[column] - 1]));
    }
    *out = origins;
    return STATUS_OK;
}

static Status describe(Source *source, const SourceContext *context, const ScanRequest *request, ScanCounters *counters,
                       FileScan *out) {
    const FileTable *table = (FileTable *)source;
    Arena *arena = context->arena;
    ConstantColumns known;
    FileSet kept;
    TRY(find_constant_columns(arena, table, request, &known));
    TRY(select_files(arena, table, &request->filters, &known, &kept));
    counters->files_read += kept.count;
    counters->files_pruned += table->listed_count - kept.count;
    for (uint32_t i = 0; i < table->schema_files.count; i++)
        counters->bytes_read += table->schema_files.items[i]->bytes_read;

    uint32_t *positions;
    ScanFile *files;
    TRY(ARENA_ZEROS(arena, source->column_count, &positions));
    TRY(ARENA_ARRAY(arena, kept.count, &files));
    for (uint32_t i = 0; i < request->column_count; i++)
        if (!request->columns[i].reading) positions[request->columns[i].source_index] = i + 1;
    for (uint32_t i = 0; i < kept.count; i++) {
        files[i] =
            (ScanFile){.file = table->base.files[kept.items[i]], .constants = table->base.constants[kept.items[i]]};
        if (i && files[i].file->row_type == files[i - 1].file->row_type)
            files[i].columns = files[i - 1].columns;
        else
            TRY(find_origins(arena, table, request, positions, files[i].file, &files[i].columns));
    }
    *out = (FileScan){request, counters, files, kept.count, context->thread_count, .format = table->base.format};
    return file_source_find_parts(&table->base, arena, kept.items, out);
}

static Status scan_table(Source *source, const SourceContext *context, const ScanRequest *request,
                         ScanCounters *counters, Producer **out) {
    FileScan scan;
    TRY(describe(source, context, request, counters, &scan));
    return scan.format->scan(context->arena, &scan, out);
}

/* Opening */

static Status list_files(const SourceContext *context, const FileFormat *format, const Value *patterns, PathList *paths,
                         Str *label) {
    bool is_list = patterns->type->id == TYPE_LIST && !patterns->is_null;
    const Value *items = is_list ? patterns->items : patterns;
    uint32_t count = is_list ? patterns->item_count : 1;
    if (!count) return error_set(context->error, STATUS_BIND, "the list of files is empty");
    Text text = {.arena = context->arena};
    for (uint32_t i = 0; i < count; i++) {
        if (items[i].is_null || items[i].type->id != TYPE_VARCHAR)
            return error_set(context->error, STATUS_BIND, "a path must be a string, not %s",
                             items[i].is_null ? "NULL" : type_name(context->arena, items[i].type));
        TRY(glob_expand(context->arena, context->error, context->storage, items[i].bytes, format->extensions, paths));
        if (i && i <= LABEL_MAX_PATTERNS) text_add_c(&text, i < LABEL_MAX_PATTERNS ? ", " : ", ...");
        if (i < LABEL_MAX_PATTERNS) value_write_sql(&items[i], &text);
    }
    return text_finish(&text, label);
}

Status file_table_open(const SourceContext *context, const FileFormat *format, const Value *patterns,
                       const FileTableOptions *options, Source **out) {
    static const SourceOps ops = {.resolve = resolve,
                                  FILE_SOURCE_STATISTICS_OPS,
                                  .splits = list_splits,
                                  .describe = describe,
                                  .scan = scan_table};
    static const SourceOps text_ops = {.resolve = resolve, .scan = scan_table};
    bool is_text = format->settle_types;
    Arena *arena = context->arena;
    FileTable *table;
    PathList paths = {0};
    Partitions partitions;
    TRY(ARENA_NEW(arena, &table));
    *table = (FileTable){
        .base = {{.ops = is_text ? &text_ops : &ops, .accepts_filters = true, .computes_variants = !is_text},
                 format,
                 .locate = locate,
                 .column_of = column_of},
        .options = *options};
    TRY(list_files(context, format, patterns, &paths, &table->base.base.label));
    TRY(hive_find_partitions(arena, context->error, &paths, options->hive, &partitions));
    table->base.base.partition_columns = partitions.columns;
    table->base.base.partition_column_count = partitions.column_count;
    table->listed_paths = paths.items;
    table->listed_count = table->base.file_count = paths.count;
    TRY(ARENA_ARRAY(arena, paths.count, &table->base.constants));
    for (size_t i = 0; i < paths.count; i++) {
        Value *constants;
        TRY(ARENA_ARRAY(arena, partitions.column_count + 1, &constants));
        for (uint32_t j = 0; j < partitions.column_count; j++)
            constants[j] = partitions.values[i * partitions.column_count + j];
        TRY(path_as_text(arena, paths.items[i], &constants[path_constant(table)]));
        table->base.constants[i] = constants;
    }
    *out = &table->base.base;
    return STATUS_OK;
}
