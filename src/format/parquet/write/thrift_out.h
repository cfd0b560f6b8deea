/* format/parquet/write/thrift_out.h: writing Thrift's compact protocol. Only memory can fail, and the Text remembers.
 */
#pragma once

#include "base/text.h"
#include "format/parquet/thrift.h"

#define VARINT_MAX_BYTES 10

/* A struct that is being written; its fields ascend. One in a list, or at the top, starts as `{.text = text}`. */
typedef struct ThriftOut {
    Text *text;
    uint32_t last_id;
} ThriftOut;

ALWAYS_INLINE uint64_t zigzag_encode(int64_t value) { return (uint64_t)value << 1 ^ (uint64_t)(value >> 63); }

ALWAYS_INLINE uint8_t *varint_write(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* A field's header, for a caller that writes what follows it. */
void thrift_put_field(ThriftOut *out, uint32_t id, ThriftType type);

void thrift_put_boolean(ThriftOut *out, uint32_t id, bool truth);
void thrift_put_i32(ThriftOut *out, uint32_t id, int64_t value);
void thrift_put_i64(ThriftOut *out, uint32_t id, uint64_t value);
void thrift_put_binary(ThriftOut *out, uint32_t id, Str bytes);

/* The caller ends the struct that it returns. */
ThriftOut thrift_put_struct(ThriftOut *out, uint32_t id);
void thrift_put_empty(ThriftOut *out, uint32_t id);
void thrift_end(ThriftOut *out);

/* The caller then adds the items. */
void thrift_put_list(ThriftOut *out, uint32_t id, ThriftType item, uint32_t count);
void thrift_add_integer(Text *text, int64_t value);
void thrift_add_binary(Text *text, Str bytes);
