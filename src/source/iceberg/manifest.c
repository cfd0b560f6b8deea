/* source/iceberg/manifest.c: manifests are pruned by the list's summaries of their partitions and then read in
 * parallel. A data file is judged as its entry is decoded, so no metrics are kept. */
#include "source/iceberg/manifest.h"

#include <inttypes.h>
#include <stdlib.h>

#include "source/iceberg/manifest_fields.h"
#include "source/iceberg/summary.h"
#include "source/iceberg/values.h"
#include "source/parallel.h"

enum { STATE_EXISTING, STATE_ADDED, STATE_DELETED }; /* an entry's status */

typedef struct Manifest {
    Str path;
    const PartitionSpec *spec; /* NULL if only the manifest itself says */
    int64_t sequence;
    int64_t live_count, seen_count; /* as the list says, or negative; and as it has */
    SnapshotFiles files;
} Manifest;

typedef struct Reading {
    const IcebergTable *table;
    const LakeFilter *filter;
    LIST_OF(Manifest) manifests;
    uint64_t pruned_count;
} Reading;

static Status need_spec(Error *error, const IcebergTable *table, int64_t id, const PartitionSpec **out) {
    *out = iceberg_find_spec(table, id);
    return *out ? STATUS_OK : error_set(error, STATUS_CORRUPT, "the table has no partition spec %" PRId64, id);
}

static Status refuse_encrypted(Error *error, const AvroValue *key_metadata) {
    return avro_bytes(key_metadata).len ? error_set(error, STATUS_UNSUPPORTED, "encryption is not supported")
                                        : STATUS_OK;
}

/* Partitions */

static void add_to_key(Text *key, const AvroValue *avro, const Value *value) {
    bool is_typed = value->type && !value->is_null;
    text_add_char(key, avro ? 'v' : 'n');
    if (!avro) return;
    if (is_typed ? type_is_float(value->type) : avro->type->kind == AVRO_FLOAT || avro->type->kind == AVRO_DOUBLE) {
        text_printf(key, "%a;", avro->real != avro->real ? real_canonical(avro->real) : avro->real);
    } else if (is_typed ? value->type->physical != PHYSICAL_STRING : avro_is_integer(avro)) {
        Int128 integer = is_typed ? value->integer : avro->integer;
        text_add(key, (Str){(const char *)&integer, sizeof integer});
    } else {
        Str bytes = avro_bytes(avro);
        text_add(key, (Str){(const char *)&bytes.len, sizeof bytes.len});
        text_add(key, bytes);
    }
}

/* A file's partition, borrowing from its entry. */
typedef struct Tuple {
    Value *values; /* NULL if the entry has none, as some writers do for a table without partitions */
    Bounds *bounds;
    Text key;
} Tuple;

static bool has_ids_of(const PartitionSpec *spec, const AvroValue *record) {
    for (uint32_t i = 0; i < spec->field_count; i++)
        if (record_find_id(record, spec->fields[i].id) == INDEX_NONE) return false;
    return true;
}

static Status read_tuple(const Lane *lane, const IcebergTable *table, const PartitionSpec *spec,
                         const AvroValue *record, Tuple *out) {
    *out = (Tuple){.key.arena = lane->scratch};
    text_add(&out->key, (Str){(const char *)&spec->id, sizeof spec->id});
    if (spec->is_unpartitioned || !record || record->type->kind != AVRO_RECORD || !record->count) return STATUS_OK;
    if (record->count != spec->field_count)
        return error_set(lane->error, STATUS_CORRUPT, "a file's partition does not fit its spec");
    TRY(ARENA_ZEROS(lane->scratch, spec->field_count, &out->values));
    TRY(ARENA_ZEROS(lane->scratch, spec->field_count, &out->bounds));
    /* Version 1 numbers a tuple's fields afresh in each manifest, so only their order tells which is which. */
    bool goes_by_id = table->version > 1 && has_ids_of(spec, record);
    for (uint32_t i = 0; i < spec->field_count; i++) {
        const PartitionField *field = &spec->fields[i];
        const AvroValue *avro = avro_present(&record->items[goes_by_id ? record_find_id(record, field->id) : i]);
        bool is_known = field->transform.kind < TRANSFORM_VOID;
        out->values[i] = value_null(type_of(TYPE_NULL));
        if (is_known &&
            !iceberg_value_from_avro(transform_type(field->transform, field->source->type), avro, &out->values[i]))
            return error_set(lane->error, STATUS_CORRUPT, "a partition value does not suit the column \"%.*s\"",
                             STR_ARG(field->source->name));
        if (is_known) out->bounds[i] = bounds_of_value(&out->values[i]);
        add_to_key(&out->key, avro, &out->values[i]);
    }
    return STATUS_OK;
}

