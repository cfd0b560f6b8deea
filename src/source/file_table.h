/* source/file_table.h: many files of one format as one table. */
#pragma once

#include "format/format.h"
#include "source/hive.h"
#include "source/source.h"

/* Zeroed, these are the defaults. */
typedef struct FileTableOptions {
    HiveOptions hive;
    Str filename_column; /* if set, the file's path is a visible column of this name */
    bool shows_row_number;
} FileTableOptions;

/* `patterns` is a VARCHAR or a list of them: files, directories or globs. The caller sets the source's alias. */
MUST_USE Status file_table_open(const SourceContext *context, const FileFormat *format, const Value *patterns,
                                const FileTableOptions *options, Source **out);
