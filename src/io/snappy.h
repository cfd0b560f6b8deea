/* io/snappy.h: decompressing Snappy blocks. */
#pragma once

#include "base/compiler.h"

/* False unless the block is sound and expands to exactly `out_bytes`. Touches nothing outside either buffer. */
MUST_USE bool snappy_expand(const uint8_t *in, size_t in_bytes, uint8_t *out, size_t out_bytes);
