#include "io/compress.h"

#include <brotli/encode.h>
#include <libdeflate.h>
#include <lz4.h>

#include "io/library_memory.h"
#include "io/snappy.h"

#define GZIP_DEFAULT_LEVEL 6
#define GZIP_MAX_LEVEL 12
#define BROTLI_DEFAULT_LEVEL 5 /* The library's own default compresses about a megabyte a second. */

struct Compressor {
    Budget *budget;
    Codec codec;
    int level;
    ZSTD_CCtx *zstd;
    struct libdeflate_compressor *deflate;
};

LevelRange compress_levels(Codec codec) {
    switch (codec) {
    case CODEC_GZIP: return (LevelRange){0, GZIP_MAX_LEVEL};
    case CODEC_BROTLI: return (LevelRange){0, BROTLI_MAX_QUALITY};
    case CODEC_ZSTD: return (LevelRange){ZSTD_minCLevel(), ZSTD_maxCLevel()};
    default: return (LevelRange){0, 0};
    }
}

static void free_contexts(void *resource) {
    Compressor *compressor = resource;
    ZSTD_freeCCtx(compressor->zstd);
    libdeflate_free_compressor(compressor->deflate);
}

Status compressor_new(Arena *arena, Codec codec, int level, Compressor **out) {
    TRY(ARENA_NEW(arena, out));
    **out = (Compressor){.budget = arena->budget, .codec = codec, .level = level};
    return arena_defer(arena, free_contexts, *out);
}

static size_t bound_bytes(Codec codec, size_t in_bytes) {
    switch (codec) {
    case CODEC_SNAPPY: return snappy_bound(in_bytes);
    case CODEC_GZIP: return libdeflate_gzip_compress_bound(NULL, in_bytes);
    case CODEC_BROTLI: return BrotliEncoderMaxCompressedSize(in_bytes);
    case CODEC_ZSTD: return ZSTD_compressBound(in_bytes);
    case CODEC_LZ4: return (size_t)LZ4_compressBound((int)in_bytes);
    default: UNREACHABLE();
    }
}

/* The bytes made, or 0 if the library was refused memory. */
static size_t squeeze(Compressor *compressor, const uint8_t *in, size_t in_bytes, uint8_t *out, size_t room) {
    int level = compressor->level;
    switch (compressor->codec) {
    case CODEC_SNAPPY: return snappy_compress(in, in_bytes, out);
    case CODEC_GZIP:
        if (!compressor->deflate) compressor->deflate = libdeflate_alloc_compressor(level ? level : GZIP_DEFAULT_LEVEL);
        return compressor->deflate ? libdeflate_gzip_compress(compressor->deflate, in, in_bytes, out, room) : 0;
    case CODEC_BROTLI:
        level = level ? level : BROTLI_DEFAULT_LEVEL;
        return BrotliEncoderCompress(level, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, in_bytes, in, &room, out) ? room
                                                                                                                  : 0;
    case CODEC_ZSTD:
        if (!compressor->zstd) compressor->zstd = ZSTD_createCCtx_advanced(library_memory_for_zstd(compressor->budget));
        if (!compressor->zstd) return 0;
        room = ZSTD_compressCCtx(compressor->zstd, out, room, in, in_bytes, level);
        return ZSTD_isError(room) ? 0 : room;
    case CODEC_LZ4: return (size_t)LZ4_compress_default((const char *)in, (char *)out, (int)in_bytes, (int)room);
    default: UNREACHABLE();
    }
}

Status compress_into(Compressor *compressor, Str in, Text *out) {
    if (compressor->codec == CODEC_NONE) {
        text_add(out, in);
        return out->failed ? STATUS_MEMORY : STATUS_OK;
    }
    size_t room = bound_bytes(compressor->codec, in.len);
    uint8_t *at = (uint8_t *)text_room(out, room);
    size_t made = at ? squeeze(compressor, (const uint8_t *)(in.ptr ? in.ptr : ""), in.len, at, room) : 0;
    out->len += made;
    return made ? STATUS_OK : STATUS_MEMORY;
}

Status compress_block(Arena *arena, Codec codec, int level, Str in, Str *out) {
    Compressor compressor = {.budget = arena->budget, .codec = codec, .level = level};
    Text text = {.arena = arena};
    Status status = compress_into(&compressor, in, &text);
    free_contexts(&compressor);
    *out = (Str){text.ptr, text.len};
    return status;
}
