/* format/parquet/write/packing.h: the encodings of integers: the run-length and bit-packing hybrid, and deltas.
 *
 * Each appends to a Text, which remembers a failure. */
#pragma once

#include "base/text.h"
#include "format/parquet/schema.h"

/* Values of `width` bits, from 1 to 32. With no `levels`, all are `usual`. */
void pack_levels(const Level *levels, Level usual, size_t count, uint32_t width, Text *out);
void pack_codes(const uint32_t *codes, size_t count, uint32_t width, Text *out);

/* PLAIN, from values that are 0 or 1. */
void pack_booleans(const uint32_t *values, size_t count, Text *out);

/* DELTA_BINARY_PACKED, from integers of 4 or 8 bytes. */
void pack_deltas(const void *values, size_t value_bytes, size_t count, Text *out);
