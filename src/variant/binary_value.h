/* variant/binary_value.h: reading one value of Parquet's Variant encoding. Faults are as in binary.h.
 *
 * A value does not say where it ends, so its Str may run on, as far as the end of its container. */
#pragma once

#include "types/variant.h"
#include "variant/binary_metadata.h"

typedef enum BasicType { BASIC_PRIMITIVE, BASIC_SHORT_STRING, BASIC_OBJECT, BASIC_ARRAY } BasicType;

typedef enum Primitive {
    PRIMITIVE_NULL,
    PRIMITIVE_TRUE,
    PRIMITIVE_FALSE,
    PRIMITIVE_INT8,
    PRIMITIVE_INT16,
    PRIMITIVE_INT32,
    PRIMITIVE_INT64,
    PRIMITIVE_DOUBLE,
    PRIMITIVE_DECIMAL4,
    PRIMITIVE_DECIMAL8,
    PRIMITIVE_DECIMAL16,
    PRIMITIVE_DATE,
    PRIMITIVE_TIMESTAMPTZ,
    PRIMITIVE_TIMESTAMP,
    PRIMITIVE_FLOAT,
    PRIMITIVE_BINARY,
    PRIMITIVE_STRING,
    PRIMITIVE_TIME,
    PRIMITIVE_TIMESTAMPTZ_NS,
    PRIMITIVE_TIMESTAMP_NS,
    PRIMITIVE_UUID,
} Primitive;

/* Of a value that is not empty. */
ALWAYS_INLINE BasicType binary_basic_type(Str value) { return (BasicType)(value.ptr[0] & 3); }

/* An object or array. Its tables and `items` lie within the value; the numbers in the tables are unchecked. */
typedef struct Container {
    const uint8_t *ids, *offsets;
    uint32_t count, id_bytes, offset_bytes;
    Str items;
} Container;

ALWAYS_INLINE MUST_USE Status container_open(Error *error, Str value, bool is_object, Container *out) {
    const uint8_t *bytes = (const uint8_t *)value.ptr;
    uint32_t header = bytes[0] >> 2, count_bytes = header & (is_object ? 16 : 4) ? 4 : 1;
    if (UNLIKELY(value.len <= count_bytes)) return binary_fail(error, "a value is cut short");
    out->count = binary_number(bytes + 1, count_bytes, 0);
    out->id_bytes = is_object ? (header >> 2 & 3) + 1 : 0;
    out->offset_bytes = (header & 3) + 1;
    uint64_t offsets_at = 1 + count_bytes + (uint64_t)out->count * out->id_bytes;
    uint64_t items_at = offsets_at + ((uint64_t)out->count + 1) * out->offset_bytes;
    if (UNLIKELY(items_at > value.len)) return binary_fail(error, "a value is cut short");
    out->ids = bytes + 1 + count_bytes;
    out->offsets = bytes + offsets_at;
    out->items = (Str){value.ptr + items_at, binary_number(out->offsets, out->offset_bytes, out->count)};
    return LIKELY(out->items.len <= value.len - items_at) ? STATUS_OK : binary_fail(error, "a value is cut short");
}

/* Never empty. */
ALWAYS_INLINE MUST_USE Status container_item(Error *error, const Container *container, uint32_t index, Str *out) {
    uint32_t offset = binary_number(container->offsets, container->offset_bytes, index);
    if (UNLIKELY(offset >= container->items.len)) return binary_fail(error, "an offset points outside its container");
    *out = (Str){container->items.ptr + offset, container->items.len - offset};
    return STATUS_OK;
}

MUST_USE Status binary_fail_field_id(Error *error, const Metadata *metadata, uint32_t id);
MUST_USE Status binary_fail_repeated_key(Error *error, Str key);

/* Adds encoded values to a builder. */
typedef struct Decoder {
    Arena *arena;
    Error *error;
    VariantBuilder builder;
    const Metadata *metadata;
    uint32_t depth; /* the containers that are open */
} Decoder;

MUST_USE Status decoder_add(Decoder *decoder, Str value);

/* As variant_begin_array, variant_begin_object and variant_end, within the limits on depth and size. */
MUST_USE Status decoder_begin(Decoder *decoder, bool is_object);
MUST_USE Status decoder_end(Decoder *decoder);

/* An object's fields in the order of their keys, for a caller that has others to put among them. */
typedef struct FieldCursor {
    Container object;
    const uint32_t *order; /* NULL if they are stored in order */
    uint32_t done;
    size_t unread_bytes;
} FieldCursor;

MUST_USE Status field_cursor_open(Decoder *decoder, Str object, FieldCursor *out);

/* Add the fields whose keys are less than `limit`, or with NULL all that are left. One with that key is a fault. */
MUST_USE Status field_cursor_add_before(Decoder *decoder, FieldCursor *cursor, const Str *limit);
