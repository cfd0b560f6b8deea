/* source/iceberg/metadata.h: one snapshot of a table, as its metadata file describes it. */
#pragma once

#include "source/iceberg/locate.h"
#include "source/iceberg/transform.h"
#include "source/lake/options.h"
#include "source/lake/table.h"

/* A field, and the top-level one that it is or is within. */
typedef struct FieldPlace {
    const LakeField *field, *column;
} FieldPlace;

typedef struct PartitionField {
    const LakeField *source; /* NULL only if the transform is void or unknown */
    PartitionTransform transform;
    int64_t id; /* version 1 may have none */
} PartitionField;

typedef struct PartitionSpec {
    int64_t id;
    const PartitionField *fields;
    uint32_t field_count;
    bool is_unpartitioned;
    LakeLayout layout; /* its constants are the sources of the identity fields */
} PartitionSpec;

typedef struct IcebergTable {
    LakeTable base;
    Str name; /* followed by a NUL */
    const Json *metadata;
    int64_t version;      /* of the format */
    const Json *snapshot; /* NULL if it has never had rows */
    Relocation relocation;
    LakeLayout plain_layout; /* without constants */
    LIST_OF(PartitionSpec) specs;
} IcebergTable;

/* False unless it is a whole number. One that was written without a sign wraps into 64 bits. */
bool iceberg_id(const Json *json, int64_t *out);

/* NULL, or -1, for a table that has never had rows. */
const Json *iceberg_current_snapshot_id(const Json *metadata);

/* Fill in all but the base's ops and source, given `name` and `metadata`. Errors name the table. */
MUST_USE Status iceberg_read_metadata(const SourceContext *context, const SnapshotChoice *choice, IcebergTable *table);

/* Among the table's columns; or else, for one that has been dropped, in the latest schema that has it. Zeroed if none
 * has. */
MUST_USE Status iceberg_find_field(Arena *arena, Error *error, const IcebergTable *table, int64_t id, FieldPlace *out);

/* NULL if there is none. */
const PartitionSpec *iceberg_find_spec(const IcebergTable *table, int64_t id);
