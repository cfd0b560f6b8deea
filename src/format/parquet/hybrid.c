/* format/parquet/hybrid.c: one loop over runs, compiled for each output size and processor.
 *
 * Eight packed values take exactly `width` bytes, so every group of eight has the same layout: the AVX2 kernels shuffle
 * each value's bytes into its lane and shift it into place, with masks computed once a call. */
#include "format/parquet/hybrid.h"

#include "base/cpu.h"
#include "format/parquet/thrift.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define GROUP 8
#define MAX_LANES 64 /* maximums kept apart, so that no comparison waits for the one before */

ALWAYS_INLINE bool next_run(Hybrid *runs) {
    uint64_t header;
    if (!varint_read(&runs->at, runs->end, &header) || header > UINT32_MAX) return false;
    uint64_t length = header >> 1, room = (uint64_t)(runs->end - runs->at), width = runs->width;
    if (header & 1) {
        uint64_t bytes = length * width, count = length * GROUP;
        if (UNLIKELY(bytes > room)) { /* Some writers do not pad the last group. */
            bytes = room;
            count = room * 8 / width;
        }
        runs->packed = runs->at;
        runs->index = 0;
        runs->left = (uint32_t)MIN(count, UINT32_MAX);
        runs->at += bytes;
        return true;
    }
    uint64_t bytes = (width + 7) / 8;
    if (bytes > room) return false;
    runs->packed = NULL;
    runs->repeated = (uint32_t)(load_u32(runs->at) & ((UINT64_C(1) << bytes * 8) - 1));
    runs->left = (uint32_t)length;
    runs->at += bytes;
    return (uint64_t)runs->repeated >> width == 0;
}

ALWAYS_INLINE void store_item(uint8_t *out, size_t item_bytes, size_t index, uint32_t value) {
    memcpy(out + index * item_bytes, &value, item_bytes);
}

/* Both may write whole vectors past `count`. Unpacking starts at a group. */
typedef void Unpack(const uint8_t *packed, uint32_t width, uint32_t count, uint8_t *out);
typedef void Fill(uint32_t value, uint32_t count, uint8_t *out);

ALWAYS_INLINE bool read_runs(Hybrid *state, uint32_t count, uint8_t *out, size_t item_bytes, Unpack *unpack,
                             Fill *fill) {
    Hybrid runs = *state; /* A copy stays in registers, where `out` cannot alias it. */
    while (count) {
        if (!runs.left && !next_run(&runs)) return false;
        uint32_t taken = MIN(count, runs.left);
        if (!runs.packed) {
            fill(runs.repeated, taken, out);
        } else if (UNLIKELY(runs.index % GROUP)) {
            taken = MIN(taken, GROUP - runs.index % GROUP);
            for (uint32_t i = 0; i < taken; i++)
                store_item(out, item_bytes, i, (uint32_t)unpack_one(runs.packed, runs.width, runs.index + i));
        } else {
            unpack(runs.packed + (size_t)(runs.index / GROUP) * runs.width, runs.width, taken, out);
        }
        runs.index += taken;
        runs.left -= taken;
        count -= taken;
        out += taken * item_bytes;
    }
    *state = runs;
    return true;
}

ALWAYS_INLINE void unpack_loop(const uint8_t *packed, uint32_t width, uint32_t count, uint8_t *out, size_t item_bytes) {
    uint64_t mask = (UINT64_C(1) << width) - 1;
    for (size_t first = 0; first < count; first += GROUP, packed += width)
        for (uint32_t i = 0; i < GROUP; i++)
            store_item(out, item_bytes, first + i,
                       (uint32_t)(load_u64(packed + i * width / 8) >> i * width % 8 & mask));
}

ALWAYS_INLINE void fill_loop(uint32_t value, uint32_t count, uint8_t *out, size_t item_bytes) {
    for (size_t first = 0; first < count; first += GROUP)
        for (size_t i = 0; i < GROUP; i++) store_item(out, item_bytes, first + i, value);
}

static inline void unpack_codes(const uint8_t *packed, uint32_t width, uint32_t count, uint8_t *out) {
    unpack_loop(packed, width, count, out, sizeof(uint32_t));
}
static inline void unpack_levels(const uint8_t *packed, uint32_t width, uint32_t count, uint8_t *out) {
    unpack_loop(packed, width, count, out, sizeof(Level));
}
static inline void fill_codes(uint32_t value, uint32_t count, uint8_t *out) {
    fill_loop(value, count, out, sizeof(uint32_t));
}
static inline void fill_levels(uint32_t value, uint32_t count, uint8_t *out) {
    fill_loop(value, count, out, sizeof(Level));
}

