/* io/codec.h: decompressing blocks whose size is known. */
#pragma once

#include "base/arena.h"

typedef enum Codec {
    CODEC_NONE,
    CODEC_SNAPPY,
    CODEC_GZIP, /* one member or several */
    CODEC_BROTLI,
    CODEC_ZSTD,
    CODEC_LZ4,        /* one bare block */
    CODEC_LZ4_HADOOP, /* blocks in Hadoop's framing; or a bare block or an LZ4 frame, which writers mislabelled */
} Codec;

/* One thread's: it keeps the libraries' contexts between blocks. */
typedef struct Decompressor Decompressor;

MUST_USE Status decompressor_new(Arena *arena, Error *error, Decompressor **out);

/* False if so few bytes cannot expand to `out_bytes`: a check to make before allocating that much. */
bool codec_can_yield(Codec codec, size_t in_bytes, size_t out_bytes);

/* The input must expand to exactly `out_bytes`. Both sizes are below 2 GB. */
MUST_USE Status decompress(Decompressor *decompressor, Codec codec, const uint8_t *in, size_t in_bytes, uint8_t *out,
                           size_t out_bytes);

/* The time that it has spent since it was last asked. */
uint64_t decompressor_take_nanos(Decompressor *decompressor);
