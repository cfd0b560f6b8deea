#include "source/iceberg/metadata.h"

#include <inttypes.h>
#include <stdlib.h>

#include "source/iceberg/schema.h"
#include "types/calendar.h"

#define LATEST_FORMAT_VERSION 3

bool iceberg_id(const Json *json, int64_t *out) {
    bool is_whole = json && json->kind == VARIANT_NUMBER && type_is_integer(json->scalar.type);
    if (is_whole) *out = (int64_t)(uint64_t)json->scalar.integer;
    return is_whole;
}

static const Json *find_by_id(const Json *items, const char *key, int64_t id) {
    for (uint32_t i = json_count(items); i--;) {
        int64_t found;
        if (iceberg_id(json_member(&items->items[i], key), &found) && found == id) return &items->items[i];
    }
    return NULL;
}

/* The log has what was current at each time, which after a rollback is not what was committed last. */
static const Json *snapshot_at(const Json *metadata, int64_t micros) {
    const Json *snapshots = json_member(metadata, "snapshots"), *log = json_member(metadata, "snapshot-log"),
               *found = NULL;
    for (uint32_t i = 0; i < json_count(log); i++)
        if (json_integer_or(json_member(&log->items[i], "timestamp-ms"), INT64_MAX) <=
            floor_divide(micros, MICROS_PER_MILLI))
            found = &log->items[i];
    int64_t id;
    return iceberg_id(json_member(found, "snapshot-id"), &id) ? find_by_id(snapshots, "snapshot-id", id) : NULL;
}

const Json *iceberg_current_snapshot_id(const Json *metadata) {
    const Json *id = json_member(metadata, "current-snapshot-id");
    return id ? id : json_member(json_member(json_member(metadata, "refs"), "main"), "snapshot-id");
}

static Status choose_snapshot(const SourceContext *context, const SnapshotChoice *choice, IcebergTable *table) {
    const Json *metadata = table->metadata;
    const Json *current = iceberg_current_snapshot_id(metadata);
    int64_t id = choice->has_id ? choice->id : -1;
    if (!choice->has_id && current && !iceberg_id(current, &id))
        return error_set(context->error, STATUS_CORRUPT, "'%s': the current snapshot's id is not a whole number",
                         table->name.ptr);
    /* Without the log, a snapshot that was only staged, or is a branch's, cannot be told from the table's own. */
    if (choice->has_time && json_count(json_member(metadata, "snapshots")) &&
        !json_count(json_member(metadata, "snapshot-log"))) {
        error_hint(context->error, "Give a snapshot's id. iceberg_snapshots lists them.");
        return error_set(context->error, STATUS_BIND, "'%s' has no snapshot-log to look a time up in", table->name.ptr);
    }
    table->snapshot = choice->has_time ? snapshot_at(metadata, choice->micros)
                                       : find_by_id(json_member(metadata, "snapshots"), "snapshot-id", id);
    if (table->snapshot) return STATUS_OK;
    if (choice->has_id || choice->has_time)
        return lake_fail_snapshot(context, choice, table->name, "iceberg_snapshots");
    if (id == -1) return STATUS_OK;
    return error_set(context->error, STATUS_CORRUPT, "'%s': the current snapshot, %" PRId64 ", is missing",
                     table->name.ptr, id);
}

/* The past is read as it was; the present, by a schema that may be newer than its snapshot. */
static Status read_row(const SourceContext *context, bool is_past, IcebergTable *table) {
    int64_t id = json_integer_or(json_member(table->metadata, "current-schema-id"), -1);
    if (is_past) id = json_integer_or(json_member(table->snapshot, "schema-id"), id);
    const Json *schema = find_by_id(json_member(table->metadata, "schemas"), "schema-id", id);
    if (!schema) schema = json_member(table->metadata, "schema");
    if (!schema) return error_set(context->error, STATUS_CORRUPT, "the schema is missing");
    return iceberg_schema_read(context->arena, context->error, schema, &table->base.row);
}

static FieldPlace place_in(const LakeField *row, int64_t id) {
    for (const LakeField *column = row->children; column && column < row->children + row->type->field_count; column++) {
        const LakeField *field = column->id == id ? column : lake_field_find(column, id);
        if (field) return (FieldPlace){field, column};
    }
    return (FieldPlace){0};
}

