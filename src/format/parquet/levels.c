/* format/parquet/levels.c: levels are compared 64 at a time into bit masks, and the rest is counting bits. A list's
 * offset is the number of element bits before its own bit, so the work is by the list, not by the element. */
#include "format/parquet/levels.h"

#include <pthread.h>

#include "base/cpu.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define WORD 64

/* Bit i is whether levels[i] >= least. */
typedef uint64_t AtLeast(const Level *levels, uint32_t least);

static inline uint64_t at_least_portable(const Level *levels, uint32_t least) {
    uint8_t flags[WORD];
    for (size_t i = 0; i < WORD; i++) flags[i] = levels[i] >= (Level)least;
    uint64_t bits = 0; /* The product gathers the low bit of each byte in its top byte. */
    for (size_t i = 0; i < WORD; i += 8) bits |= (load_u64(flags + i) * 0x0102040810204080 >> 56) << i;
    return bits;
}

#if HAVE_AVX2
TARGET_AVX2 static inline uint64_t at_least_avx2(const Level *levels, uint32_t least) {
    __m256i below = _mm256_set1_epi16((short)((int)least - 1));
    uint64_t bits = 0;
    for (size_t i = 0; i < WORD; i += 32) {
        __m256i low = _mm256_cmpgt_epi16(_mm256_loadu_si256((const __m256i *)(levels + i)), below);
        __m256i high = _mm256_cmpgt_epi16(_mm256_loadu_si256((const __m256i *)(levels + i + 16)), below);
        __m256i flags = _mm256_permute4x64_epi64(_mm256_packs_epi16(low, high), 0xD8);
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(flags) << i;
    }
    return bits;
}
#else
#define at_least_avx2 at_least_portable
#endif

ALWAYS_INLINE uint32_t count_bits(uint64_t bits) { return (uint32_t)__builtin_popcountll(bits); }
ALWAYS_INLINE uint64_t leading_positions(size_t count) { return count >= WORD ? UINT64_MAX : (1ull << count) - 1; }
ALWAYS_INLINE uint64_t below_lowest_bit(uint64_t bits) { return (bits - 1) & ~bits; }

ALWAYS_INLINE uint32_t count_loop(const Level *levels, size_t count, uint32_t least, AtLeast *at_least) {
    uint32_t total = 0;
    for (size_t first = 0; first < count; first += WORD)
        total += count_bits(at_least(levels + first, least) & leading_positions(count - first));
    return total;
}

TARGET_AVX2 static uint32_t count_avx2(const Level *levels, size_t count, uint32_t least) {
    return count_loop(levels, count, least, at_least_avx2);
}

uint32_t levels_count_at_least(const Level *levels, uint32_t count, uint32_t least) {
    return cpu_has_avx2() ? count_avx2(levels, count, least) : count_loop(levels, count, least, at_least_portable);
}

ALWAYS_INLINE uint32_t span_loop(const Level *repetition, uint32_t count, uint64_t *row_count, AtLeast *at_least) {
    uint64_t wanted = *row_count;
    for (uint32_t first = 0; first < count; first += WORD) {
        uint64_t starts = ~at_least(repetition + first, 1) & leading_positions(count - first);
        if (count_bits(starts) > wanted) {
            for (; wanted; wanted--) starts &= starts - 1;
            *row_count = 0;
            return first + (uint32_t)__builtin_ctzll(starts);
        }
        wanted -= count_bits(starts);
    }
    *row_count = wanted;
    return count;
}

TARGET_AVX2 static uint32_t span_avx2(const Level *repetition, uint32_t count, uint64_t *row_count) {
    return span_loop(repetition, count, row_count, at_least_avx2);
}

uint32_t levels_span_rows(const Level *repetition, uint32_t count, uint64_t *row_count) {
    return cpu_has_avx2() ? span_avx2(repetition, count, row_count)
                          : span_loop(repetition, count, row_count, at_least_portable);
}

typedef struct ShapeJob {
    Levels levels;
    NodeLevels node;
    uint32_t count;
    uint8_t *valid;    /* comes all ones */
    uint32_t *offsets; /* for a list: count + OUTPUT_SLACK */
    bool has_nulls;
    Shape shape;
} ShapeJob;

