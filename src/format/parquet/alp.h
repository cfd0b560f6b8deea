/* format/parquet/alp.h: the ALP encoding: floats as bit-packed scaled integers, with exceptions, in vectors. */
#pragma once

#include "base/compiler.h"

/* Functions that return bool are false if the data is damaged or ends too soon. */
typedef struct Alp {
    const uint8_t *offsets; /* of the vectors, which count from here */
    size_t bytes;           /* from there to the page's end */
    uint32_t vector_size, value_count;
    uint32_t next;
} Alp;

MUST_USE bool alp_start(Alp *alp, const uint8_t *at, const uint8_t *end);

/* `value_bytes` is 4 for FLOAT or 8 for DOUBLE. */
MUST_USE bool alp_read(Alp *alp, size_t value_bytes, uint32_t count, void *out);
