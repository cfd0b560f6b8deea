/* source/iceberg/equality.c: equality deletes, turned into positions.
 *
 * The delete files of one partition that have the same columns make one table, from a key to the last sequence number
 * that deleted it. Each data file's key columns are then read once and looked up, however many delete files there are.
 * Keys are the rows' canonical bytes, in which NULL equals NULL. */
#include <inttypes.h>

#include "source/iceberg/deletes.h"
#include "source/parallel.h"
#include "vector/row_codec.h"

typedef struct KeyTable KeyTable;
struct KeyTable {
    IcebergFileList files;
    const LakeField **fields, **columns; /* for each of their equality ids, as in FieldPlace */
    uint32_t field_count;
    int64_t last_sequence;
    ByteSet keys;
    LIST_OF(int64_t) sequences; /* for each key */
    KeyTable *next;             /* of the same partition */
};

typedef struct Applying {
    const Deletes *deletes;
    LakeFile *const *files;
    KeyTable **chains; /* for each of the deletes' partitions */
    LIST_OF(KeyTable *) tables;
} Applying;

/* Reading keys */

/* Move `*from` to its child that is, or holds, `to`. Gives that child's position. */
static uint32_t step_down(const LakeField **from, const LakeField *to) {
    const LakeField *children = (*from)->children;
    uint32_t at = 0;
    while (&children[at] != to && !lake_field_find(&children[at], to->id)) at++;
    *from = &children[at];
    return at;
}

static bool is_within_structs(FieldPlace place) {
    const LakeField *at = place.column;
    while (at != place.field && at->type->id == TYPE_STRUCT) step_down(&at, place.field);
    return at == place.field;
}

static bool stores_key(const KeyTable *table, const LakeReader *reader, uint32_t key) {
    Origin origin = lake_reader_origin(reader, key);
    for (const LakeField *at = table->columns[key]; at != table->fields[key] && origin.kind == ORIGIN_STORED;)
        origin = origin_child(&origin, step_down(&at, table->fields[key]));
    return origin.kind == ORIGIN_STORED;
}

static Status next_keys(const KeyTable *table, LakeReader *reader, Arena *scratch, Str **keys, uint32_t *count) {
    Batch batch;
    Vector *vectors;
    arena_reset(scratch);
    TRY(lake_reader_next(reader, &batch));
    TRY(ARENA_ARRAY(scratch, table->field_count, &vectors));
    for (uint32_t i = 0; i < table->field_count; i++) {
        const Vector *vector = &batch.columns[i];
        for (const LakeField *at = table->columns[i]; at != table->fields[i];)
            vector = &vector->children[step_down(&at, table->fields[i])];
        vectors[i] = *vector;
        vectors[i].count = batch.row_count;
    }
    *count = batch.row_count;
    TRY(ARENA_ARRAY(scratch, batch.row_count, keys));
    return rows_as_bytes(scratch, vectors, table->field_count, ROW_CANONICAL, *keys);
}

static Status load_file(const Applying *applying, const Lane *lane, Arena *reading, const IcebergFile *file,
                        KeyTable *table) {
    const IcebergTable *iceberg = applying->deletes->table;
    LakeReader *reader;
    Arena *scratch;
    TRY(arena_new_child(reading, &scratch));
    TRY(lake_reader_new(reading, lane->error, &iceberg->base,
                        &(LakeFile){.path = file->base.path, .layout = &iceberg->plain_layout}, table->columns,
                        table->field_count, &reader));
    for (uint32_t i = 0; i < table->field_count; i++)
        if (!stores_key(table, reader, i))
            return error_set(lane->error, STATUS_CORRUPT, "'%s' lacks the field \"%.*s\", by which it deletes",
                             file->base.path.ptr, STR_ARG(table->fields[i]->name));
    for (;;) {
        Str *keys;
        uint32_t count, number;
        TRY(next_keys(table, reader, scratch, &keys, &count));
        for (uint32_t i = 0; i < count; i++) {
            TRY(byte_set_add(lane->arena, &table->keys, keys[i], &number));
            if (number == table->sequences.count) TRY(LIST_PUSH(lane->arena, &table->sequences, file->sequence));
            table->sequences.items[number] = MAX(table->sequences.items[number], file->sequence);
        }
    }
}

static Status load_table(void *state, const Lane *lane, size_t index) {
    const Applying *applying = state;
    KeyTable *table = applying->tables.items[index];
    for (uint32_t i = 0; i < table->files.count; i++) {
        Status status = load_file(applying, lane, lane->scratch, table->files.items[i], table);
        if (status != STATUS_DONE) return status;
        arena_reset(lane->scratch);
    }
    return STATUS_OK;
}

