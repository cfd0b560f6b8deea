#include "io/codec.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>

#include "base/cpu.h"
#include "io/library_memory.h"
#include "io/snappy.h"

/* The most that one input byte can become, from each format's longest match. */
#define SNAPPY_MAX_RATIO 22
#define LZ4_MAX_RATIO 255
#define DEFLATE_MAX_RATIO 1032
#define ZSTD_MAX_RATIO 32768

#define HADOOP_SIZE_BYTES 4

struct Decompressor {
    Budget *budget;
    Error *error;
    uint64_t nanos;
    ZSTD_DCtx *zstd;
    struct libdeflate_decompressor *deflate;
};

static const char *const codec_names[] = {
    [CODEC_NONE] = "uncompressed", [CODEC_SNAPPY] = "snappy", [CODEC_GZIP] = "gzip",      [CODEC_BROTLI] = "brotli",
    [CODEC_ZSTD] = "zstd",         [CODEC_LZ4] = "LZ4",       [CODEC_LZ4_HADOOP] = "LZ4",
};

static void free_contexts(void *resource) {
    Decompressor *decompressor = resource;
    ZSTD_freeDCtx(decompressor->zstd);
    libdeflate_free_decompressor(decompressor->deflate);
}

Status decompressor_new(Arena *arena, Error *error, Decompressor **out) {
    TRY(ARENA_NEW(arena, out));
    **out = (Decompressor){.budget = arena->budget, .error = error};
    return arena_defer(arena, free_contexts, *out);
}

bool codec_can_yield(Codec codec, size_t in_bytes, size_t out_bytes) {
    switch (codec) {
    case CODEC_NONE: return out_bytes == in_bytes;
    case CODEC_SNAPPY: return out_bytes / SNAPPY_MAX_RATIO <= in_bytes;
    case CODEC_GZIP: return out_bytes / DEFLATE_MAX_RATIO <= in_bytes;
    case CODEC_LZ4:
    case CODEC_LZ4_HADOOP: return out_bytes / LZ4_MAX_RATIO <= in_bytes;
    case CODEC_ZSTD: return out_bytes / ZSTD_MAX_RATIO <= in_bytes;
    case CODEC_BROTLI: return in_bytes || !out_bytes;
    }
    UNREACHABLE();
}

static Status verdict(bool succeeded) { return succeeded ? STATUS_OK : STATUS_CORRUPT; }

static Status expand_gzip(Decompressor *decompressor, const uint8_t *in, size_t in_bytes, uint8_t *out,
                          size_t out_bytes) {
    if (!decompressor->deflate) decompressor->deflate = libdeflate_alloc_decompressor();
    if (!decompressor->deflate) return STATUS_MEMORY;
    for (size_t used = 0, made = 0; out_bytes; in += used, in_bytes -= used, out += made, out_bytes -= made)
        if (libdeflate_gzip_decompress_ex(decompressor->deflate, in, in_bytes, out, out_bytes, &used, &made) !=
            LIBDEFLATE_SUCCESS)
            return STATUS_CORRUPT;
    return STATUS_OK;
}

static Status expand_brotli(Budget *budget, const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    BrotliDecoderState *state = BrotliDecoderCreateInstance(library_alloc, library_free, budget);
    if (!state) return STATUS_MEMORY;
    BrotliDecoderResult result = BrotliDecoderDecompressStream(state, &in_bytes, &in, &out_bytes, &out, NULL);
    BrotliDecoderErrorCode code = BrotliDecoderGetErrorCode(state);
    BrotliDecoderDestroyInstance(state);
    if (code >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES && code <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES)
        return STATUS_MEMORY;
    return verdict(result == BROTLI_DECODER_RESULT_SUCCESS && !out_bytes);
}