#if HAVE_AVX2
/* A value that starts at bit 7 of a byte must still fit its lane. */
#define AVX2_CODE_MAX_WIDTH 25
#define AVX2_LEVEL_MAX_WIDTH 8

TARGET_AVX2 static inline void unpack_codes_avx2(const uint8_t *packed, uint32_t width, uint32_t count, uint8_t *out) {
    uint32_t upper_byte = width / 2; /* where the fifth value starts, and the upper half is loaded from */
    __m256i bits = _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)width));
    bits = _mm256_sub_epi32(bits, _mm256_setr_m128i(_mm_setzero_si128(), _mm_set1_epi32((int)upper_byte * 8)));
    __m256i first_bytes = _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101));
    __m256i shuffle = _mm256_add_epi32(first_bytes, _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((int)((1u << width) - 1));
#pragma GCC unroll 2
    for (size_t first = 0; first < count; first += GROUP, packed += width) {
        __m256i bytes = _mm256_loadu2_m128i((const __m128i *)(packed + upper_byte), (const __m128i *)packed);
        __m256i values = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle), shifts);
        _mm256_storeu_si256((__m256i *)(out + first * sizeof(uint32_t)), _mm256_and_si256(values, mask));
    }
}

/* AVX2 cannot shift 16-bit lanes by different amounts, so a multiplication lifts each value to the upper byte. A turn
 * takes 64 levels whatever the count: runs of levels are short, and a loop of varying length would be mispredicted. */
TARGET_AVX2 static inline void unpack_levels_avx2(const uint8_t *packed, uint32_t width, uint32_t count, uint8_t *out) {
    __m256i lanes = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m256i bits = _mm256_mullo_epi16(lanes, _mm256_set1_epi16((short)width));
    __m256i first_bytes = _mm256_mullo_epi16(_mm256_srli_epi16(bits, 3), _mm256_set1_epi16(0x0101));
    __m256i shuffle = _mm256_add_epi16(first_bytes, _mm256_set1_epi16(0x0100));
    __m256i halved_powers = _mm256_set1_epi64x(0x0102040810204080);
    __m256i lifts = _mm256_shuffle_epi8(halved_powers, _mm256_and_si256(bits, _mm256_set1_epi16(7)));
    lifts = _mm256_slli_epi16(_mm256_and_si256(lifts, _mm256_set1_epi16(0xFF)), 1);
    __m256i mask = _mm256_set1_epi16((short)((1u << width) - 1));
    for (size_t first = 0; first < count; first += 64) {
        for (size_t i = 0; i < 64; i += 16, packed += 2 * (size_t)width) {
            __m256i bytes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)packed));
            __m256i values = _mm256_srli_epi16(_mm256_mullo_epi16(_mm256_shuffle_epi8(bytes, shuffle), lifts), 8);
            _mm256_storeu_si256((__m256i *)(out + (first + i) * sizeof(Level)), _mm256_and_si256(values, mask));
        }
    }
}

TARGET_AVX2 static inline void fill_avx2(__m256i values, size_t bytes, uint8_t *out) {
    for (size_t first = 0; first < bytes; first += 4 * sizeof values)
        for (size_t i = 0; i < 4; i++) _mm256_storeu_si256((__m256i *)(out + first) + i, values);
}
TARGET_AVX2 static inline void fill_codes_avx2(uint32_t value, uint32_t count, uint8_t *out) {
    fill_avx2(_mm256_set1_epi32((int)value), count * sizeof(uint32_t), out);
}
TARGET_AVX2 static inline void fill_levels_avx2(uint32_t value, uint32_t count, uint8_t *out) {
    fill_avx2(_mm256_set1_epi16((short)value), count * sizeof(Level), out);
}

TARGET_AVX2 static bool read_codes_avx2(Hybrid *runs, uint32_t count, uint32_t *out) {
    return read_runs(runs, count, (uint8_t *)out, sizeof *out, unpack_codes_avx2, fill_codes_avx2);
}
TARGET_AVX2 static bool read_levels_avx2(Hybrid *runs, uint32_t count, Level *out) {
    return read_runs(runs, count, (uint8_t *)out, sizeof *out, unpack_levels_avx2, fill_levels_avx2);
}
#endif

bool hybrid_read_codes(Hybrid *runs, uint32_t count, uint32_t *out) {
#if HAVE_AVX2
    if (runs->width <= AVX2_CODE_MAX_WIDTH && cpu_has_avx2()) return read_codes_avx2(runs, count, out);
#endif
    return read_runs(runs, count, (uint8_t *)out, sizeof *out, unpack_codes, fill_codes);
}

bool hybrid_read_levels(Hybrid *runs, uint32_t count, Level *out) {
#if HAVE_AVX2
    if (runs->width <= AVX2_LEVEL_MAX_WIDTH && cpu_has_avx2()) return read_levels_avx2(runs, count, out);
#endif
    return read_runs(runs, count, (uint8_t *)out, sizeof *out, unpack_levels, fill_levels);
}