static Status probe(const Applying *applying, const Lane *lane, const KeyTable *table, const IcebergFile *file) {
    LakeReader *reader;
    Arena *scratch;
    TRY(arena_new_child(lane->scratch, &scratch));
    TRY(lake_reader_new(lane->scratch, lane->error, &applying->deletes->table->base, &file->base, table->columns,
                        table->field_count, &reader));
    for (uint64_t row = 0;;) {
        Str *keys;
        uint32_t count;
        TRY(next_keys(table, reader, scratch, &keys, &count));
        for (uint32_t i = 0; i < count; i++, row++) {
            uint32_t number = byte_set_find(&table->keys, keys[i]);
            if (number != INDEX_NONE && table->sequences.items[number] > file->sequence)
                row_set_add(file->base.dropped, row);
        }
    }
}

static Status probe_file(void *state, const Lane *lane, size_t index) {
    const Applying *applying = state;
    const IcebergFile *file = (const IcebergFile *)applying->files[index];
    const KeyTable *chains[] = {applying->chains[file->base.partition],
                                applying->chains[applying->deletes->partition_count]};
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        for (const KeyTable *table = chains[i]; table; table = table->next) {
            Status status = table->last_sequence > file->sequence ? probe(applying, lane, table, file) : STATUS_DONE;
            if (status != STATUS_DONE) return status;
            arena_reset(lane->scratch);
        }
    }
    return STATUS_OK;
}

/* Choosing the tables */

static bool has_ids_of(const KeyTable *table, const IcebergFile *file) {
    for (uint32_t i = 0; i < MIN(table->field_count, file->equality_ids.count); i++)
        if (table->fields[i]->id != file->equality_ids.items[i]) return false;
    return table->field_count == file->equality_ids.count;
}

static Status new_table(const SourceContext *context, Applying *applying, const IcebergFile *file, KeyTable **out) {
    TRY(ARENA_NEW(context->arena, out));
    KeyTable *table = *out;
    *table = (KeyTable){.field_count = file->equality_ids.count, .last_sequence = NO_SEQUENCE};
    TRY(ARENA_ARRAY(context->arena, table->field_count, &table->fields));
    TRY(ARENA_ARRAY(context->arena, table->field_count, &table->columns));
    for (uint32_t i = 0; i < table->field_count; i++) {
        FieldPlace place;
        TRY(iceberg_find_field(context->arena, context->error, applying->deletes->table, file->equality_ids.items[i],
                               &place));
        if (!place.field || type_contains(place.field->type, TYPE_VARIANT) || !is_within_structs(place))
            return error_set(context->error, STATUS_CORRUPT,
                             "'%s' deletes by the field %" PRId64 ", which cannot be a key", file->base.path.ptr,
                             file->equality_ids.items[i]);
        table->fields[i] = place.field;
        table->columns[i] = place.column;
    }
    return LIST_PUSH(context->arena, &applying->tables, table);
}

static Status add_delete_file(const SourceContext *context, Applying *applying, KeyTable **chain, IcebergFile *file) {
    while (*chain && !has_ids_of(*chain, file)) chain = &(*chain)->next;
    if (!*chain) TRY(new_table(context, applying, file, chain));
    (*chain)->last_sequence = MAX((*chain)->last_sequence, file->sequence);
    return LIST_PUSH(context->arena, &(*chain)->files, file);
}

static Status apply(const SourceContext *context, Applying *applying, uint32_t count) {
    uint32_t all = applying->deletes->partition_count;
    int64_t *oldest; /* in each partition, and in all, the least sequence number of the data files */
    TRY(ARENA_ZEROS(context->arena, all + 1, &applying->chains));
    TRY(ARENA_ARRAY(context->arena, all + 1, &oldest));
    for (uint32_t i = 0; i <= all; i++) oldest[i] = INT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        const IcebergFile *file = (const IcebergFile *)applying->files[i];
        oldest[file->base.partition] = MIN(oldest[file->base.partition], file->sequence);
        oldest[all] = MIN(oldest[all], file->sequence);
    }
    for (uint32_t i = 0; i <= all; i++) {
        const IcebergFileList *files = &applying->deletes->partitions[i].equalities;
        for (uint32_t j = 0; j < files->count; j++)
            if (files->items[j]->sequence > oldest[i])
                TRY(add_delete_file(context, applying, &applying->chains[i], files->items[j]));
    }
    if (!applying->tables.count) return STATUS_OK;
    uint32_t thread_count = storage_parallelism(applying->files[0]->path, context->thread_count);
    TRY(source_for_each(context, thread_count, applying->tables.count, load_table, applying));
    return source_for_each(context, thread_count, count, probe_file, applying);
}

Status deletes_apply_equalities(const SourceContext *context, const Deletes *deletes, LakeFile *const *files,
                                uint32_t count) {
    Arena tables;
    SourceContext brief = *context;
    arena_init(&tables, context->arena->budget);
    brief.arena = &tables;
    Status status = apply(&brief, &(Applying){.deletes = deletes, .files = files}, count);
    arena_destroy(&tables);
    return status;
}
