/* format/parquet/write/settings.h: what COPY's options ask of a Parquet file. */
#pragma once

#include "format/writer.h"

typedef struct KeyValue {
    Str key, value;
} KeyValue;

typedef struct WriteSettings {
    Codec codec;
    int level;
    uint32_t dictionary_max_entries;
    bool allows_delta;
    bool shreds;
    uint32_t shredding_max_leaves;
    FieldList shreddings; /* the user's, each named by the path of its VARIANT */
    LIST_OF(KeyValue) key_values;
} WriteSettings;