/* As many bits as a word can take at any position within its first byte. */
#define PIECE_BITS 56

ALWAYS_INLINE bool differences_loop(Hybrid *state, uint32_t width, uint32_t count, uint32_t usual, uint8_t *out) {
    Hybrid runs = *state;
    runs.width = width;
    uint64_t ones = UINT64_MAX / ((1u << width) - 1), background = usual * ones;
    uint64_t unfinished = 0; /* the bits of the byte that `at` is in: reading them back would wait for the store */
    for (size_t at = 0; count;) {
        if (!runs.left && !next_run(&runs)) return false;
        uint32_t taken = MIN(count, runs.left);
        size_t end = at + (size_t)taken * width;
        if (!runs.packed && runs.repeated == usual) {
            unfinished &= -(uint64_t)(end / 8 == at / 8);
            at = end;
        }
        for (size_t from = (size_t)runs.index * width; at < end; from += PIECE_BITS) {
            size_t piece = MIN(end - at, PIECE_BITS);
            uint64_t bits = runs.packed ? load_u64(runs.packed + from / 8) >> from % 8 : runs.repeated * ones;
            unfinished |= ((bits ^ background) & ((UINT64_C(1) << piece) - 1)) << at % 8;
            store_u64(out + at / 8, unfinished);
            unfinished >>= (at % 8 + piece) / 8 * 8;
            at += piece;
        }
        runs.index += taken;
        runs.left -= taken;
        count -= taken;
    }
    *state = runs;
    return true;
}

ALWAYS_INLINE bool differences_by_width(Hybrid *runs, uint32_t count, uint32_t usual, uint8_t *out) {
    return runs->width == 1 ? differences_loop(runs, 1, count, usual, out)
                            : differences_loop(runs, 2, count, usual, out);
}

TARGET_AVX2 static bool differences_avx2(Hybrid *runs, uint32_t count, uint32_t usual, uint8_t *out) {
    return differences_by_width(runs, count, usual, out);
}

bool hybrid_read_differences(Hybrid *runs, uint32_t count, uint32_t usual, uint8_t *out) {
    assert(runs->width && runs->width <= HYBRID_NARROW_WIDTH);
    return cpu_has_avx2() ? differences_avx2(runs, count, usual, out) : differences_by_width(runs, count, usual, out);
}

bool hybrid_skip(Hybrid *runs, uint32_t count) {
    while (count) {
        if (!runs->left && !next_run(runs)) return false;
        uint32_t taken = MIN(count, runs->left);
        runs->index += taken;
        runs->left -= taken;
        count -= taken;
    }
    return true;
}

bool hybrid_skip_if_all(Hybrid *runs, uint32_t value, uint32_t count) {
    Hybrid ahead = *runs;
    if (!ahead.left && !next_run(&ahead)) return false;
    if (ahead.packed || ahead.repeated != value || ahead.left < count) return false;
    ahead.left -= count;
    *runs = ahead;
    return true;
}

void hybrid_repack_legacy(uint8_t *packed, uint32_t count, uint32_t width) {
    for (uint32_t first = 0; first < count; first += GROUP, packed += width) {
        uint32_t bits = MIN(count - first, GROUP) * width;
        UInt128 group = 0;
        for (uint32_t bit = 0; bit < bits; bit++) {
            uint32_t value_start = bit / width * width, significance = width - 1 - bit % width;
            group |= (UInt128)(packed[bit / 8] >> (7 - bit % 8) & 1) << (value_start + significance);
        }
        memcpy(packed, &group, (bits + 7) / 8);
    }
}

ALWAYS_INLINE bool all_below_loop(const uint32_t *codes, size_t count, uint32_t limit) {
    uint32_t lanes[MAX_LANES] = {0}, largest = 0;
    size_t done = 0;
    for (; done + MAX_LANES <= count; done += MAX_LANES)
        for (size_t i = 0; i < MAX_LANES; i++) lanes[i] = MAX(lanes[i], codes[done + i]);
    for (size_t i = 0; i < MAX_LANES; i++) largest = MAX(largest, lanes[i]);
    for (; done < count; done++) largest = MAX(largest, codes[done]);
    return !count || largest < limit;
}

TARGET_AVX2 static bool all_below_avx2(const uint32_t *codes, size_t count, uint32_t limit) {
    return all_below_loop(codes, count, limit);
}

bool codes_all_below(const uint32_t *codes, uint32_t count, uint32_t limit) {
    return cpu_has_avx2() ? all_below_avx2(codes, count, limit) : all_below_loop(codes, count, limit);
}
