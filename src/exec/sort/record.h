/* exec/sort/record.h: a row as the sort holds it: its size, its key's size, the key and a payload, with no pointers.
 *
 * A column that is also one of the leading keys is read back from the key rather than stored twice. */
#pragma once

#include "plan/plan.h"

#define RECORD_HEADER_BYTES 8

/* This many bytes after the last record of any buffer can be read. */
#define RECORD_PADDING_BYTES 16

static inline size_t record_bytes(const uint8_t *record) { return load_u32(record); }

static inline Str record_key(const uint8_t *record) {
    return (Str){(const char *)record + RECORD_HEADER_BYTES, load_u32(record + 4)};
}

/* A record's fields are the leading keys that can be decoded, and then those of its payload. A top-N has to read all
 * its keys back, so its payload starts with the remaining ones. */
typedef struct RecordLayout {
    const Plan *node;
    uint32_t decoded_count;
    LIST_OF(uint32_t) sources; /* of each field, among the keys followed by the node's columns */
    uint32_t *column_fields;   /* the field that holds each of the node's columns */
} RecordLayout;

MUST_USE Status record_layout_init(Arena *arena, const Plan *node, RecordLayout *out);

/* `rows` has the keys followed by the node's columns. The records go in `arena`, and their addresses in `*out`. */
MUST_USE Status records_encode(const RecordLayout *layout, Arena *arena, Arena *scratch, Error *error,
                               const Batch *rows, uint8_t ***out);

/* A vector for each field. They borrow from the records. */
MUST_USE Status records_decode(const RecordLayout *layout, Arena *arena, const uint8_t *const *records, uint32_t count,
                               Vector **fields);
