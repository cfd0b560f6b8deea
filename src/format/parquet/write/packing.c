#include "format/parquet/write/packing.h"

#include "format/parquet/write/thrift_out.h"

#define GROUP 8 /* values are packed in whole groups */
/* A shorter run saves less than its header and the next cost, in bytes and in readers' time. */
#define RUN_MIN_BITS 48
#define SLACK_BYTES 64 /* for headers, a last group's padding, and stores of whole words */
#define DELTA_BLOCK 256
#define DELTA_MINIBLOCKS 8
#define DELTA_MINIBLOCK (DELTA_BLOCK / DELTA_MINIBLOCKS)

typedef struct BitSink {
    uint8_t *at;
    uint64_t pending;
    uint32_t pending_bits; /* below 8; they are already stored at `at` */
} BitSink;

/* At most 56 bits. */
ALWAYS_INLINE void put_bits(BitSink *sink, uint64_t value, uint32_t width) {
    sink->pending |= value << sink->pending_bits;
    sink->pending_bits += width;
    store_u64(sink->at, sink->pending);
    sink->at += sink->pending_bits / 8;
    sink->pending >>= sink->pending_bits & ~7u;
    sink->pending_bits &= 7;
}

ALWAYS_INLINE uint32_t item_at(const void *items, size_t item_bytes, size_t i) {
    return item_bytes == sizeof(Level) ? ((const Level *)items)[i] : ((const uint32_t *)items)[i];
}

/* Padded with zeros to a whole group. */
ALWAYS_INLINE uint8_t *put_packed(uint8_t *at, const void *items, size_t item_bytes, size_t from, size_t to,
                                  uint32_t width) {
    for (; width <= 8 && from + GROUP <= to; from += GROUP, at += width) {
        uint64_t group = 0;
        for (uint32_t i = 0; i < GROUP; i++) group |= (uint64_t)item_at(items, item_bytes, from + i) << i * width;
        store_u64(at, group);
    }
    BitSink sink = {.at = at};
    for (size_t i = from; i < to; i++) put_bits(&sink, item_at(items, item_bytes, i), width);
    for (size_t i = to - from; i % GROUP; i++) put_bits(&sink, 0, width);
    return sink.at;
}

static uint8_t *put_run(uint8_t *at, uint32_t value, size_t count, uint32_t width) {
    at = varint_write(at, count << 1);
    store_u32(at, value);
    return at + (width + 7) / 8;
}

ALWAYS_INLINE uint8_t *put_literals(uint8_t *at, const void *items, size_t item_bytes, size_t from, size_t to,
                                    uint32_t width) {
    if (from == to) return at;
    at = varint_write(at, (to - from + GROUP - 1) / GROUP << 1 | 1);
    return put_packed(at, items, item_bytes, from, to, width);
}

/* Runs are sought only where a group would start. No run takes more room than its values packed, and its header. */
ALWAYS_INLINE void pack_hybrid(const void *items, size_t item_bytes, size_t count, uint32_t width, Text *out) {
    uint8_t *start = (uint8_t *)text_room(out, count * (width + 4) / 8 + SLACK_BYTES), *at = start;
    if (!start) return;
    size_t done = 0, run_min = MAX(GROUP, RUN_MIN_BITS / width);
    for (size_t i = 0; i + run_min <= count;) {
        const char *group = (const char *)items + i * item_bytes;
        if (memcmp(group, group + item_bytes, (GROUP - 1) * item_bytes) != 0) {
            i += GROUP;
            continue;
        }
        uint32_t value = item_at(items, item_bytes, i);
        size_t end = i + GROUP;
        while (end + GROUP <= count && memcmp(group, (const char *)items + end * item_bytes, GROUP * item_bytes) == 0)
            end += GROUP;
        if (end - i < run_min) {
            i = end;
            continue;
        }
        while (end < count && item_at(items, item_bytes, end) == value) end++;
        at = put_literals(at, items, item_bytes, done, i, width);
        at = put_run(at, value, end - i, width);
        done = i = end;
    }
    out->len += (size_t)(put_literals(at, items, item_bytes, done, count, width) - start);
}

