/* io/snappy_compress.c: greedy matching through a table of where each hash of four bytes was last seen.
 *
 * The Snappy library is C++, and loading that runtime would slow every start. Input is cut into fragments that match
 * only within themselves, so a position fits in 16 bits. The stride grows while nothing matches, which makes data that
 * will not compress cheap. */
#include "io/snappy.h"

#define FRAGMENT_BYTES 65536
#define TABLE_MAX_BITS 14
#define MATCH_MIN_BYTES 4
#define COPY_1_MAX_BYTES 11
#define COPY_1_MAX_OFFSET 2047
#define MOVE_BYTES 16 /* matching stops this far from the end, so that a short literal is one move */
#define STRIDE_SHIFT 5

ALWAYS_INLINE uint8_t *put_literal(uint8_t *out, const uint8_t *from, size_t bytes) {
    size_t stored = bytes - 1;
    if (bytes <= SNAPPY_SHORT_LITERAL_MAX) {
        *out++ = (uint8_t)(stored << 2 | SNAPPY_LITERAL);
    } else {
        size_t length_bytes = stored > UINT8_MAX ? 2 : 1;
        store_u32(out, (uint32_t)((SNAPPY_SHORT_LITERAL_MAX - 1 + length_bytes) << 2 | stored << 8));
        out += 1 + length_bytes;
    }
    memcpy(out, from, bytes);
    return out + bytes;
}

ALWAYS_INLINE uint8_t *put_one_copy(uint8_t *out, size_t offset, size_t bytes) {
    bool is_short = (bytes <= COPY_1_MAX_BYTES) & (offset <= COPY_1_MAX_OFFSET);
    size_t short_tag = SNAPPY_COPY_1 | (bytes - MATCH_MIN_BYTES) << 2 | (offset >> 8) << 5;
    size_t long_tag = SNAPPY_COPY_2 | (bytes - 1) << 2;
    store_u32(out, (uint32_t)((long_tag ^ ((long_tag ^ short_tag) & -(size_t)is_short)) | offset << 8));
    return out + 3 - is_short;
}

ALWAYS_INLINE uint8_t *put_copy(uint8_t *out, size_t offset, size_t bytes) {
    while (UNLIKELY(bytes > SNAPPY_ELEMENT_MAX_BYTES)) {
        size_t piece = MIN(SNAPPY_ELEMENT_MAX_BYTES, bytes - MATCH_MIN_BYTES);
        out = put_one_copy(out, offset, piece);
        bytes -= piece;
    }
    return put_one_copy(out, offset, bytes);
}

ALWAYS_INLINE size_t match_bytes(const uint8_t *earlier, const uint8_t *at, const uint8_t *end) {
    size_t bytes = MATCH_MIN_BYTES, most = (size_t)(end - at);
    for (; bytes + 8 <= most; bytes += 8) {
        uint64_t difference = load_u64(earlier + bytes) ^ load_u64(at + bytes);
        if (difference) return bytes + (size_t)__builtin_ctzll(difference) / 8;
    }
    while (bytes < most && earlier[bytes] == at[bytes]) bytes++;
    return bytes;
}

ALWAYS_INLINE uint32_t slot_of(uint32_t word, uint32_t bits) { return word * 0x9E3779B1u >> (32 - bits); }

static uint8_t *compress_fragment(const uint8_t *in, size_t in_bytes, uint8_t *out) {
    uint16_t last_seen[1 << TABLE_MAX_BITS];
    uint32_t bits = MIN(bit_width(in_bytes), TABLE_MAX_BITS);
    memset(last_seen, 0, sizeof *last_seen << bits);
    size_t done = 0;
    for (size_t at = 1, misses = 0; at + MOVE_BYTES <= in_bytes;) {
        uint32_t word = load_u32(in + at), slot = slot_of(word, bits);
        size_t earlier = last_seen[slot];
        last_seen[slot] = (uint16_t)at;
        if (load_u32(in + earlier) != word) {
            size_t stride = 1 + (misses >> STRIDE_SHIFT);
            at += stride;
            misses += stride;
            continue;
        }
        size_t pending = at - done;
        if (LIKELY(pending <= MOVE_BYTES)) {
            *out = (uint8_t)((pending - 1) << 2 | SNAPPY_LITERAL);
            memcpy(out + 1, in + done, MOVE_BYTES);
            out += pending + (pending != 0);
        } else {
            out = put_literal(out, in + done, pending);
        }
        size_t bytes = match_bytes(in + earlier, in + at, in + in_bytes);
        out = put_copy(out, at - earlier, bytes);
        done = at += bytes;
        misses = 0;
        if (at + MOVE_BYTES <= in_bytes) last_seen[slot_of(load_u32(in + at - 1), bits)] = (uint16_t)(at - 1);
    }
    return done < in_bytes ? put_literal(out, in + done, in_bytes - done) : out;
}

size_t snappy_compress(const uint8_t *in, size_t in_bytes, uint8_t *out) {
    uint8_t *at = out;
    size_t length = in_bytes;
    for (; length >= 0x80; length >>= 7) *at++ = (uint8_t)(length | 0x80);
    *at++ = (uint8_t)length;
    for (size_t done = 0; done < in_bytes; done += FRAGMENT_BYTES)
        at = compress_fragment(in + done, MIN(FRAGMENT_BYTES, in_bytes - done), at);
    return (size_t)(at - out);
}
