/* format/parquet/thrift.h: reading Thrift's compact protocol, in which Parquet's metadata is written.
 *
 *     for (ThriftField field = {0}; thrift_next(in, &field);)
 *         if (field.id == 3) rows = thrift_integer(in, field.type); else thrift_skip(in, field.type);
 *
 * A failure is remembered and ends every loop, so the caller checks `failed` once. A field of an unexpected type is
 * skipped and reads as absent, as in Thrift's own readers: some writers have private fields under standard numbers. */
#pragma once

#include "base/str.h"

typedef enum ThriftType {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_BYTE,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
} ThriftType;

typedef struct Thrift {
    const uint8_t *at, *end;
    bool failed;
} Thrift;

typedef struct ThriftField {
    uint32_t id;
    ThriftType type;
} ThriftField;

/* ULEB128, which Parquet's encodings share with Thrift. False if it passes `end` or 64 bits. */
ALWAYS_INLINE bool varint_read(const uint8_t **at, const uint8_t *end, uint64_t *out) {
    *out = 0;
    for (unsigned shift = 0; shift < 64 && *at < end; shift += 7) {
        uint8_t byte = *(*at)++;
        *out |= (uint64_t)(byte & 0x7F) << shift;
        if (LIKELY(byte < 0x80)) return true;
    }
    return false;
}

ALWAYS_INLINE int64_t zigzag_decode(uint64_t value) { return (int64_t)((value >> 1) ^ -(value & 1)); }

static inline void thrift_fail(Thrift *in) {
    in->at = in->end;
    in->failed = true;
}

static inline uint8_t thrift_byte(Thrift *in) {
    if (LIKELY(in->at < in->end)) return *in->at++;
    thrift_fail(in);
    return 0;
}

static inline uint64_t thrift_varint(Thrift *in) {
    uint64_t value;
    if (LIKELY(varint_read(&in->at, in->end, &value))) return value;
    thrift_fail(in);
    return 0;
}

/* Move to the struct's next field; false at its end. */
static inline bool thrift_next(Thrift *in, ThriftField *field) {
    uint8_t header = thrift_byte(in);
    field->type = (ThriftType)(header & 15);
    if (field->type == THRIFT_STOP) return false;
    field->id = header >> 4 ? field->id + (header >> 4) : (uint32_t)zigzag_decode(thrift_varint(in));
    return true;
}

void thrift_skip(Thrift *in, ThriftType type);

/* -1 if it is not an integer. */
int64_t thrift_integer(Thrift *in, ThriftType type);

/* A view of the input, whose `ptr` is NULL if it is not a string. */
Str thrift_binary(Thrift *in, ThriftType type);

/* A field's; in a list, a boolean is the byte THRIFT_TRUE or another. */
bool thrift_boolean(Thrift *in, ThriftType type);

/* Whether it is a struct, whose fields the caller must then read. */
bool thrift_enter(Thrift *in, ThriftType type);

/* The number of elements, which the caller must then read. Never more than the bytes that are left. */
uint32_t thrift_list(Thrift *in, ThriftType type, ThriftType *element);

/* Which member of a union is set, skipping its contents; 0 for none. */
uint32_t thrift_union_member(Thrift *in, ThriftType type);