void pack_levels(const Level *levels, Level usual, size_t count, uint32_t width, Text *out) {
    if (levels) {
        pack_hybrid(levels, sizeof *levels, count, width, out);
        return;
    }
    uint8_t *start = (uint8_t *)text_room(out, SLACK_BYTES);
    if (start) out->len += (size_t)(put_run(start, usual, count, width) - start);
}

void pack_codes(const uint32_t *codes, size_t count, uint32_t width, Text *out) {
    pack_hybrid(codes, sizeof *codes, count, width, out);
}

void pack_booleans(const uint32_t *values, size_t count, Text *out) {
    uint8_t *start = (uint8_t *)text_room(out, count / 8 + SLACK_BYTES);
    if (start) out->len += (size_t)(put_packed(start, values, sizeof *values, 0, count, 1) - start);
}

/* Sums and differences wrap around at the values' own width. */
ALWAYS_INLINE int64_t wrapped(uint64_t value, size_t value_bytes) {
    return value_bytes == 4 ? (int32_t)value : (int64_t)value;
}

ALWAYS_INLINE uint64_t word_at(const void *values, size_t value_bytes, size_t i) {
    return value_bytes == 4 ? ((const uint32_t *)values)[i] : ((const uint64_t *)values)[i];
}

static uint8_t *put_delta_block(uint8_t *at, int64_t *deltas, size_t count) {
    int64_t least = deltas[0];
    for (size_t i = 0; i < count; i++) least = MIN(least, deltas[i]);
    for (size_t i = count; i % DELTA_MINIBLOCK; i++) deltas[i] = least;
    uint8_t *widths = varint_write(at, zigzag_encode(least));
    memset(widths, 0, DELTA_MINIBLOCKS);
    BitSink sink = {.at = widths + DELTA_MINIBLOCKS};
    for (const int64_t *mini = deltas; mini < deltas + count; mini += DELTA_MINIBLOCK) {
        uint64_t above[DELTA_MINIBLOCK], any = 0;
        for (size_t i = 0; i < DELTA_MINIBLOCK; i++) any |= above[i] = (uint64_t)mini[i] - (uint64_t)least;
        uint32_t width = bit_width(any);
        *widths++ = (uint8_t)width;
        for (size_t i = 0; width && width <= 32 && i < DELTA_MINIBLOCK; i++) put_bits(&sink, above[i], width);
        for (size_t i = 0; width > 32 && i < DELTA_MINIBLOCK; i++) {
            put_bits(&sink, (uint32_t)above[i], 32);
            put_bits(&sink, above[i] >> 32, width - 32);
        }
    }
    return sink.at;
}

ALWAYS_INLINE uint8_t *put_deltas(uint8_t *at, const void *values, size_t value_bytes, size_t count) {
    at = varint_write(varint_write(varint_write(at, DELTA_BLOCK), DELTA_MINIBLOCKS), count);
    at = varint_write(at, count ? zigzag_encode(wrapped(word_at(values, value_bytes, 0), value_bytes)) : 0);
    for (size_t done = 1; done < count; done += DELTA_BLOCK) {
        int64_t deltas[DELTA_BLOCK];
        size_t block = MIN(DELTA_BLOCK, count - done);
        for (size_t i = 0; i < block; i++)
            deltas[i] = wrapped(word_at(values, value_bytes, done + i) - word_at(values, value_bytes, done + i - 1),
                                value_bytes);
        at = put_delta_block(at, deltas, block);
    }
    return at;
}

void pack_deltas(const void *values, size_t value_bytes, size_t count, Text *out) {
    size_t block_bytes = VARINT_MAX_BYTES + DELTA_MINIBLOCKS + DELTA_BLOCK * value_bytes;
    uint8_t *start = (uint8_t *)text_room(out, (count / DELTA_BLOCK + 1) * block_bytes + SLACK_BYTES);
    if (!start) return;
    uint8_t *end = value_bytes == 4 ? put_deltas(start, values, 4, count) : put_deltas(start, values, 8, count);
    out->len += (size_t)(end - start);
}
