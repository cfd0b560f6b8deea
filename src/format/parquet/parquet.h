/* format/parquet/parquet.h: the Parquet reader.
 *
 * From the file upwards:
 *   thrift, footer, schema           what a file holds, and where
 *   statistics, page_index, bloom    what it promises about values; `pruner` turns that into rows to read
 *   page                             a column chunk as a stream of decompressed pages
 *   hybrid, delta, alp, values       encodings, to stored values; `convert` takes those to Tally's types
 *   dictionary, levels, leaf         rows of one leaf column
 *   column                           nested columns, assembled from their leaves; `repeated_keys` settles maps
 *   group_reader, scan               filters and batches; morsels */
#pragma once

#include "format/format.h"
#include "types/zone.h"

typedef struct ParquetOptions {
    bool binary_as_string; /* read byte arrays that have no annotation as VARCHAR */
    bool int96_has_nanos;  /* otherwise microseconds, which reach any date */
    const Zone *zone;      /* of unzoned timestamps in a column that another file makes zoned */
} ParquetOptions;

MUST_USE Status parquet_format_new(Arena *arena, ParquetOptions options, const FileFormat **out);
ParquetOptions parquet_format_options(const FileFormat *format);

/* Stands for a file of which only the number of rows is known, in a scan that reads none of its columns. */
MUST_USE Status parquet_file_of_rows(Arena *arena, Str path, uint64_t row_count, const DataFile **out);
