/* tests/fuzz/targets/bytes.c: the small binary formats: Snappy, the framings of LZ4 and gzip, and TZif. */
#include "fuzz.h"
#include "io/codec.h"
#include "io/snappy.h"
#include "types/tzif.h"

/* Two bytes of the expanded size come first. */
static void expand(Arena *arena, Str input) {
    static const Codec codecs[] = {CODEC_SNAPPY, CODEC_LZ4_HADOOP, CODEC_GZIP};
    Codec codec = CHOOSE(&input, codecs);
    size_t size = fuzz_choose(&input, 256);
    size += 256 * fuzz_choose(&input, 256);
    Error error = {0};
    Decompressor *decompressor;
    uint8_t *out;
    CHECK(decompressor_new(arena, &error, &decompressor) == STATUS_OK && ARENA_BYTES(arena, size, &out) == STATUS_OK);
    Status status = decompress(decompressor, codec, (const uint8_t *)input.ptr, input.len, out, size);
    CHECK(status == STATUS_OK ? codec_can_yield(codec, input.len, size) : error.message[0]);
}

static void compress_and_expand(Arena *arena, Str input) {
    uint8_t *packed, *out;
    CHECK(ARENA_BYTES(arena, snappy_bound(input.len), &packed) == STATUS_OK);
    CHECK(ARENA_BYTES(arena, input.len, &out) == STATUS_OK);
    size_t size = snappy_compress((const uint8_t *)input.ptr, input.len, packed);
    CHECK(snappy_expand(packed, size, out, input.len) && !memcmp(out, input.ptr, input.len));
}

static void read_zone(Arena *arena, Str input) {
    static const int64_t instants[] = {-INT64_MAX + 1, -(INT64_C(1) << 52), 0, INT64_C(1) << 50, INT64_MAX - 1};
    Zone zone = {0};
    if (tzif_read(arena, input, &zone) != STATUS_OK) return;
    for (size_t i = 0; i < COUNT_OF(instants); i++) {
        int32_t offset = zone_offset(&zone, instants[i], MICROS_PER_DAY);
        CHECK(offset > -ZONE_MAX_OFFSET && offset < ZONE_MAX_OFFSET);
        (void)zone_to_instant(&zone, zone_to_clock(&zone, instants[i], MICROS_PER_DAY), MICROS_PER_DAY);
    }
}

void fuzz_bytes(Arena *arena, Str input) {
    static FuzzTarget *const parts[] = {expand, compress_and_expand, read_zone};
    FuzzTarget *part = CHOOSE(&input, parts);
    part(arena, input);
}
