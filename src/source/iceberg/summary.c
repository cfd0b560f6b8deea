#include "source/iceberg/summary.h"

#include <math.h>

#include "source/iceberg/manifest_fields.h"
#include "source/iceberg/values.h"

static bool read_bound(const Type *type, const AvroValue *bytes, Value *out) {
    return iceberg_value_from_bytes(type, avro_bytes(bytes), out) && !(type_is_float(type) && isnan(out->real));
}

/* Java orders UUIDs as signed numbers, and others as bytes, so only equal bounds of those mean anything. */
static void read_range(const Type *type, const AvroValue *lower, const AvroValue *upper, Bounds *out) {
    out->has_min = read_bound(type, lower, &out->min);
    out->has_max = read_bound(type, upper, &out->max);
    bool has_both = out->has_min && out->has_max;
    int order = has_both ? value_compare(&out->min, &out->max) : -1;
    if (order > 0 || (order && type->id == TYPE_UUID) || (!has_both && type_is_float(type)))
        out->has_min = out->has_max = false;
    if (out->has_min && type_is_float(type) && out->min.real == 0) out->min.real = -0.0;
    if (out->has_max && type_is_float(type) && out->max.real == 0) out->max.real = 0.0;
}

Status summary_read_partitions(Arena *arena, const PartitionSpec *spec, const AvroValue *partitions,
                               const Bounds **out) {
    Bounds *bounds;
    *out = NULL;
    if (!spec->field_count || avro_count(partitions) != spec->field_count) return STATUS_OK;
    TRY(ARENA_ZEROS(arena, spec->field_count, &bounds));
    for (uint32_t i = 0; i < spec->field_count; i++) {
        const PartitionField *field = &spec->fields[i];
        const AvroValue *summary = &partitions->items[i];
        if (field->transform.kind >= TRANSFORM_VOID) continue;
        const Type *type = transform_type(field->transform, field->source->type);
        bounds[i].no_nulls = !avro_integer_or(manifest_field(summary, SUMMARY_CONTAINS_NULL), true);
        bounds[i].no_nans =
            !type_is_float(type) || !avro_integer_or(manifest_field(summary, SUMMARY_CONTAINS_NAN), true);
        read_range(type, manifest_field(summary, SUMMARY_LOWER_BOUND), manifest_field(summary, SUMMARY_UPPER_BOUND),
                   &bounds[i]);
    }
    *out = bounds;
    return STATUS_OK;
}

/* A map from field ids is an array of keys and values. */
static const AvroValue *metric(const AvroValue *data_file, ManifestField which, int64_t id) {
    const AvroValue *map = manifest_field(data_file, which);
    for (size_t i = 0; i < avro_count(map); i++) {
        const AvroValue *pair = &map->items[i];
        if (pair->type->kind == AVRO_RECORD && pair->count == 2 && avro_integer_or(pair->items, NO_FIELD_ID) == id)
            return avro_present(&pair->items[1]);
    }
    return NULL;
}

/* Writers differ on whether a NULL struct counts among its fields' NULLs, so only a column's count is believed. */
static Bounds metric_bounds(const Summary *summary, const LakeField *field) {
    const AvroValue *file = summary->data_file;
    Bounds bounds = {.no_nans = !type_is_float(field->type) ||
                                !avro_integer_or(metric(file, FILE_NAN_VALUE_COUNTS, field->id), 1)};
    if (type_is_nested(field->type) || field->type->id == TYPE_VARIANT) return (Bounds){0};
    /* Those of a shape are the corners of a box. */
    if (!field->is_shape)
        read_range(field->type, metric(file, FILE_LOWER_BOUNDS, field->id), metric(file, FILE_UPPER_BOUNDS, field->id),
                   &bounds);
    if (!summary->row->children || field < summary->row->children ||
        field >= summary->row->children + summary->row->type->field_count)
        return bounds;
    int64_t null_count = avro_integer_or(metric(file, FILE_NULL_VALUE_COUNTS, field->id), -1);
    if (null_count > 0 && null_count == avro_integer_or(manifest_field(file, FILE_RECORD_COUNT), -1))
        return (Bounds){.all_null = true};
    bounds.no_nulls = null_count == 0;
    return bounds;
}

/* Both are true of the same rows. */
static void tighten(Bounds *bounds, const Bounds *more) {
    if (bounds->all_null || more->all_null) {
        *bounds = (Bounds){.all_null = true};
        return;
    }
    if (more->has_min && (!bounds->has_min || value_compare(&more->min, &bounds->min) > 0)) bounds->min = more->min;
    if (more->has_max && (!bounds->has_max || value_compare(&more->max, &bounds->max) < 0)) bounds->max = more->max;
    bounds->has_min |= more->has_min;
    bounds->has_max |= more->has_max;
    bounds->no_nulls |= more->no_nulls;
    bounds->no_nans |= more->no_nans;
}

static Status tell_bounds(LakeStatistics *statistics, Arena *scratch, const LakeField *field, Bounds *out) {
    const Summary *summary = (const Summary *)statistics;
    if (summary->data_file) *out = metric_bounds(summary, field);
    for (uint32_t i = 0; summary->partition && i < summary->spec->field_count; i++) {
        const PartitionField *partition = &summary->spec->fields[i];
        Bounds implied;
        if (partition->source != field) continue;
        TRY(transform_source_bounds(scratch, partition->transform, field->type, &summary->partition[i], &implied));
        /* A scan gives such a column the partition's value, whatever the file has. */
        if (partition->transform.kind == TRANSFORM_IDENTITY) *out = (Bounds){0};
        tighten(out, &implied);
    }
    return STATUS_OK;
}

static Status tell_lacks(LakeStatistics *statistics, Arena *scratch, const LakeField *field, const Value *value,
                         bool *absent) {
    (void)scratch;
    const Summary *summary = (const Summary *)statistics;
    for (uint32_t i = 0; summary->partition && i < summary->spec->field_count; i++) {
        const PartitionField *partition = &summary->spec->fields[i];
        const Bounds *buckets = &summary->partition[i];
        if (partition->source != field || partition->transform.kind != TRANSFORM_BUCKET || !buckets->has_min ||
            !buckets->has_max)
            continue;
        int64_t bucket = transform_bucket(partition->transform, value);
        if (bucket < buckets->min.integer || bucket > buckets->max.integer) *absent = true;
    }
    return STATUS_OK;
}

Summary summary_of(const IcebergTable *table, const PartitionSpec *spec, const Bounds *partition,
                   const AvroValue *data_file) {
    return (Summary){{tell_bounds, tell_lacks}, &table->base.row, spec, partition, data_file};
}
