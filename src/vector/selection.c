#include "vector/selection.h"

#include "base/cpu.h"

#if HAVE_AVX2
#include <immintrin.h>

/* The positions of the set bits of a nibble, a byte each. */
static const uint32_t nibble_positions[16] = {0x0, 0x0,   0x1,   0x100,   0x2,   0x200,   0x201,   0x20100,
                                              0x3, 0x300, 0x301, 0x30100, 0x302, 0x30200, 0x30201, 0x3020100};

/* Takes whole groups of 32 rows. Each store writes four slots, and never passes the row that is being looked at. */
TARGET_AVX2 static uint32_t from_mask_avx2(const uint8_t *mask, uint32_t count, uint32_t *rows) {
    uint32_t kept = 0;
    for (uint32_t first = 0; first + 32 <= count; first += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(mask + first));
        uint32_t bits = (uint32_t)_mm256_movemask_epi8(_mm256_slli_epi16(bytes, 7));
        if (!bits) continue;
        __m128i base = _mm_set1_epi32((int)first);
        for (int i = 0; i < 8; i++, bits >>= 4, base = _mm_add_epi32(base, _mm_set1_epi32(4))) {
            __m128i positions = _mm_cvtepu8_epi32(_mm_cvtsi32_si128((int)nibble_positions[bits & 15]));
            _mm_storeu_si128((__m128i *)(rows + kept), _mm_add_epi32(base, positions));
            kept += (uint32_t)__builtin_popcount(bits & 15);
        }
    }
    return kept;
}
#endif

uint32_t selection_from_mask(const uint8_t *mask, uint32_t count, uint32_t *rows) {
    uint32_t kept = 0, row = 0;
#if HAVE_AVX2
    if (cpu_has_avx2()) {
        kept = from_mask_avx2(mask, count, rows);
        row = count & ~31u;
    }
#endif
    for (; row < count; row++) {
        rows[kept] = row;
        kept += mask[row];
    }
    return kept;
}

uint32_t mask_count(const uint8_t *mask, uint32_t count) {
    uint32_t total = 0;
    size_t row = 0;
    for (; row + 128 <= count; row += 128) { /* A byte-wide sum vectorizes four times as densely. */
        uint8_t part = 0;
        for (size_t i = 0; i < 128; i++) part += mask[row + i];
        total += part;
    }
    for (; row < count; row++) total += mask[row];
    return total;
}

Status mask_and(Arena *arena, const uint8_t *a, const uint8_t *b, uint32_t count, const uint8_t **out) {
    *out = a ? a : b;
    if (!a || !b) return STATUS_OK;
    uint8_t *both;
    TRY(ARENA_ARRAY(arena, count, &both));
    for (size_t i = 0; i < count; i++) both[i] = a[i] & b[i];
    *out = both;
    return STATUS_OK;
}

ALWAYS_INLINE void gather_loop(const uint8_t *values, size_t bytes, const uint32_t *rows, size_t count, uint8_t *out) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) memcpy(out + i * bytes, values + rows[i] * bytes, bytes);
}

void selection_gather(const void *values, size_t value_bytes, const uint32_t *rows, uint32_t count, void *out) {
    switch (value_bytes) {
    case 1: gather_loop(values, 1, rows, count, out); break;
    case 2: gather_loop(values, 2, rows, count, out); break;
    case 4: gather_loop(values, 4, rows, count, out); break;
    case 8: gather_loop(values, 8, rows, count, out); break;
    case 16: gather_loop(values, 16, rows, count, out); break;
    default: UNREACHABLE();
    }
}
