/* format/parquet/levels.c: levels are compared into bit masks, and the rest is counting bits. A list's offset is the
 * number of element bits before its own bit, so no branch depends on how long the lists are. */
#include "format/parquet/levels.h"

#include <pthread.h>

#include "base/cpu.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

ALWAYS_INLINE uint64_t below_lowest_bit(uint64_t bits) { return (bits - 1) & ~bits; }

typedef struct ShapeJob {
    Levels levels;
    NodeLevels node;
    uint32_t count;
    uint8_t *valid;    /* count + OUTPUT_SLACK */
    uint32_t *offsets; /* for a list: count + OUTPUT_SLACK */
    bool has_nulls;
    Shape shape;
} ShapeJob;

/* For each bit of `lists`, write `base` plus the number of `elements` bits below it. May write eight offsets more. */
typedef void WriteOffsets(uint64_t lists, uint64_t elements, uint32_t base, uint32_t *offsets);

static inline void write_offsets_portable(uint64_t lists, uint64_t elements, uint32_t base, uint32_t *offsets) {
    for (; lists; lists &= lists - 1) *offsets++ = base + count_bits(elements & below_lowest_bit(lists));
}

#if HAVE_AVX2
/* For each byte: the positions of its set bits, for each position the number of set bits below it, and their number. */
static _Alignas(sizeof(__m256i)) uint32_t bit_positions[256][8], bits_below[256][8], bit_counts[256];
static pthread_once_t tables_once = PTHREAD_ONCE_INIT;

static void fill_tables(void) {
    for (unsigned byte = 0; byte < 256; byte++) {
        for (uint32_t bit = 0; bit < 8; bit++) {
            bits_below[byte][bit] = bit_counts[byte];
            if (byte >> bit & 1) bit_positions[byte][bit_counts[byte]++] = bit;
        }
    }
}

/* A byte of the masks at a time. */
TARGET_AVX2 static inline void write_offsets_avx2(uint64_t lists, uint64_t elements, uint32_t base, uint32_t *offsets) {
    __m256i bases = _mm256_set1_epi32((int)base);
#pragma GCC unroll 8
    for (size_t i = 0; i < WORD_BITS / 8; i++, lists >>= 8, elements >>= 8) {
        __m256i below = _mm256_load_si256((const __m256i *)bits_below[(uint8_t)elements]);
        __m256i positions = _mm256_load_si256((const __m256i *)bit_positions[(uint8_t)lists]);
        _mm256_storeu_si256((__m256i *)offsets, _mm256_permutevar8x32_epi32(_mm256_add_epi32(below, bases), positions));
        offsets += count_bits((uint8_t)lists);
        bases = _mm256_add_epi32(bases, _mm256_set1_epi32((int)bit_counts[(uint8_t)elements]));
    }
}
#endif

/* The positions in one step that are defined at least to `defined`, and repeat no list deeper than `depth`. */
ALWAYS_INLINE void find_items(const Levels *levels, size_t first, size_t count, uint32_t depth, uint32_t defined,
                              uint64_t *restrict out) {
    planes_at_least(&levels->definition, first, count, defined, out);
    if ((depth + 1) >> levels->repetition.width) return;
    uint64_t deeper[PLANES_STEP_WORDS];
    planes_at_least(&levels->repetition, first, count, depth + 1, deeper);
    for (size_t i = 0; i < words_for(count); i++) out[i] &= ~deeper[i];
}

