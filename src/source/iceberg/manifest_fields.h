/* source/iceberg/manifest_fields.h: the fields of manifests and their lists. They go by id, as a table's columns do:
 * writers have called some of them by other names than the specification's. */
#pragma once

#include "base/index.h"
#include "format/avro/avro.h"

typedef struct ManifestField {
    int64_t id;
    const char *name; /* for a writer that leaves ids out */
} ManifestField;

/* A manifest's entry */
#define ENTRY_STATUS ((ManifestField){0, "status"})
#define ENTRY_DATA_FILE ((ManifestField){2, "data_file"})
#define ENTRY_SEQUENCE_NUMBER ((ManifestField){3, "sequence_number"})

/* Its data or delete file */
#define FILE_PATH ((ManifestField){100, "file_path"})
#define FILE_FORMAT ((ManifestField){101, "file_format"})
#define FILE_PARTITION ((ManifestField){102, "partition"})
#define FILE_RECORD_COUNT ((ManifestField){103, "record_count"})
#define FILE_NULL_VALUE_COUNTS ((ManifestField){110, "null_value_counts"})
#define FILE_LOWER_BOUNDS ((ManifestField){125, "lower_bounds"})
#define FILE_UPPER_BOUNDS ((ManifestField){128, "upper_bounds"})
#define FILE_KEY_METADATA ((ManifestField){131, "key_metadata"})
#define FILE_CONTENT ((ManifestField){134, "content"})
#define FILE_EQUALITY_IDS ((ManifestField){135, "equality_ids"})
#define FILE_NAN_VALUE_COUNTS ((ManifestField){137, "nan_value_counts"})
#define FILE_REFERENCED_DATA_FILE ((ManifestField){143, "referenced_data_file"})
#define FILE_CONTENT_OFFSET ((ManifestField){144, "content_offset"})
#define FILE_CONTENT_SIZE_IN_BYTES ((ManifestField){145, "content_size_in_bytes"})

/* A manifest in the list */
#define LISTED_MANIFEST_PATH ((ManifestField){500, "manifest_path"})
#define LISTED_PARTITION_SPEC_ID ((ManifestField){502, "partition_spec_id"})
#define LISTED_ADDED_FILES_COUNT ((ManifestField){504, "added_files_count"})
#define LISTED_EXISTING_FILES_COUNT ((ManifestField){505, "existing_files_count"})
#define LISTED_PARTITIONS ((ManifestField){507, "partitions"})
#define LISTED_SEQUENCE_NUMBER ((ManifestField){515, "sequence_number"})
#define LISTED_CONTENT ((ManifestField){517, "content"})
#define LISTED_KEY_METADATA ((ManifestField){519, "key_metadata"})

/* Its summary of a partition field */
#define SUMMARY_CONTAINS_NULL ((ManifestField){509, "contains_null"})
#define SUMMARY_LOWER_BOUND ((ManifestField){510, "lower_bound"})
#define SUMMARY_UPPER_BOUND ((ManifestField){511, "upper_bound"})
#define SUMMARY_CONTAINS_NAN ((ManifestField){518, "contains_nan"})

/* Among a record's fields, or INDEX_NONE. */
static inline uint32_t record_find_id(const AvroValue *record, int64_t id) {
    for (uint32_t i = 0; id >= 0 && record && record->type->kind == AVRO_RECORD && i < record->count; i++)
        if (record->type->fields[i].id == id) return i;
    return INDEX_NONE;
}

/* NULL if it is absent or null. */
static inline const AvroValue *manifest_field(const AvroValue *record, ManifestField field) {
    uint32_t at = record_find_id(record, field.id);
    return at == INDEX_NONE ? avro_field(record, field.name) : avro_present(&record->items[at]);
}