Status iceberg_find_field(Arena *arena, Error *error, const IcebergTable *table, int64_t id, FieldPlace *out) {
    const Json *schemas = json_member(table->metadata, "schemas");
    *out = id < 0 ? (FieldPlace){0} : place_in(&table->base.row, id);
    for (uint32_t i = json_count(schemas); id >= 0 && !out->field && i--;) {
        LakeField row;
        TRY(iceberg_schema_read(arena, error, &schemas->items[i], &row));
        *out = place_in(&row, id);
    }
    return STATUS_OK;
}

static Status add_spec(const SourceContext *context, IcebergTable *table, int64_t id, const Json *json) {
    PartitionSpec spec = {id, .field_count = json_count(json), .is_unpartitioned = true, .layout = table->plain_layout};
    PartitionField *fields;
    int64_t *constant_ids;
    TRY(ARENA_ARRAY(context->arena, spec.field_count, &fields));
    TRY(ARENA_ARRAY(context->arena, spec.field_count, &constant_ids));
    for (uint32_t i = 0; i < spec.field_count; i++) {
        Str name = json_text(json_member(&json->items[i], "transform"));
        FieldPlace source;
        TRY(iceberg_find_field(context->arena, context->error, table,
                               json_integer_or(json_member(&json->items[i], "source-id"), NO_FIELD_ID), &source));
        fields[i] = (PartitionField){
            source.field, transform_parse(name.ptr ? name : STR(""), source.field ? source.field->type : NULL),
            json_integer_or(json_member(&json->items[i], "field-id"), NO_FIELD_ID)};
        spec.is_unpartitioned &= fields[i].transform.kind == TRANSFORM_VOID;
        if (source.field && fields[i].transform.kind == TRANSFORM_IDENTITY)
            constant_ids[spec.layout.constant_count++] = source.field->id;
    }
    spec.fields = fields;
    spec.layout.constant_ids = constant_ids;
    return LIST_PUSH(context->arena, &table->specs, spec);
}

static Status read_specs(const SourceContext *context, IcebergTable *table) {
    const Json *specs = json_member(table->metadata, "partition-specs");
    if (!json_count(specs)) return add_spec(context, table, 0, json_member(table->metadata, "partition-spec"));
    for (const Json *spec = specs->items; spec < specs->items + specs->count; spec++)
        TRY(add_spec(context, table, json_integer_or(json_member(spec, "spec-id"), 0), json_member(spec, "fields")));
    return STATUS_OK;
}

const PartitionSpec *iceberg_find_spec(const IcebergTable *table, int64_t id) {
    for (uint32_t i = 0; i < table->specs.count; i++)
        if (table->specs.items[i].id == id) return &table->specs.items[i];
    return NULL;
}

static Status read_layout(const SourceContext *context, bool is_past, IcebergTable *table) {
    Str mapping = json_text(json_member(json_member(table->metadata, "properties"), "schema.name-mapping.default"));
    if (json_member(table->snapshot, "key-id"))
        return error_set(context->error, STATUS_UNSUPPORTED, "encryption is not supported");
    TRY(read_row(context, is_past, table));
    if (mapping.ptr)
        TRY(iceberg_name_mapping_read(context->arena, context->error, mapping, &table->plain_layout.mapping));
    return read_specs(context, table);
}

Status iceberg_read_metadata(const SourceContext *context, const SnapshotChoice *choice, IcebergTable *table) {
    int64_t version;
    if (!json_integer(json_member(table->metadata, "format-version"), &version))
        return error_set(context->error, STATUS_CORRUPT, "'%s': not Iceberg's metadata: it has no format-version",
                         table->name.ptr);
    if (version < 1 || version > LATEST_FORMAT_VERSION)
        return error_set(context->error, STATUS_UNSUPPORTED,
                         "'%s': Iceberg's format version %" PRId64 " is not supported", table->name.ptr, version);
    table->version = version;
    TRY(choose_snapshot(context, choice, table));
    Status status = read_layout(context, choice->has_id || choice->has_time, table);
    if (status != STATUS_OK) error_prefix(context->error, "'%s'", table->name.ptr);
    Str total = json_text(json_member(json_member(table->snapshot, "summary"), "total-records"));
    table->base.base.row_estimate = total.ptr ? strtoull(total.ptr, NULL, 10) : 0;
    table->base.storage = context->storage;
    return status;
}