static Status expand_zstd(Decompressor *decompressor, const uint8_t *in, size_t in_bytes, uint8_t *out,
                          size_t out_bytes) {
    if (!decompressor->zstd)
        decompressor->zstd = ZSTD_createDCtx_advanced(library_memory_for_zstd(decompressor->budget));
    if (!decompressor->zstd) return STATUS_MEMORY;
    return verdict(ZSTD_decompressDCtx(decompressor->zstd, out, out_bytes, in, in_bytes) == out_bytes);
}

/* The bytes made, or a negative number. */
static int lz4_block(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    return LZ4_decompress_safe((const char *)in, (char *)out, (int)in_bytes, (int)out_bytes);
}

static bool take_hadoop_size(const uint8_t **in, const uint8_t *end, size_t *out) {
    if (end - *in < HADOOP_SIZE_BYTES) return false;
    *out = __builtin_bswap32(load_u32(*in));
    *in += HADOOP_SIZE_BYTES;
    return true;
}

/* Each group is its expanded size, then as many blocks as make that up, each after its own stored size. */
static bool lz4_hadoop(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    for (const uint8_t *end = in + in_bytes; out_bytes;) {
        size_t group_bytes, stored_bytes;
        if (!take_hadoop_size(&in, end, &group_bytes) || group_bytes > out_bytes) return false;
        out_bytes -= group_bytes;
        while (group_bytes) {
            if (!take_hadoop_size(&in, end, &stored_bytes) || stored_bytes > (size_t)(end - in)) return false;
            int made = lz4_block(in, stored_bytes, out, group_bytes);
            if (made < 0) return false;
            in += stored_bytes;
            out += made;
            group_bytes -= (size_t)made;
        }
    }
    return true;
}

static Status expand_lz4_frame(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes) {
    LZ4F_dctx *context;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION))) return STATUS_MEMORY;
    size_t got = out_bytes, still_wanted = LZ4F_decompress(context, out, &got, in, &in_bytes, NULL);
    LZ4F_freeDecompressionContext(context);
    return verdict(still_wanted == 0 && got == out_bytes);
}

static Status expand(Decompressor *decompressor, Codec codec, const uint8_t *in, size_t in_bytes, uint8_t *out,
                     size_t out_bytes) {
    switch (codec) {
    case CODEC_NONE:
        if (in_bytes == out_bytes) memcpy(out, in, out_bytes);
        return verdict(in_bytes == out_bytes);
    case CODEC_SNAPPY: return verdict(snappy_expand(in, in_bytes, out, out_bytes));
    case CODEC_GZIP: return expand_gzip(decompressor, in, in_bytes, out, out_bytes);
    case CODEC_BROTLI: return expand_brotli(decompressor->budget, in, in_bytes, out, out_bytes);
    case CODEC_ZSTD: return expand_zstd(decompressor, in, in_bytes, out, out_bytes);
    case CODEC_LZ4: return verdict(lz4_block(in, in_bytes, out, out_bytes) == (int)out_bytes);
    case CODEC_LZ4_HADOOP:
        if (lz4_hadoop(in, in_bytes, out, out_bytes) || lz4_block(in, in_bytes, out, out_bytes) == (int)out_bytes)
            return STATUS_OK;
        return expand_lz4_frame(in, in_bytes, out, out_bytes);
    }
    UNREACHABLE();
}

Status decompress(Decompressor *decompressor, Codec codec, const uint8_t *in, size_t in_bytes, uint8_t *out,
                  size_t out_bytes) {
    if (!out_bytes) return STATUS_OK; /* Some writers store nothing at all, which no codec accepts. */
    uint64_t start = clock_nanos();
    Status status = expand(decompressor, codec, in, in_bytes, out, out_bytes);
    decompressor->nanos += clock_nanos() - start;
    if (status != STATUS_CORRUPT) return status;
    return error_set(decompressor->error, status, "damaged %s data", codec_names[codec]);
}

uint64_t decompressor_take_nanos(Decompressor *decompressor) {
    uint64_t nanos = decompressor->nanos;
    decompressor->nanos = 0;
    return nanos;
}
