/* format/parquet/write/footer_out.h: gathering what a file's end holds: the page index, and then the footer. */
#pragma once

#include "format/parquet/write/chunk.h"

#define PARQUET_MAGIC "PAR1"

typedef struct GroupRecord GroupRecord;

typedef struct FooterWriter {
    Arena *arena;
    const Layout *layout;
    const WriteSchema *schema;
    const WriteSettings *settings;
    Text chunks, column_indexes, offset_indexes; /* encoded, one after another */
    LIST_OF(const GroupRecord *) groups;
    uint64_t row_count;
} FooterWriter;

FooterWriter footer_writer(Arena *arena, const Layout *layout, const WriteSchema *schema,
                           const WriteSettings *settings);

/* There is a chunk for each leaf, and they lie in order from `offset`. */
MUST_USE Status footer_add_group(FooterWriter *writer, const WrittenChunk *chunks, uint32_t row_count, uint64_t offset);

/* All the rest of the file, which is to lie at `offset`. */
MUST_USE Status footer_finish(FooterWriter *writer, Error *error, uint64_t offset, Str *out);
