/* io/snappy.h: Snappy blocks. */
#pragma once

#include "base/compiler.h"

/* The low bits of an element's tag; the number is the bytes of the offset. */
typedef enum SnappyElement { SNAPPY_LITERAL, SNAPPY_COPY_1, SNAPPY_COPY_2, SNAPPY_COPY_4 } SnappyElement;

#define SNAPPY_SHORT_LITERAL_MAX 60 /* a longer literal's length follows its tag */
#define SNAPPY_ELEMENT_MAX_BYTES 64 /* of a copy or a short literal */

/* False unless the block is sound and expands to exactly `out_bytes`. Touches nothing outside either buffer. */
MUST_USE bool snappy_expand(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes);

/* The room that snappy_compress needs. */
static inline size_t snappy_bound(size_t in_bytes) { return in_bytes + in_bytes / 6 + 32; }

/* Returns the bytes made. */
size_t snappy_compress(const uint8_t *in, size_t in_bytes, uint8_t *out);