static Status keep_tuple(Arena *arena, const IcebergTable *table, Tuple *tuple, IcebergFile *file) {
    const PartitionSpec *spec = file->spec;
    Value *values, *constants;
    TRY(text_finish(&tuple->key, &file->partition_key));
    TRY(str_copy(arena, file->partition_key, &file->partition_key));
    file->base.layout = tuple->values ? &spec->layout : &table->plain_layout;
    if (!tuple->values) return STATUS_OK;
    TRY(ARENA_ARRAY(arena, spec->field_count, &values));
    TRY(ARENA_ARRAY(arena, spec->layout.constant_count, &constants));
    file->partition = values;
    file->base.constants = constants;
    for (uint32_t i = 0; i < spec->field_count; i++) {
        TRY(value_copy(arena, &tuple->values[i], &values[i]));
        if (spec->fields[i].transform.kind == TRANSFORM_IDENTITY) *constants++ = values[i];
    }
    return STATUS_OK;
}

/* Entries */

static Status read_deletes(const Lane *lane, const AvroValue *record, IcebergFile *file) {
    Str referenced = avro_bytes(manifest_field(record, FILE_REFERENCED_DATA_FILE));
    const AvroValue *ids = manifest_field(record, FILE_EQUALITY_IDS);
    int64_t offset = avro_integer_or(manifest_field(record, FILE_CONTENT_OFFSET), -1);
    int64_t bytes = avro_integer_or(manifest_field(record, FILE_CONTENT_SIZE_IN_BYTES), -1);
    file->vector = (ByteRange){(uint64_t)offset, (uint64_t)bytes};
    if (referenced.len) TRY(iceberg_normal_path(lane->arena, lane->error, referenced, &file->referenced_path));
    for (size_t i = 0; i < avro_count(ids); i++)
        TRY(LIST_PUSH(lane->arena, &file->equality_ids, avro_integer_or(&ids->items[i], NO_FIELD_ID)));
    if (file->content == CONTENT_VECTOR && (!referenced.len || offset < 0 || bytes < 0))
        return error_set(lane->error, STATUS_CORRUPT, "a deletion vector lacks its data file or its place");
    if (file->content == CONTENT_EQUALITY && !file->equality_ids.count)
        return error_set(lane->error, STATUS_CORRUPT, "an equality delete file names no columns");
    return STATUS_OK;
}

static Status read_file(const Reading *reading, const Lane *lane, const AvroValue *record, IcebergFile *file) {
    Str path = avro_bytes(manifest_field(record, FILE_PATH)), format = avro_bytes(manifest_field(record, FILE_FORMAT));
    TRY(iceberg_normal_path(lane->arena, lane->error, path, &file->recorded_path));
    TRY(iceberg_resolve_path(lane->arena, lane->error, &reading->table->relocation, path, &file->base.path));
    TRY(refuse_encrypted(lane->error, manifest_field(record, FILE_KEY_METADATA)));
    if (file->content == CONTENT_POSITIONS && str_equal_nocase(format, STR("puffin")))
        file->content = CONTENT_VECTOR;
    else if (!str_equal_nocase(format, STR("parquet")))
        return error_set(lane->error, STATUS_UNSUPPORTED, "'%s' is in the format %.*s, and only Parquet is supported",
                         file->base.path.ptr, STR_ARG(format));
    return file->content == CONTENT_DATA ? STATUS_OK : read_deletes(lane, record, file);
}

/* A file that was there before its manifest is older than that, and deletes since then must still apply to it. */
static Status read_sequence(Error *error, const Manifest *manifest, const AvroValue *entry, bool is_added,
                            int64_t *out) {
    const AvroValue *own = manifest_field(entry, ENTRY_SEQUENCE_NUMBER);
    *out = avro_integer_or(own, is_added ? manifest->sequence : 0);
    bool is_version_1 = record_find_id(entry, ENTRY_SEQUENCE_NUMBER.id) == INDEX_NONE;
    if (avro_is_integer(own) || is_added || is_version_1 || !manifest->sequence) return STATUS_OK;
    return error_set(error, STATUS_CORRUPT, "an existing file has no sequence number");
}

