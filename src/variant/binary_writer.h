/* variant/binary_writer.h: from Tally's Variants to Parquet's encoding, each number in its narrowest form.
 *
 * It is an error if a value has no form there: an integer of 39 digits, or a time of day with nanoseconds. */
#pragma once

#include "variant/key_set.h"

typedef struct BinaryItem {
    uint32_t key_id;
    size_t offset;
} BinaryItem;

typedef struct BinaryWriter {
    Arena *arena; /* of the results */
    Error *error;
    Text bytes;
    LIST_OF(BinaryItem) items; /* of the containers that are open */
} BinaryWriter;

static inline BinaryWriter binary_writer(Arena *arena, Error *error) {
    return (BinaryWriter){.arena = arena, .error = error, .bytes.arena = arena};
}

/* Of a value as variant_ref_scalar gives it. */
MUST_USE Status binary_write_scalar(BinaryWriter *writer, const Value *scalar, Str *out);

/* `keys` is finished and has all that are needed. An object leaves out its own fields that have the `omitted` keys,
 * which ascend and are Variants. */
MUST_USE Status binary_write_container(BinaryWriter *writer, const KeySet *keys, VariantRef ref, const Str *omitted,
                                       uint32_t omitted_count, Str *out);
