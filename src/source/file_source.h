/* source/file_source.h: what a source whose rows are in files tells the planner, from their footers and constants. */
#pragma once

#include "format/format.h"
#include "source/source.h"

/* The first member of each such source. */
typedef struct FileSource FileSource;
struct FileSource {
    Source base;
    const FileFormat *format;
    uint32_t file_count;
    const DataFile **files; /* an entry may be NULL until `locate` has had to open it */
    const Value **constants;

    /* Where a column is in a file, until the next call. Unless that is a constant, the file is open afterwards. */
    Status (*locate)(FileSource *source, uint32_t file, uint32_t column, Origin *out);

    /* The column that is a field of an open file's row, in that field's order; or INDEX_NONE. */
    uint32_t (*column_of)(FileSource *source, uint32_t file, uint32_t field);
};

/* As in SourceOps. */
MUST_USE Status file_source_bounds(Source *source, Arena *arena, uint32_t column, Bounds *out);
double file_source_guess_distinct(Source *source, uint32_t column);
MUST_USE Status file_source_element_bounds(Source *source, Arena *arena, uint32_t column, Bounds *out);
double file_source_guess_distinct_elements(Source *source, uint32_t column);
MUST_USE Status file_source_split_bounds(Source *source, Arena *arena, const Split *split, uint32_t column,
                                         Bounds *out);

/* Those five, for an initializer. */
#define FILE_SOURCE_STATISTICS_OPS                                                                                     \
    .bounds = file_source_bounds, .guess_distinct = file_source_guess_distinct,                                        \
    .element_bounds = file_source_element_bounds, .guess_distinct_elements = file_source_guess_distinct_elements,      \
    .split_bounds = file_source_split_bounds

/* Append the splits of an open file. `shape` has their file, partition and clusters. */
MUST_USE Status file_source_add_splits(FileSource *source, Arena *arena, Split shape, SplitList *splits);

/* For each of the request's splits, its file among those of the scan, whose numbers are `kept`. */
MUST_USE Status file_source_find_parts(const FileSource *source, Arena *arena, const uint32_t *kept, FileScan *scan);

/* For the column `filename`: a path may be any bytes, but VARCHAR may not. */
MUST_USE Status path_as_text(Arena *arena, Str path, Value *out);