static Status read_entry(const Reading *reading, const Lane *lane, const AvroValue *entry, Manifest *manifest) {
    const AvroValue *record = manifest_field(entry, ENTRY_DATA_FILE);
    int64_t status = avro_integer_or(manifest_field(entry, ENTRY_STATUS), -1),
            content = avro_integer_or(manifest_field(record, FILE_CONTENT), CONTENT_DATA);
    int64_t row_count = avro_integer_or(manifest_field(record, FILE_RECORD_COUNT), -1);
    if (status == STATE_DELETED) return STATUS_OK;
    if (status < STATE_EXISTING || status > STATE_ADDED || content < CONTENT_DATA || content > CONTENT_EQUALITY ||
        row_count < 0)
        return error_set(lane->error, STATUS_CORRUPT, "an entry lacks a valid status, content or record_count");
    manifest->seen_count++;
    Tuple tuple;
    bool passes;
    TRY(read_tuple(lane, reading->table, manifest->spec, manifest_field(record, FILE_PARTITION), &tuple));
    Summary summary = summary_of(reading->table, manifest->spec, tuple.bounds, content == CONTENT_DATA ? record : NULL);
    TRY(lake_filter_may_pass(reading->filter, lane->scratch, &summary.statistics, &passes));
    manifest->files.pruned_count += !passes && content == CONTENT_DATA;
    if (!passes) return STATUS_OK;
    IcebergFile *file;
    TRY(ARENA_NEW(lane->arena, &file));
    *file =
        (IcebergFile){.base.row_count = (uint64_t)row_count, .content = (FileContent)content, .spec = manifest->spec};
    TRY(read_sequence(lane->error, manifest, entry, status == STATE_ADDED, &file->sequence));
    TRY(keep_tuple(lane->arena, reading->table, &tuple, file));
    TRY(read_file(reading, lane, record, file));
    IcebergFileList *list = content == CONTENT_DATA ? &manifest->files.data : &manifest->files.deletes;
    return LIST_PUSH(lane->arena, list, file);
}

static Status read_entries(const Reading *reading, const Lane *lane, Str bytes, Manifest *manifest) {
    AvroFile *file;
    Lane inner = *lane;
    TRY(avro_open(lane->scratch, lane->error, bytes, &file));
    TRY(arena_new_child(lane->scratch, &inner.scratch));
    if (!manifest->spec) {
        Str id;
        TRY(str_copy(lane->scratch, avro_metadata(file, "partition-spec-id"), &id));
        TRY(need_spec(lane->error, reading->table, strtoll(id.ptr, NULL, 10), &manifest->spec));
    }
    for (const AvroValue *entry;; arena_reset(inner.scratch)) {
        TRY(avro_next(file, &entry));
        TRY(read_entry(reading, &inner, entry, manifest));
    }
}

static Status named(Error *error, Str path, Status status) {
    if (status != STATUS_DONE) error_prefix(error, "'%s'", path.ptr);
    return status == STATUS_DONE ? STATUS_OK : status;
}

static Status read_manifest(void *state, const Lane *lane, size_t index) {
    const Reading *reading = state;
    Manifest *manifest = &reading->manifests.items[index];
    Str bytes;
    TRY(storage_read(lane->scratch, lane->error, reading->table->base.storage, manifest->path, &bytes));
    TRY(named(lane->error, manifest->path, read_entries(reading, lane, bytes, manifest)));
    if (manifest->live_count < 0 || manifest->seen_count == manifest->live_count) return STATUS_OK;
    return error_set(lane->error, STATUS_CORRUPT,
                     "'%s' has %" PRId64 " live files, but the manifest list says %" PRId64, manifest->path.ptr,
                     manifest->seen_count, manifest->live_count);
}

/* The list */

/* Negative if the list does not say. */
static int64_t live_count(const AvroValue *record) {
    int64_t added = avro_integer_or(manifest_field(record, LISTED_ADDED_FILES_COUNT), -1);
    int64_t existing = avro_integer_or(manifest_field(record, LISTED_EXISTING_FILES_COUNT), -1);
    return added < 0 || existing < 0 || added > INT32_MAX || existing > INT32_MAX ? -1 : added + existing;
}