ALWAYS_INLINE bool nested_shape_loop(ShapeJob *job, WriteOffsets *write_offsets) {
    const Levels *levels = &job->levels;
    const NodeLevels node = job->node;
    uint32_t *restrict offsets = job->offsets, count = job->count, done = 0, element_count = 0;
    uint8_t *restrict valid = memset(job->valid, 1, count);
    uint64_t values[PLANES_STEP_WORDS], defined[PLANES_STEP_WORDS], elements[PLANES_STEP_WORDS], all_nulls = 0;
    for (size_t first = 0; first < levels->count; first += PLANES_STEP) {
        size_t step = MIN(levels->count - first, PLANES_STEP);
        find_items(levels, first, step, node.repetition, node.exists_at, values);
        planes_at_least(&levels->definition, first, step, node.valid_at, defined);
        if (offsets) find_items(levels, first, step, node.repetition + 1u, node.valid_at + 1u, elements);
        for (size_t i = 0; i < words_for(step); i++) {
            if (count_bits(values[i]) > count - done) return false;
            uint64_t nulls = values[i] & ~defined[i];
            for (all_nulls |= nulls; nulls; nulls &= nulls - 1)
                valid[done + count_bits(values[i] & below_lowest_bit(nulls))] = 0;
            if (offsets) {
                write_offsets(values[i], elements[i], element_count, offsets + done);
                element_count += count_bits(elements[i]);
            }
            done += count_bits(values[i]);
        }
    }
    if (done != count) return false;
    job->has_nulls = all_nulls != 0;
    job->shape.element_count = element_count;
    if (!offsets) return true;
    offsets[done] = element_count;
    ListEntry *restrict entries = job->shape.entries;
    for (size_t i = 0; i < done; i++) entries[i] = (ListEntry){offsets[i], offsets[i + 1] - offsets[i]};
    return true;
}

/* A byte of 0 or 1 for each of a word's bits. */
typedef void WriteFlags(uint64_t bits, uint8_t *flags);

#define EACH_BYTE 0x0101010101010101
#define BIT_OF_EACH_BYTE 0x8040201008040201

static inline void write_flags_portable(uint64_t bits, uint8_t *flags) {
    for (size_t i = 0; i < WORD_BITS; i += 8, bits >>= 8) {
        uint64_t apart = (bits & 0xFF) * EACH_BYTE & BIT_OF_EACH_BYTE;
        store_u64(flags + i, (apart + 0x7F7F7F7F7F7F7F7F) >> 7 & EACH_BYTE);
    }
}

#if HAVE_AVX2
TARGET_AVX2 static inline void write_flags_avx2(uint64_t bits, uint8_t *flags) {
    __m256i sources = _mm256_setr_epi64x(0, EACH_BYTE, 2 * EACH_BYTE, 3 * EACH_BYTE);
    for (size_t i = 0; i < WORD_BITS; i += 32, bits >>= 32) {
        __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits), sources);
        __m256i apart = _mm256_and_si256(bytes, _mm256_set1_epi64x((long long)BIT_OF_EACH_BYTE));
        _mm256_storeu_si256((__m256i *)(flags + i), _mm256_min_epu8(apart, _mm256_set1_epi8(1)));
    }
}
#endif

ALWAYS_INLINE bool shape_loop(ShapeJob *job, WriteOffsets *write_offsets, WriteFlags *write_flags) {
    if (job->levels.repetition.words) return nested_shape_loop(job, write_offsets);
    if (job->levels.count != job->count) return false;
    uint64_t defined[PLANES_STEP_WORDS];
    uint32_t valid_count = 0;
    for (size_t first = 0; first < job->count; first += PLANES_STEP) {
        size_t step = MIN(job->count - first, PLANES_STEP);
        planes_at_least(&job->levels.definition, first, step, job->node.valid_at, defined);
        for (size_t i = 0; i < words_for(step); i++) {
            write_flags(defined[i], job->valid + first + i * WORD_BITS);
            valid_count += count_bits(defined[i]);
        }
    }
    job->has_nulls = valid_count < job->count;
    return true;
}

#if HAVE_AVX2
TARGET_AVX2 static bool shape_avx2(ShapeJob *job) {
    if (job->offsets) pthread_once(&tables_once, fill_tables);
    return shape_loop(job, write_offsets_avx2, write_flags_avx2);
}
#endif

static bool find_shape(ShapeJob *job) {
#if HAVE_AVX2
    if (cpu_has_avx2()) return shape_avx2(job);
#endif
    return shape_loop(job, write_offsets_portable, write_flags_portable);
}

Status levels_shape(Arena *arena, const Levels *levels, NodeLevels node, bool is_list, uint32_t count, Shape *out) {
    *out = (Shape){0};
    if (!levels->repetition.words && !levels->definition.words)
        return levels->count == count ? STATUS_OK : STATUS_CORRUPT;
    ShapeJob job = {.levels = *levels, .node = node, .count = count};
    TRY(ARENA_ARRAY(arena, (size_t)count + OUTPUT_SLACK, &job.valid));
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
        uint64_t flags = load_u64(valid + first), sums = flags * EACH_BYTE; /* running totals, a byte each */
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
