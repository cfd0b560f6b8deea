/* format/parquet/write/chunk.h: encoding a stripe as the pages of a column chunk. */
#pragma once

#include "format/parquet/footer.h"
#include "format/parquet/write/extremes.h"
#include "io/compress.h"

typedef struct WrittenPage {
    uint64_t offset; /* in the chunk */
    uint32_t bytes, first_row, null_count;
    bool has_bounds;
    StoredBounds bounds;
} WrittenPage;

typedef struct WrittenChunk {
    Str bytes;
    uint64_t uncompressed_bytes, position_count, null_count, nan_count;
    Encoding encoding;       /* of every data page */
    uint32_t distinct_count; /* if it has a dictionary */
    bool has_bounds;
    StoredBounds bounds;
    LIST_OF(WrittenPage) pages; /* of data; a dictionary comes before them */
} WrittenChunk;

/* One thread's, for one row group. */
typedef struct ChunkEncoder {
    Arena *arena;   /* of the results */
    Arena *scratch; /* reset for each chunk */
    Error *error;
    const WriteSettings *settings;
    Compressor *compressor;
    Text body, compressed, pages; /* reused */
} ChunkEncoder;

/* The encoder itself lives in `scratch`. */
MUST_USE Status chunk_encoder_init(Arena *arena, Arena *scratch, Error *error, const WriteSettings *settings,
                                   ChunkEncoder *out);

/* The result borrows nothing from the stripe. */
MUST_USE Status chunk_encode(ChunkEncoder *encoder, const Stripe *stripe, WrittenChunk *out);
