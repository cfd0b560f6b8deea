/* format/parquet/hybrid.h: bit packing, and the run-length and bit-packing hybrid of levels, codes and booleans.
 *
 * The kernels work in whole vectors. They may read up to PAGE_SLACK_BYTES past their input, and write up to
 * OUTPUT_SLACK items past their output. */
#pragma once

#include "format/parquet/schema.h"

#define PAGE_SLACK_BYTES 64
#define OUTPUT_SLACK 64

/* Value `index` of `width` bits, at most 64, packed from the least significant bit. */
ALWAYS_INLINE uint64_t unpack_one(const uint8_t *packed, uint32_t width, uint64_t index) {
    uint64_t bit = index * width, value = load_u64(packed + bit / 8) >> bit % 8;
    if (width + bit % 8 > 64) value |= (uint64_t)packed[bit / 8 + 8] << (64 - bit % 8);
    return width == 64 ? value : value & ((UINT64_C(1) << width) - 1);
}

/* A cursor over runs. */
typedef struct Hybrid {
    const uint8_t *at, *end; /* the runs after the current one */
    uint32_t width;          /* at most 32 */
    uint32_t left;           /* in the current run */
    const uint8_t *packed;   /* the current run's values, or NULL if they all are `repeated` */
    uint32_t index;          /* of the next packed value */
    uint32_t repeated;
} Hybrid;

static inline Hybrid hybrid_of_runs(const uint8_t *at, const uint8_t *end, uint32_t width) {
    return (Hybrid){.at = at, .end = end, .width = width};
}

/* Values that are only bit-packed, with no run header. */
static inline Hybrid hybrid_of_packed(const uint8_t *packed, uint32_t count, uint32_t width) {
    return (Hybrid){.width = width, .left = count, .packed = packed};
}

/* Each is false if the runs are damaged or end too soon. */
MUST_USE bool hybrid_read_codes(Hybrid *runs, uint32_t count, uint32_t *out);
MUST_USE bool hybrid_read_levels(Hybrid *runs, uint32_t count, Level *out);
MUST_USE bool hybrid_skip(Hybrid *runs, uint32_t count);

#define HYBRID_NARROW_WIDTH 2

/* For values no wider than that: each one XOR `usual`, bit-packed without the runs. `out` comes zeroed, so that a run
 * of the usual value costs nothing; eight more bytes may be written. */
MUST_USE bool hybrid_read_differences(Hybrid *runs, uint32_t count, uint32_t usual, uint8_t *out);

/* Pass the next `count` values if they are one run of `value`; otherwise leave them. */
bool hybrid_skip_if_all(Hybrid *runs, uint32_t value, uint32_t count);

/* Rewrite levels in the deprecated BIT_PACKED encoding, which starts at the most significant bit, as packed here. */
void hybrid_repack_legacy(uint8_t *packed, uint32_t count, uint32_t width);

/* Whether every code is below `limit`. */
bool codes_all_below(const uint32_t *codes, uint32_t count, uint32_t limit);
