/* format/parquet/planes.c: levels of one or two bits, which are those of optional columns and plain lists, are never
 * unpacked: their runs are joined into one string of bits, which is a plane already or is two interleaved. Wider ones
 * are unpacked and sliced. */
#include "format/parquet/planes.h"

#include "base/cpu.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define UNPACK_STEP 2048u

static uint64_t *plane(const Planes *planes, size_t bit) { return planes->words + bit * planes->stride; }

/* All ones if the number has this bit. */
static uint64_t spread_bit(uint32_t number, uint32_t bit) { return -(uint64_t)(number >> bit & 1); }

Status planes_reserve(Arena *arena, Planes *planes, size_t count) {
    size_t stride = words_for(count) + 1;
    if (stride <= planes->stride) return STATUS_OK;
    Planes larger = {.stride = (uint32_t)MAX(stride, (size_t)planes->stride * 2), .width = planes->width};
    TRY(ARENA_ZEROS(arena, (size_t)larger.stride * larger.width, &larger.words));
    for (uint32_t bit = 0; planes->words && bit < planes->width; bit++)
        memcpy(plane(&larger, bit), plane(planes, bit), planes->stride * sizeof(uint64_t));
    *planes = larger;
    return STATUS_OK;
}

/* Exchange the bits of `mask` with those `distance` above them. */
ALWAYS_INLINE uint64_t swap_bits(uint64_t bits, uint64_t mask, unsigned distance) {
    uint64_t differing = (bits ^ bits >> distance) & mask;
    return bits ^ differing ^ differing << distance;
}

/* The even bits in the low half, and the odd ones in the high half. */
ALWAYS_INLINE uint64_t unshuffle(uint64_t bits) {
    bits = swap_bits(bits, 0x2222222222222222, 1);
    bits = swap_bits(bits, 0x0C0C0C0C0C0C0C0C, 2);
    bits = swap_bits(bits, 0x00F000F000F000F0, 4);
    bits = swap_bits(bits, 0x0000FF000000FF00, 8);
    return swap_bits(bits, 0x00000000FFFF0000, 16);
}

/* Bit i is this bit of levels[i], for a word of them. */
typedef uint64_t Slice(const Level *levels, uint32_t bit);

static inline uint64_t slice_portable(const Level *levels, uint32_t bit) {
    uint8_t flags[WORD_BITS];
    for (size_t i = 0; i < WORD_BITS; i++) flags[i] = (levels[i] & (Level)(1u << bit)) != 0;
    uint64_t bits = 0; /* The product gathers the low bit of each byte in its top byte. */
    for (size_t i = 0; i < WORD_BITS; i += 8) bits |= (load_u64(flags + i) * 0x0102040810204080 >> 56) << i;
    return bits;
}

#if HAVE_AVX2
TARGET_AVX2 static inline uint64_t slice_avx2(const Level *levels, uint32_t bit) {
    __m128i to_sign = _mm_cvtsi32_si128(15 - (int)bit);
    uint64_t bits = 0;
    for (size_t i = 0; i < WORD_BITS; i += 32) {
        __m256i low = _mm256_sll_epi16(_mm256_loadu_si256((const __m256i *)(levels + i)), to_sign);
        __m256i high = _mm256_sll_epi16(_mm256_loadu_si256((const __m256i *)(levels + i + 16)), to_sign);
        __m256i signs = _mm256_permute4x64_epi64(_mm256_packs_epi16(low, high), 0xD8);
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(signs) << i;
    }
    return bits;
}
#else
#define slice_avx2 slice_portable
#endif

ALWAYS_INLINE bool decode_wide(Hybrid *runs, uint32_t count, Planes out, Slice *slice) {
    Level levels[UNPACK_STEP + OUTPUT_SLACK];
    for (uint32_t first = 0; first < count; first += UNPACK_STEP) {
        uint32_t step = MIN(count - first, UNPACK_STEP);
        if (!hybrid_read_levels(runs, step, levels)) return false;
        for (uint32_t bit = 0; bit < out.width; bit++)
            for (size_t i = 0; i < step; i += WORD_BITS)
                plane(&out, bit)[(first + i) / WORD_BITS] = slice(levels + i, bit);
    }
    return true;
}

ALWAYS_INLINE bool decode_loop(Hybrid *runs, Level most, uint32_t count, const Planes *out, Slice *slice) {
    if (out->width > HYBRID_NARROW_WIDTH) return decode_wide(runs, count, *out, slice);
    uint64_t differences[HYBRID_NARROW_WIDTH * PLANES_STEP_WORDS + 1], *restrict low = plane(out, 0);
    size_t word_count = words_for(count);
    memset(differences, 0, word_count * out->width * sizeof *differences);
    if (!hybrid_read_differences(runs, count, most, (uint8_t *)differences)) return false;
    if (out->width == 1) {
        for (size_t i = 0; i < word_count; i++) low[i] = ~differences[i];
        return true;
    }
    uint64_t *restrict high = plane(out, 1), usual_low = spread_bit(most, 0);
    for (size_t i = 0; i < word_count; i++) {
        uint64_t first = unshuffle(differences[2 * i]), second = unshuffle(differences[2 * i + 1]);
        low[i] = ((first & UINT32_MAX) | second << 32) ^ usual_low;
        high[i] = ~(first >> 32 | (second & ~(uint64_t)UINT32_MAX));
    }
    return true;
}

TARGET_AVX2 static bool decode_avx2(Hybrid *runs, Level most, uint32_t count, const Planes *out) {
    return decode_loop(runs, most, count, out, slice_avx2);
}

