/* format/parquet/bloom.h: a column chunk's split-block Bloom filter. */
#pragma once

#include "format/parquet/context.h"

typedef struct BloomFilter {
    ByteRange bitset;    /* empty if the filter is of a kind that Tally does not know */
    const uint8_t *bits; /* all of it, once it has been asked often enough to be worth reading */
    uint32_t probe_count;
} BloomFilter;

/* The chunk has a filter. May answer STATUS_BLOCKED. */
MUST_USE Status bloom_open(ReadContext *context, const ColumnChunk *chunk, BloomFilter *out);

/* Set `*absent` if no value has these PLAIN bytes. May answer STATUS_BLOCKED. */
MUST_USE Status bloom_lacks(ReadContext *context, BloomFilter *filter, Str plain, bool *absent);
