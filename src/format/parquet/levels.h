/* format/parquet/levels.h: from repetition and definition levels to validity and list entries.
 * The values given to the spreading functions are followed by OUTPUT_SLACK readable items. */
#pragma once

#include "format/parquet/planes.h"

/* The levels of some whole rows of one leaf. */
typedef struct Levels {
    Planes repetition; /* no words outside lists */
    Planes definition; /* no words when every position holds a value */
    uint32_t count;
} Levels;

/* One node's values. */
typedef struct Shape {
    uint8_t *valid;     /* NULL if none is NULL */
    ListEntry *entries; /* of a list */
    uint32_t element_count;
} Shape;

/* STATUS_CORRUPT, with no message, unless the node has exactly `count` values. */
MUST_USE Status levels_shape(Arena *arena, const Levels *levels, NodeLevels node, bool is_list, uint32_t count,
                             Shape *out);

/* Move packed values to the positions that are valid. The rest get `null_code`, or a copy of the next value, for
 * which `values` has one more at its end. */
void spread_codes(const uint32_t *codes, const uint8_t *valid, uint32_t count, uint32_t null_code, uint32_t *out);
void spread_values(const void *values, size_t value_bytes, const uint8_t *valid, uint32_t count, void *out);
