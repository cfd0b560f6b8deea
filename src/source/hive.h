/* source/hive.h: Hive partitions: columns whose values are in directory names, as in day=2026-01-01/part-0.parquet. */
#pragma once

#include "io/glob.h"
#include "types/value.h"

typedef enum HiveMode {
    HIVE_DETECT, /* partitions, if every path has the same keys */
    HIVE_REQUIRE,
    HIVE_IGNORE,
} HiveMode;

typedef struct HiveOptions {
    HiveMode mode;
    bool as_text; /* rather than BIGINT, DATE or TIMESTAMP where every value is one */
} HiveOptions;

typedef struct Partitions {
    Field *columns; /* sorted by name */
    uint32_t column_count;
    Value *values; /* `column_count` for each path in turn */
} Partitions;

MUST_USE Status hive_find_partitions(Arena *arena, Error *error, const PathList *paths, HiveOptions options,
                                     Partitions *out);
