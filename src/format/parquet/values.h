/* format/parquet/values.h: a page's values, in any encoding, as stored values.
 *
 * A stored value is a byte for BOOLEAN, the number itself for INT32, INT64, FLOAT and DOUBLE, and a Str for the rest,
 * which views the page or the batch's scratch arena. Dictionary-coded pages yield 32-bit codes instead. */
#pragma once

#include "format/parquet/alp.h"
#include "format/parquet/context.h"
#include "format/parquet/delta.h"
#include "format/parquet/hybrid.h"

/* The most values that one call handles. */
#define VALUES_MAX_STEP 2048u

static inline bool stored_as_view(Stored stored) { return stored == STORED_INT96 || stored >= STORED_BYTES; }

static inline size_t stored_value_bytes(const LeafFormat *format) {
    return stored_as_view(format->stored) ? sizeof(Str) : MAX(format->fixed_bytes, 1);
}

/* For a new page, set the fields down to `end`, and zero the rest. */
typedef struct ValueDecoder {
    ReadContext *context;
    const SchemaNode *leaf;
    Block *previous; /* DELTA_BYTE_ARRAY keeps the last value here between calls */
    int64_t encoding;
    const uint8_t *at, *end;
    bool started; /* Not before a value is wanted: a page of NULLs may lack even the encoding's header. */
    union {
        Hybrid runs;
        Alp alp;
        struct {
            Delta numbers, prefixes;
            size_t previous_bytes;
        };
        struct {
            size_t split_count, split_next;
        };
    };
} ValueDecoder;

/* `out` has OUTPUT_SLACK more items. Strings of a VARCHAR leaf are checked to be UTF-8. */
MUST_USE Status values_read(ValueDecoder *decoder, uint32_t count, void *out);

MUST_USE Status values_skip(ValueDecoder *decoder, uint32_t count);
