#include "format/parquet/write/thrift_out.h"

#define NIBBLE_MAX 15

static void add_varint(Text *text, uint64_t value) {
    uint8_t *room = (uint8_t *)text_room(text, VARINT_MAX_BYTES);
    if (room) text->len += (size_t)(varint_write(room, value) - room);
}

void thrift_add_integer(Text *text, int64_t value) { add_varint(text, zigzag_encode(value)); }

void thrift_add_binary(Text *text, Str bytes) {
    add_varint(text, bytes.len);
    text_add(text, bytes);
}

void thrift_put_field(ThriftOut *out, uint32_t id, ThriftType type) {
    uint32_t step = id - out->last_id;
    text_add_char(out->text, (char)(step <= NIBBLE_MAX ? step << 4 | type : type));
    if (step > NIBBLE_MAX) thrift_add_integer(out->text, id);
    out->last_id = id;
}

void thrift_put_boolean(ThriftOut *out, uint32_t id, bool truth) {
    thrift_put_field(out, id, truth ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_put_i32(ThriftOut *out, uint32_t id, int64_t value) {
    thrift_put_field(out, id, THRIFT_I32);
    thrift_add_integer(out->text, value);
}

void thrift_put_i64(ThriftOut *out, uint32_t id, uint64_t value) {
    thrift_put_field(out, id, THRIFT_I64);
    thrift_add_integer(out->text, (int64_t)value);
}

void thrift_put_binary(ThriftOut *out, uint32_t id, Str bytes) {
    thrift_put_field(out, id, THRIFT_BINARY);
    thrift_add_binary(out->text, bytes);
}

ThriftOut thrift_put_struct(ThriftOut *out, uint32_t id) {
    thrift_put_field(out, id, THRIFT_STRUCT);
    return (ThriftOut){.text = out->text};
}

void thrift_put_empty(ThriftOut *out, uint32_t id) {
    ThriftOut empty = thrift_put_struct(out, id);
    thrift_end(&empty);
}

void thrift_end(ThriftOut *out) { text_add_char(out->text, THRIFT_STOP); }

void thrift_put_list(ThriftOut *out, uint32_t id, ThriftType item, uint32_t count) {
    thrift_put_field(out, id, THRIFT_LIST);
    text_add_char(out->text, (char)(MIN(count, NIBBLE_MAX) << 4 | item));
    if (count >= NIBBLE_MAX) add_varint(out->text, count);
}