ALWAYS_INLINE uint64_t defined_at(const Levels *levels, size_t first, uint32_t least, AtLeast *at_least) {
    return levels->definition ? at_least(levels->definition + first, least) : UINT64_MAX;
}

/* For each bit of `lists`, write `base` plus the number of `elements` bits below it. May write eight offsets more. */
typedef void WriteOffsets(uint64_t lists, uint64_t elements, uint32_t base, uint32_t *offsets);

static inline void write_offsets_portable(uint64_t lists, uint64_t elements, uint32_t base, uint32_t *offsets) {
    for (; lists; lists &= lists - 1) *offsets++ = base + count_bits(elements & below_lowest_bit(lists));
}

#if HAVE_AVX2
/* For each byte: the positions of its set bits, and for each position the number of set bits below it. */
static uint8_t bit_positions[256][8], bits_below[256][8];
static pthread_once_t tables_once = PTHREAD_ONCE_INIT;

static void fill_tables(void) {
    for (unsigned byte = 0; byte < 256; byte++) {
        for (uint8_t bit = 0, seen = 0; bit < 8; bit++) {
            bits_below[byte][bit] = seen;
            if (byte >> bit & 1) bit_positions[byte][seen++] = bit;
        }
    }
}

/* A byte of the masks at a time, with no branch that depends on how long the lists are. */
TARGET_AVX2 static inline void write_offsets_avx2(uint64_t lists, uint64_t elements, uint32_t base, uint32_t *offsets) {
    for (size_t i = 0; i < WORD / 8; i++, lists >>= 8, elements >>= 8) {
        __m128i counts = _mm_loadl_epi64((const __m128i *)bits_below[(uint8_t)elements]);
        counts = _mm_shuffle_epi8(counts, _mm_loadl_epi64((const __m128i *)bit_positions[(uint8_t)lists]));
        __m256i sums = _mm256_add_epi32(_mm256_cvtepu8_epi32(counts), _mm256_set1_epi32((int)base));
        _mm256_storeu_si256((__m256i *)offsets, sums);
        offsets += count_bits((uint8_t)lists);
        base += count_bits((uint8_t)elements);
    }
}
#endif

ALWAYS_INLINE bool nested_shape_loop(ShapeJob *job, AtLeast *at_least, WriteOffsets *write_offsets) {
    const Levels levels = job->levels;
    const NodeLevels node = job->node;
    uint32_t *restrict offsets = job->offsets, done = 0, element_count = 0;
    uint8_t *valid = job->valid;
    uint64_t all_nulls = 0;
    for (size_t first = 0; first < levels.count; first += WORD) {
        uint64_t live = leading_positions(levels.count - first);
        uint64_t values = live & ~at_least(levels.repetition + first, node.repetition + 1u);
        if (node.exists_at) values &= defined_at(&levels, first, node.exists_at, at_least);
        if (count_bits(values) > job->count - done) return false;
        uint64_t nulls = values & ~defined_at(&levels, first, node.valid_at, at_least);
        for (all_nulls |= nulls; nulls; nulls &= nulls - 1)
            valid[done + count_bits(values & below_lowest_bit(nulls))] = 0;
        if (offsets) {
            uint64_t elements = live & ~at_least(levels.repetition + first, node.repetition + 2u) &
                                defined_at(&levels, first, node.valid_at + 1u, at_least);
            write_offsets(values, elements, element_count, offsets + done);
            element_count += count_bits(elements);
        }
        done += count_bits(values);
    }
    if (done != job->count) return false;
    job->has_nulls = all_nulls != 0;
    job->shape.element_count = element_count;
    if (!offsets) return true;
    offsets[done] = element_count;
    ListEntry *restrict entries = job->shape.entries;
    for (size_t i = 0; i < done; i++) entries[i] = (ListEntry){offsets[i], offsets[i + 1] - offsets[i]};
    return true;
}

