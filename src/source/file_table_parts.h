/* source/file_table_parts.h: what the two halves of a file table share. */
#pragma once

#include "source/file_table.h"
#include "source/merged_schema.h"

typedef struct FileTable {
    Source base;
    const FileFormat *format;
    FileTableOptions options;
    const Str *listed_paths;
    uint32_t listed_count; /* files, before any was dropped */

    /* For each file that is left: */
    uint32_t file_count;
    const Value **constants;
    const DataFile **files;

    LIST_OF(const DataFile *) schema_files; /* all that were opened */
    MergedSchema *schema;
    LIST_OF(Field) columns;
    LIST_OF(Origin) origins; /* for each column; the place of a stored one differs from file to file */
} FileTable;

static inline uint32_t path_constant(const FileTable *table) { return table->base.partition_column_count; }

/* file_table_statistics.c: as in SourceOps. */
MUST_USE Status file_table_bounds(Source *source, Arena *arena, uint32_t column, Bounds *out);
double file_table_guess_distinct(Source *source, uint32_t column);
MUST_USE Status file_table_element_bounds(Source *source, Arena *arena, uint32_t column, Bounds *out);
double file_table_guess_distinct_elements(Source *source, uint32_t column);
MUST_USE Status file_table_splits(Source *source, Arena *arena, SplitList *out);
MUST_USE Status file_table_split_bounds(Source *source, Arena *arena, const Split *split, uint32_t column, Bounds *out);