bool planes_decode(Hybrid *runs, Level most, uint32_t count, const Planes *out) {
    assert(count <= PLANES_STEP && out->width == bit_width(most) && out->width == runs->width);
    if (!(cpu_has_avx2() ? decode_avx2(runs, most, count, out) : decode_loop(runs, most, count, out, slice_portable)))
        return false;
    bool can_exceed = most + 1u < 1u << out->width;
    return !can_exceed || !planes_count_at_least(out, count, most + 1u);
}

/* The 64 bits that start `shift` bits into a word. */
ALWAYS_INLINE uint64_t bits_from(const uint64_t *words, uint32_t shift) {
    return words[0] >> shift | words[1] << 1 << (WORD_BITS - 1 - shift);
}

void planes_copy(const Planes *from, uint32_t first, uint32_t count, const Planes *to, uint32_t at) {
    uint32_t kept = at % WORD_BITS, head = MIN(WORD_BITS - kept, count), rest = first + head;
    size_t word_count = words_for(count - head);
    for (uint32_t bit = 0; count && bit < from->width; bit++) {
        const uint64_t *restrict source = plane(from, bit);
        uint64_t *restrict target = plane(to, bit) + at / WORD_BITS;
        *target = (*target & low_bits(kept)) | bits_from(source + first / WORD_BITS, first % WORD_BITS) << kept;
        source += rest / WORD_BITS;
        for (size_t i = 0; i < word_count; i++) target[i + 1] = bits_from(source + i, rest % WORD_BITS);
    }
}

void planes_fill(Level level, uint32_t count, const Planes *to, uint32_t at) {
    uint64_t kept = low_bits(at % WORD_BITS);
    for (uint32_t bit = 0; bit < to->width; bit++) {
        uint64_t *target = plane(to, bit), bits = spread_bit(level, bit);
        target[at / WORD_BITS] = (target[at / WORD_BITS] & kept) | (bits & ~kept);
        for (size_t i = at / WORD_BITS + 1, end = words_for((size_t)at + count); i < end; i++) target[i] = bits;
    }
}

/* From the lowest bit up: where `least` has a one the level needs it too, and where it has a zero, a one settles it. */
ALWAYS_INLINE void at_least_loop(const Planes *planes, size_t first, size_t count, uint32_t least,
                                 uint64_t *restrict out) {
    size_t word_count = words_for(count);
    bool is_beyond = planes->words && least >> planes->width;
    memset(out, is_beyond ? 0 : 0xFF, word_count * sizeof *out);
    for (uint32_t bit = 0; planes->words && !is_beyond && bit < planes->width; bit++) {
        const uint64_t *restrict words = plane(planes, bit) + first / WORD_BITS;
        if (least >> bit & 1) {
            for (size_t i = 0; i < word_count; i++) out[i] &= words[i];
        } else {
            for (size_t i = 0; i < word_count; i++) out[i] |= words[i];
        }
    }
    if (count % WORD_BITS) out[count / WORD_BITS] &= low_bits(count % WORD_BITS);
}

TARGET_AVX2 static void at_least_avx2(const Planes *planes, size_t first, size_t count, uint32_t least, uint64_t *out) {
    at_least_loop(planes, first, count, least, out);
}

void planes_at_least(const Planes *planes, size_t first, size_t count, uint32_t least, uint64_t *out) {
    assert(first % WORD_BITS == 0 && count <= PLANES_STEP);
    if (cpu_has_avx2())
        at_least_avx2(planes, first, count, least, out);
    else
        at_least_loop(planes, first, count, least, out);
}

ALWAYS_INLINE uint32_t count_loop(const Planes *planes, size_t count, uint32_t least) {
    uint64_t mask[PLANES_STEP_WORDS];
    uint32_t total = 0;
    for (size_t first = 0; first < count; first += PLANES_STEP) {
        size_t step = MIN(count - first, PLANES_STEP);
        planes_at_least(planes, first, step, least, mask);
        for (size_t i = 0; i < words_for(step); i++) total += count_bits(mask[i]);
    }
    return total;
}

TARGET_AVX2 static uint32_t count_avx2(const Planes *planes, size_t count, uint32_t least) {
    return count_loop(planes, count, least);
}

uint32_t planes_count_at_least(const Planes *planes, uint32_t count, uint32_t least) {
    return cpu_has_avx2() ? count_avx2(planes, count, least) : count_loop(planes, count, least);
}

ALWAYS_INLINE uint32_t span_loop(Planes repetition, uint32_t first, uint32_t end, uint64_t *row_count) {
    uint64_t wanted = *row_count, passed = low_bits(first % WORD_BITS);
    for (uint32_t at = first - first % WORD_BITS; at < end; at += WORD_BITS, passed = 0) {
        uint64_t starts = ~(repetition.words[at / WORD_BITS] | passed) & low_bits(end - at);
        for (uint32_t bit = 1; bit < repetition.width; bit++) starts &= ~plane(&repetition, bit)[at / WORD_BITS];
        if (count_bits(starts) > wanted) {
            for (; wanted; wanted--) starts &= starts - 1;
            *row_count = 0;
            return at + (uint32_t)__builtin_ctzll(starts) - first;
        }
        wanted -= count_bits(starts);
    }
    *row_count = wanted;
    return end - first;
}

TARGET_AVX2 static uint32_t span_avx2(const Planes *repetition, uint32_t first, uint32_t end, uint64_t *row_count) {
    return span_loop(*repetition, first, end, row_count);
}

uint32_t planes_span_rows(const Planes *repetition, uint32_t first, uint32_t end, uint64_t *row_count) {
    return cpu_has_avx2() ? span_avx2(repetition, first, end, row_count)
                          : span_loop(*repetition, first, end, row_count);
}
