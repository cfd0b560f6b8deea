/* format/writer.h: what a file format offers to COPY.
 *
 * COPY gathers each file's rows into groups, in order. Any thread encodes a group; then its bytes are appended in turn.
 * A writer does no I/O, and its errors do not name the file. */
#pragma once

#include "expr/scan_request.h"
#include "format/options.h"
#include "io/codec.h"
#include "vector/vector.h"

typedef struct WriteSchema {
    const Field *columns; /* at least one. Their names differ by more than case. */
    uint32_t column_count;
    const SplitOrder *order; /* that each file's rows are known to have; a `source_index` is a column */
    uint32_t order_count;
} WriteSchema;

/* The vectors are flat at every level, and a list's elements lie in row order, without gaps. */
typedef struct RowGroupRows {
    const Batch *batches;
    uint32_t batch_count;
    uint32_t row_count;
    bool is_first; /* of its file */
} RowGroupRows;

typedef struct Encoded {
    TextList parts;    /* the bytes, in order; they do not borrow from the rows */
    const void *notes; /* the writer's own, for `append` */
} Encoded;

typedef struct Writer Writer;
typedef struct WrittenFile WrittenFile; /* each writer casts it to its own state */

typedef struct WriterOps {
    /* Once, after the options have been set: refuse what cannot be written. */
    Status (*prepare)(Writer *writer, const OptionContext *context);

    /* Start a file, whose state lives in `arena`. `first` is its first group, which has no rows if the file has none.
     */
    Status (*begin)(const Writer *writer, Arena *arena, Error *error, const RowGroupRows *first, WrittenFile **out,
                    Str *head);

    /* From any thread, beside other calls of this and of `append`. There are rows. The result lives in `arena`. */
    Status (*encode)(const WrittenFile *file, Arena *arena, Error *error, const RowGroupRows *rows, Encoded *out);

    /* Optional. The group has been written at `offset`, and is about to be freed. */
    Status (*append)(WrittenFile *file, const Encoded *group, uint64_t offset);

    /* Optional. The bytes that end the file, which are written at `offset`. */
    Status (*end)(WrittenFile *file, Error *error, uint64_t offset, Str *tail);
} WriterOps;

/* A format's options follow this struct in memory. */
struct Writer {
    const WriterOps *ops;
    OptionSet options;
    const char *extension; /* ".csv" */
    uint32_t group_rows;   /* wanted; a group may be cut short to bound memory */
    bool is_text;          /* then COPY takes the COMPRESSION option, and compresses the file as a whole */
    WriteSchema schema;    /* set before `prepare` */
};

/* With their default options, in the context's arena. */
MUST_USE Status parquet_writer_new(const OptionContext *context, Writer **out);
MUST_USE Status csv_writer_new(const OptionContext *context, char delimiter, Writer **out);
MUST_USE Status json_writer_new(const OptionContext *context, Writer **out);
