/* format/parquet/delta.h: DELTA_BINARY_PACKED integers, alone or as the lengths of byte arrays. */
#pragma once

#include "base/compiler.h"

/* Functions that return bool are false if the data is damaged or ends too soon. */
typedef struct Delta {
    const uint8_t *at, *end; /* after the current miniblock */
    uint32_t miniblock_size, miniblocks_per_block;
    uint64_t left;     /* values not yet returned */
    uint64_t last;     /* the latest value; arithmetic wraps */
    bool first_is_due; /* `last` came from the header, and has yet to be returned */
    uint64_t min_delta;
    const uint8_t *widths; /* of the block's remaining miniblocks */
    uint32_t widths_left;
    const uint8_t *packed; /* the current miniblock */
    uint32_t width, index;
} Delta;

MUST_USE bool delta_start(Delta *delta, const uint8_t *at, const uint8_t *end);

/* `value_bytes` is 4 or 8. */
MUST_USE bool delta_read(Delta *delta, size_t value_bytes, uint32_t count, void *out);

/* Where the data that follows the integers starts. `delta` is newly started. */
MUST_USE bool delta_find_end(Delta delta, const uint8_t **out);
