/* source/hive.h: Hive partitions: columns whose values are in directory names, as in day=2026-01-01/part-0.parquet. */
#pragma once

#include "io/glob.h"
#include "types/zone.h"

typedef enum HiveMode {
    HIVE_DETECT, /* partitions, if every path has the same keys */
    HIVE_REQUIRE,
    HIVE_IGNORE,
} HiveMode;

typedef struct HiveOptions {
    HiveMode mode;
    bool as_text;       /* rather than BIGINT, DATE or TIMESTAMP where every value is one */
    const Field *types; /* of the columns for which the user chose one */
    uint32_t type_count;
    const Zone *zone;
} HiveOptions;

/* Set the options' types from a struct of their names, as in {'day': 'DATE'}. */
MUST_USE Status hive_read_types(Arena *arena, Error *error, const Value *names, HiveOptions *options);

typedef struct Partitions {
    Field *columns; /* sorted by name */
    uint32_t column_count;
    Value *values; /* `column_count` for each path in turn */
} Partitions;

MUST_USE Status hive_find_partitions(Arena *arena, Error *error, const PathList *paths, HiveOptions options,
                                     Partitions *out);

/* Append "name=value/", escaped so that it is one directory, which reads back as that value. */
void hive_write_directory(const Zone *zone, Str name, const Value *value, Text *text);