static Status add_listed(Reading *reading, const Lane *lane, const AvroValue *record) {
    Manifest manifest = {.sequence = avro_integer_or(manifest_field(record, LISTED_SEQUENCE_NUMBER), 0),
                         .live_count = live_count(record)};
    const Bounds *partitions;
    bool passes;
    TRY(refuse_encrypted(lane->error, manifest_field(record, LISTED_KEY_METADATA)));
    TRY(need_spec(lane->error, reading->table, avro_integer_or(manifest_field(record, LISTED_PARTITION_SPEC_ID), 0),
                  &manifest.spec));
    TRY(summary_read_partitions(lane->scratch, manifest.spec, manifest_field(record, LISTED_PARTITIONS), &partitions));
    Summary summary = summary_of(reading->table, manifest.spec, partitions, NULL);
    TRY(lake_filter_may_pass(reading->filter, lane->scratch, &summary.statistics, &passes));
    if (!passes && !avro_integer_or(manifest_field(record, LISTED_CONTENT), 0))
        reading->pruned_count += (uint64_t)MAX(manifest.live_count, 0);
    if (!passes) return STATUS_OK;
    TRY(iceberg_resolve_path(lane->arena, lane->error, &reading->table->relocation,
                             avro_bytes(manifest_field(record, LISTED_MANIFEST_PATH)), &manifest.path));
    return LIST_PUSH(lane->arena, &reading->manifests, manifest);
}

static Status read_list(Reading *reading, const Lane *lane, Str bytes) {
    AvroFile *file;
    Lane inner = *lane;
    TRY(avro_open(lane->scratch, lane->error, bytes, &file));
    TRY(arena_new_child(lane->scratch, &inner.scratch));
    for (const AvroValue *record;; arena_reset(inner.scratch)) {
        TRY(avro_next(file, &record));
        TRY(add_listed(reading, &inner, record));
    }
}

static Status list_manifests(Reading *reading, const Lane *lane) {
    const IcebergTable *table = reading->table;
    const Json *inlined = json_member(table->snapshot, "manifests"),
               *list = json_member(table->snapshot, "manifest-list");
    if (list || !inlined) {
        Str path, bytes;
        TRY(iceberg_resolve_path(lane->scratch, lane->error, &table->relocation, json_text(list), &path));
        TRY(storage_read(lane->scratch, lane->error, table->base.storage, path, &bytes));
        return named(lane->error, path, read_list(reading, lane, bytes));
    }
    for (uint32_t i = 0; i < inlined->count; i++) {
        Manifest manifest = {.live_count = -1};
        TRY(iceberg_resolve_path(lane->arena, lane->error, &table->relocation, json_text(&inlined->items[i]),
                                 &manifest.path));
        TRY(LIST_PUSH(lane->arena, &reading->manifests, manifest));
    }
    return STATUS_OK;
}

Status iceberg_read_manifests(const IcebergTable *table, const SourceContext *context, const LakeFilter *filter,
                              SnapshotFiles *out) {
    Reading reading = {.table = table, .filter = filter};
    Arena scratch;
    *out = (SnapshotFiles){0};
    if (!table->snapshot) return STATUS_OK;
    arena_init(&scratch, context->arena->budget);
    Status status = list_manifests(&reading, &(Lane){context->arena, &scratch, context->error});
    arena_destroy(&scratch);
    TRY(status);
    out->pruned_count = reading.pruned_count;
    if (!reading.manifests.count) return STATUS_OK;
    uint32_t thread_count = storage_parallelism(reading.manifests.items->path, context->thread_count);
    TRY(source_for_each(context, thread_count, reading.manifests.count, read_manifest, &reading));
    /* Writers put each new manifest at the head of the list. */
    for (uint32_t i = reading.manifests.count; i--;) {
        const SnapshotFiles *files = &reading.manifests.items[i].files;
        for (uint32_t j = 0; j < files->data.count; j++)
            TRY(LIST_PUSH(context->arena, &out->data, files->data.items[j]));
        for (uint32_t j = 0; j < files->deletes.count; j++)
            TRY(LIST_PUSH(context->arena, &out->deletes, files->deletes.items[j]));
        out->pruned_count += files->pruned_count;
    }
    return STATUS_OK;
}