ALWAYS_INLINE bool shape_loop(ShapeJob *job, AtLeast *at_least, WriteOffsets *write_offsets) {
    if (job->levels.repetition) return nested_shape_loop(job, at_least, write_offsets);
    if (job->levels.count != job->count) return false;
    const Level *restrict definition = job->levels.definition, least = job->node.valid_at;
    uint8_t *restrict valid = job->valid, all = 1;
    for (size_t i = 0, count = job->count; i < count; i++) all &= valid[i] = definition[i] >= least;
    job->has_nulls = !all;
    return true;
}

#if HAVE_AVX2
TARGET_AVX2 static bool shape_avx2(ShapeJob *job) {
    if (job->offsets) pthread_once(&tables_once, fill_tables);
    return shape_loop(job, at_least_avx2, write_offsets_avx2);
}
#endif

static bool find_shape(ShapeJob *job) {
#if HAVE_AVX2
    if (cpu_has_avx2()) return shape_avx2(job);
#endif
    return shape_loop(job, at_least_portable, write_offsets_portable);
}

Status levels_shape(Arena *arena, const Levels *levels, NodeLevels node, bool is_list, uint32_t count, Shape *out) {
    *out = (Shape){0};
    if (!levels->repetition && !levels->definition) return levels->count == count ? STATUS_OK : STATUS_CORRUPT;
    ShapeJob job = {.levels = *levels, .node = node, .count = count};
    TRY(ARENA_ARRAY(arena, count, &job.valid));
    memset(job.valid, 1, count);
    if (is_list) {
        TRY(ARENA_ARRAY(arena, (size_t)count + OUTPUT_SLACK, &job.offsets));
        TRY(ARENA_ARRAY(arena, count, &job.shape.entries));
    }
    if (!find_shape(&job)) return STATUS_CORRUPT;
    *out = job.shape;
    out->valid = job.has_nulls ? job.valid : NULL;
    return STATUS_OK;
}

#if HAVE_AVX2
/* Takes whole groups of eight, and returns how many codes they used. */
TARGET_AVX2 static size_t spread_codes_avx2(const uint32_t *codes, const uint8_t *valid, size_t count,
                                            uint32_t null_code, uint32_t *out) {
    size_t used = 0;
    for (size_t first = 0; first + 8 <= count; first += 8) {
        uint64_t flags = load_u64(valid + first), sums = flags * 0x0101010101010101; /* running totals, a byte each */
        __m256i sources = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)(sums - flags)));
        __m256i moved = _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)(codes + used)), sources);
        __m256i is_null = _mm256_cmpeq_epi32(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)flags)), (__m256i){0});
        moved = _mm256_blendv_epi8(moved, _mm256_set1_epi32((int)null_code), is_null);
        _mm256_storeu_si256((__m256i *)(out + first), moved);
        used += sums >> 56;
    }
    return used;
}
#endif

void spread_codes(const uint32_t *codes, const uint8_t *valid, uint32_t count, uint32_t null_code, uint32_t *out) {
    size_t done = 0, used = 0;
#if HAVE_AVX2
    if (cpu_has_avx2()) {
        used = spread_codes_avx2(codes, valid, count, null_code, out);
        done = count & ~7u;
    }
#endif
    for (size_t i = done; i < count; used += valid[i++]) {
        uint32_t keep = -(uint32_t)valid[i];
        out[i] = (codes[used] & keep) | (null_code & ~keep);
    }
}

ALWAYS_INLINE void spread_loop(const uint8_t *values, size_t bytes, const uint8_t *valid, size_t count, uint8_t *out) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; values += valid[i++] * bytes) memcpy(out + i * bytes, values, bytes);
}

void spread_values(const void *values, size_t value_bytes, const uint8_t *valid, uint32_t count, void *out) {
    switch (value_bytes) {
    case 1: spread_loop(values, 1, valid, count, out); break;
    case 2: spread_loop(values, 2, valid, count, out); break;
    case 4: spread_loop(values, 4, valid, count, out); break;
    case 8: spread_loop(values, 8, valid, count, out); break;
    case 16: spread_loop(values, 16, valid, count, out); break;
    default: UNREACHABLE();
    }
}
