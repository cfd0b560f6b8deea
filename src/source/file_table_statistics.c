/* source/file_table_statistics.c: what a table of files tells the planner, from footers and paths alone. */
#include "base/hash.h"
#include "base/index.h"
#include "source/file_table_parts.h"
#include "types/coerce.h"

#define SAMPLED_FILES 8

/* False if the file lacks the column. */
static bool find_stored(const FileTable *table, const DataFile *file, uint32_t column, bool is_elements,
                        StoredField *out) {
    const Field *field = type_find_field(file->row_type, table->columns.items[column].name, column);
    if (field) *out = (StoredField){(uint32_t)(field - file->row_type->fields), is_elements};
    return field;
}

static Status split_bounds(const FileTable *table, Arena *arena, const Split *split, uint32_t column, bool is_elements,
                           Bounds *out) {
    const Type *type = table->columns.items[column].type;
    const DataFile *file = table->files[split->file];
    Origin origin = table->origins.items[column];
    if (origin.kind == ORIGIN_CONSTANT) {
        *out = bounds_of_value(&table->constants[split->file][origin.index]);
    } else if (origin.kind == ORIGIN_ROW_NUMBER) {
        Value first = value_integer(type, 0), last = value_integer(type, file->row_count - 1);
        *out = (Bounds){.no_nulls = true, .has_min = true, .has_max = true, .min = first, .max = last};
    } else {
        StoredField field;
        *out = (Bounds){.all_null = true};
        if (find_stored(table, file, column, is_elements, &field))
            return table->format->bounds(file, arena, split->part, field, is_elements ? type_element(type) : type, out);
    }
    return STATUS_OK;
}

Status file_table_split_bounds(Source *source, Arena *arena, const Split *split, uint32_t column, Bounds *out) {
    return split_bounds((const FileTable *)source, arena, split, column, false, out);
}

static Status table_bounds(const FileTable *table, Arena *arena, uint32_t column, bool is_elements, Bounds *out) {
    bool has_rows = false;
    for (Split split = {0}; split.file < table->file_count; split.file++) {
        const DataFile *file = table->files[split.file];
        for (split.part = 0; file->row_count && split.part < file->part_count; split.part++) {
            Bounds bounds;
            TRY(split_bounds(table, arena, &split, column, is_elements, &bounds));
            *out = has_rows ? bounds_union(out, &bounds) : bounds;
            has_rows = true;
        }
    }
    return STATUS_OK;
}

Status file_table_bounds(Source *source, Arena *arena, uint32_t column, Bounds *out) {
    return table_bounds((const FileTable *)source, arena, column, false, out);
}

Status file_table_element_bounds(Source *source, Arena *arena, uint32_t column, Bounds *out) {
    const FileTable *table = (const FileTable *)source;
    return table->origins.items[column].kind == ORIGIN_STORED ? table_bounds(table, arena, column, true, out)
                                                              : STATUS_OK;
}

static double guess_distinct(const FileTable *table, uint32_t column, bool is_elements) {
    OriginKind kind = table->origins.items[column].kind;
    if (kind != ORIGIN_STORED) return kind == ORIGIN_CONSTANT ? table->file_count : 0;
    double most = 0;
    for (uint32_t i = 0; i < table->file_count; i += table->file_count / SAMPLED_FILES + 1) {
        const DataFile *file = table->files[i];
        StoredField field;
        if (!find_stored(table, file, column, is_elements, &field) || !file->row_count) continue;
        double guess = table->format->guess_distinct(file, field);
        if (!guess) return 0;
        most = MAX(most, guess);
    }
    return most;
}

double file_table_guess_distinct(Source *source, uint32_t column) {
    return guess_distinct((const FileTable *)source, column, false);
}

double file_table_guess_distinct_elements(Source *source, uint32_t column) {
    return guess_distinct((const FileTable *)source, column, true);
}

/* The first file that has this one's partition values. `firsts` indexes those so far. */
static Status find_partition(const FileTable *table, Arena *arena, uint32_t file, HashIndex *firsts, uint32_t *out) {
    uint32_t count = table->base.partition_column_count;
    const Value *values = table->constants[file];
    uint64_t hash = 0;
    for (uint32_t i = 0; i < count; i++) hash = hash_combine(hash, value_hash(&values[i]));
    for (uint32_t cursor = 0; count && (*out = hash_index_next(firsts, hash, &cursor)) != INDEX_NONE;) {
        uint32_t same = 0;
        while (same < count && !value_compare(&values[same], &table->constants[*out][same])) same++;
        if (same == count) return STATUS_OK;
    }
    *out = file;
    return count ? hash_index_add(arena, firsts, hash, file) : STATUS_OK;
}

/* From the file's fields to the table's columns. The order ends at a field that a partition value replaces. */
static Status translate_order(const FileTable *table, Arena *arena, Split *split) {
    SplitOrder *order;
    TRY(ARENA_COPY(arena, split->order, split->order_count, &order));
    split->order = order;
    for (uint32_t i = 0; i < split->order_count; i++) {
        Str name = table->files[split->file]->row_type->fields[order[i].source_index].name;
        order[i].source_index = merged_schema_find(table->schema, name);
        if (table->origins.items[order[i].source_index].kind != ORIGIN_STORED) split->order_count = i;
    }
    return STATUS_OK;
}

Status file_table_splits(Source *source, Arena *arena, SplitList *out) {
    const FileTable *table = (const FileTable *)source;
    HashIndex firsts = {0};
    *out = (SplitList){0};
    for (uint32_t i = 0; i < table->file_count; i++) {
        const DataFile *file = table->files[i];
        Split split = {.path = file->info.path, .file = i};
        TRY(find_partition(table, arena, i, &firsts, &split.partition));
        for (; split.part < file->part_count; split.part++) {
            TRY(table->format->describe_part(file, arena, split.part, &split));
            TRY(translate_order(table, arena, &split));
            if (split.row_count) TRY(LIST_PUSH(arena, out, split));
        }
    }
    return STATUS_OK;
}
