/* io/compress.h: compressing blocks. Gzip gives one member, zstd one frame and LZ4 one bare block. */
#pragma once

#include "base/text.h"
#include "io/codec.h"

/* Both ends are included. Level 0 always means the codec's default, and is the only one of a codec without levels. */
typedef struct LevelRange {
    int min, max;
} LevelRange;

LevelRange compress_levels(Codec codec);

/* One thread's: it keeps the library's context between blocks. The codec is not CODEC_LZ4_HADOOP. */
typedef struct Compressor Compressor;

MUST_USE Status compressor_new(Arena *arena, Codec codec, int level, Compressor **out);

/* Append the block's compressed form. It is below 2 GB. Only memory can fail. */
MUST_USE Status compress_into(Compressor *compressor, Str in, Text *out);

/* The same for a single block. The result lives in the arena. */
MUST_USE Status compress_block(Arena *arena, Codec codec, int level, Str in, Str *out);
