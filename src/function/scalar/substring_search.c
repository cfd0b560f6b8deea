/* function/scalar/substring_search.c: finding bytes in bytes.
 *
 * The AVX2 search tests many starting positions at once for the needle's first and last byte, and compares the rest
 * only where both match. Its last block overlaps the one before, so that it ends where the text does. */
#include "function/scalar/substring_search.h"

#include "base/cpu.h"

/* Comparing costs up to the needle's length at each position; beyond this, memmem's linear bound matters more. */
#define VECTOR_NEEDLE_MAX_BYTES 64

static size_t find_portable(Str text, Str needle) {
    if (!needle.len) return 0;
    const char *found = text.len < needle.len ? NULL : memmem(text.ptr, text.len, needle.ptr, needle.len);
    return found ? (size_t)(found - text.ptr) : NOT_FOUND;
}

#if HAVE_AVX2
#include <immintrin.h>

/* A bit for each of `width` bytes, 8, 16 or 32, that equals `wanted`. */
TARGET_AVX2 ALWAYS_INLINE uint64_t equal_bits(const char *at, size_t width, __m256i wanted) {
    if (width == 32)
        return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)at), wanted));
    __m128i bytes = width == 16 ? _mm_loadu_si128((const void *)at) : _mm_loadl_epi64((const void *)at);
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm256_castsi256_si128(wanted))) & ((1u << width) - 1);
}

/* The same for `count` bytes, from `width` to twice that, as two blocks that may overlap. */
TARGET_AVX2 ALWAYS_INLINE uint64_t equal_bits_twice(const char *at, size_t count, size_t width, __m256i wanted) {
    return equal_bits(at, width, wanted) | equal_bits(at + count - width, width, wanted) << (count - width);
}

/* For up to 64 bytes. */
TARGET_AVX2 ALWAYS_INLINE uint64_t equal_bits_of_run(const char *at, size_t count, char byte) {
    __m256i wanted = _mm256_set1_epi8(byte);
    if (count >= 32) return equal_bits_twice(at, count, 32, wanted);
    if (count >= 16) return equal_bits_twice(at, count, 16, wanted);
    if (count >= 8) return equal_bits_twice(at, count, 8, wanted);
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) bits |= (uint64_t)(at[i] == byte) << i;
    return bits;
}

TARGET_AVX2 ALWAYS_INLINE size_t find_inline(Str text, Str needle) {
    size_t last = needle.len - 1;
    for (size_t start = 0; start + last < text.len; start += 64) {
        const char *at = text.ptr + start;
        size_t count = MIN(text.len - last - start, 64);
        uint64_t candidates = equal_bits_of_run(at, count, needle.ptr[0]);
        if (last) candidates &= equal_bits_of_run(at + last, count, needle.ptr[last]);
        for (; candidates; candidates &= candidates - 1) {
            size_t offset = (size_t)__builtin_ctzll(candidates);
            if (last < 2 || bytes_equal(at + offset, needle.ptr, last)) return start + offset;
        }
    }
    return NOT_FOUND;
}

TARGET_AVX2 static size_t find_avx2(Str text, Str needle) { return find_inline(text, needle); }

/* One byte in a short text needs no branch on what is found. */
TARGET_AVX2 static void find_in_each_avx2(const Str *texts, size_t count, Str needle, uint8_t *restrict out) {
    char first = needle.ptr[0];
    for (size_t i = 0; i < count; i++)
        out[i] = needle.len == 1 && texts[i].len <= 64 ? equal_bits_of_run(texts[i].ptr, texts[i].len, first) != 0
                                                       : find_inline(texts[i], needle) != NOT_FOUND;
}

static bool suits_avx2(Str needle) { return needle.len && needle.len <= VECTOR_NEEDLE_MAX_BYTES && cpu_has_avx2(); }
#endif

size_t substring_find(Str text, Str needle) {
#if HAVE_AVX2
    if (suits_avx2(needle)) return find_avx2(text, needle);
#endif
    return find_portable(text, needle);
}

void substring_find_in_each(const Str *texts, size_t count, Str needle, uint8_t *out) {
#if HAVE_AVX2
    if (suits_avx2(needle)) {
        find_in_each_avx2(texts, count, needle, out);
        return;
    }
#endif
    for (size_t i = 0; i < count; i++) out[i] = find_portable(texts[i], needle) != NOT_FOUND;
}
