/* format/json/brackets.c: only the last boundary of a text is wanted, so most of it is not walked. Each 64 bytes become
 * masks of their quotes and brackets, and the depth moves by the count of those outside strings. */
#include "format/json/brackets.h"

#include "base/cpu.h"
#include "variant/json_lexer.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define BLOCK_BYTES 64
#define FIRST_TAIL_BYTES 2048

typedef struct Nesting {
    int64_t depth;
    bool is_in_string;
    bool is_escaped; /* the next byte is */
} Nesting;

/* Moves past the byte, and says whether it is a boundary. */
ALWAYS_INLINE bool pass_byte(Nesting *nesting, char c, bool is_in_array) {
    bool is_escaped = nesting->is_escaped, is_closer = (c | 0x20) == '}';
    nesting->is_escaped = c == '\\' && !is_escaped;
    nesting->is_in_string ^= c == '"' && !is_escaped;
    if (nesting->is_in_string) return false;
    nesting->depth += ((c | 0x20) == '{') - is_closer;
    if (is_in_array) return nesting->depth == 0 ? c == ',' : nesting->depth < 0 && is_closer;
    return nesting->depth <= 0 && (is_closer || char_is_space(c));
}

const char *brackets_first_boundary(Str text, bool is_in_array) {
    Nesting nesting = {0};
    for (size_t i = 0; i < text.len; i++)
        if (pass_byte(&nesting, text.ptr[i], is_in_array)) return text.ptr + i;
    return NULL;
}

typedef struct Masks {
    uint64_t quotes, backslashes, openers, closers;
} Masks;

ALWAYS_INLINE void pass_block(Nesting *nesting, Masks masks) {
    uint64_t escaped = nesting->is_escaped, escapes = masks.backslashes & ~escaped;
    for (nesting->is_escaped = false; escapes;) {
        uint64_t first = escapes & -escapes;
        escaped |= first << 1;
        nesting->is_escaped = first >> 63;
        escapes &= ~(first | first << 1);
    }
    uint64_t inside = (masks.quotes & ~escaped) ^ nesting->is_in_string;
    for (int shift = 1; shift < BLOCK_BYTES; shift *= 2) inside ^= inside << shift;
    nesting->is_in_string = inside >> 63;
    nesting->depth += __builtin_popcountll(masks.openers & ~inside) - __builtin_popcountll(masks.closers & ~inside);
}

static Nesting pass_blocks_portable(Nesting nesting, const char *at, const char *end) {
    for (; at < end; at += BLOCK_BYTES) {
        Masks masks = {0};
        for (size_t i = 0; i < BLOCK_BYTES; i += sizeof(JsonBytes)) {
            JsonBytes bytes = *(const JsonBytes *)(at + i);
            masks.quotes |= (uint64_t)json_bits((JsonBytes)(bytes == '"')) << i;
            masks.backslashes |= (uint64_t)json_bits((JsonBytes)(bytes == '\\')) << i;
            masks.openers |= (uint64_t)json_bits((JsonBytes)((bytes | 0x20) == '{')) << i;
            masks.closers |= (uint64_t)json_bits((JsonBytes)((bytes | 0x20) == '}')) << i;
        }
        pass_block(&nesting, masks);
    }
    return nesting;
}

#if HAVE_AVX2
TARGET_AVX2 ALWAYS_INLINE uint64_t mask_avx2(__m256i low, __m256i high, char c) {
    uint64_t high_bits = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, _mm256_set1_epi8(c)));
    return high_bits << 32 | (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, _mm256_set1_epi8(c)));
}

TARGET_AVX2 static Nesting pass_blocks_avx2(Nesting nesting, const char *at, const char *end) {
    for (; at < end; at += BLOCK_BYTES) {
        __m256i low = _mm256_loadu_si256((const __m256i *)at), high = _mm256_loadu_si256((const __m256i *)at + 1);
        __m256i fold = _mm256_set1_epi8(0x20);
        __m256i folded_low = _mm256_or_si256(low, fold), folded_high = _mm256_or_si256(high, fold);
        pass_block(&nesting, (Masks){mask_avx2(low, high, '"'), mask_avx2(low, high, '\\'),
                                     mask_avx2(folded_low, folded_high, '{'), mask_avx2(folded_low, folded_high, '}')});
    }
    return nesting;
}
#endif

static Nesting pass_blocks(Nesting nesting, const char *at, const char *end) {
#if HAVE_AVX2
    if (cpu_has_avx2()) return pass_blocks_avx2(nesting, at, end);
#endif
    return pass_blocks_portable(nesting, at, end);
}

size_t brackets_last_boundary(Str text, bool is_in_array, int64_t depth) {
    size_t found = 0;
    for (size_t end = text.len, tail = FIRST_TAIL_BYTES; end && !found; tail *= 16) {
        size_t start = (end - MIN(end, tail)) / BLOCK_BYTES * BLOCK_BYTES;
        Nesting nesting = pass_blocks((Nesting){.depth = depth}, text.ptr, text.ptr + start);
        for (size_t i = start; i < end; i++)
            if (pass_byte(&nesting, text.ptr[i], is_in_array) && (!is_in_array || text.ptr[i] == ',')) found = i + 1;
        end = start;
    }
    return found;
}
