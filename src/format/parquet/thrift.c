#include "format/parquet/thrift.h"

#define MAX_DEPTH 32 /* Parquet's own structs nest less than 10 deep */
#define LONG_LIST 15 /* in a list's header: the count follows */

static const uint8_t *take(Thrift *in, uint64_t bytes) {
    if (bytes > (uint64_t)(in->end - in->at)) {
        thrift_fail(in);
        return NULL;
    }
    in->at += bytes;
    return in->at - bytes;
}

static uint32_t checked_count(Thrift *in, uint64_t count) {
    if (count <= (uint64_t)(in->end - in->at) && count <= INT32_MAX) return (uint32_t)count;
    thrift_fail(in);
    return 0;
}

static uint32_t list_header(Thrift *in, ThriftType *element) {
    uint8_t header = thrift_byte(in);
    *element = (ThriftType)(header & 15);
    return checked_count(in, header >> 4 == LONG_LIST ? thrift_varint(in) : header >> 4);
}

/* A boolean field lives in its header, but a boolean element takes a byte. */
static ThriftType as_element(ThriftType type) {
    return type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_BYTE : type;
}

static void skip_container(Thrift *in, ThriftType type, int depth);

ALWAYS_INLINE void skip_value(Thrift *in, ThriftType type, int depth) {
    if (type >= THRIFT_I16 && type <= THRIFT_I64)
        thrift_varint(in);
    else if (type == THRIFT_BINARY)
        take(in, thrift_varint(in));
    else if (type >= THRIFT_LIST && type <= THRIFT_STRUCT && depth < MAX_DEPTH)
        skip_container(in, type, depth + 1);
    else if (type == THRIFT_BYTE || type == THRIFT_DOUBLE || type == THRIFT_UUID)
        take(in, type == THRIFT_BYTE ? 1 : type == THRIFT_DOUBLE ? 8 : 16);
    else if (type != THRIFT_TRUE && type != THRIFT_FALSE)
        thrift_fail(in);
}

static void skip_container(Thrift *in, ThriftType type, int depth) {
    if (type == THRIFT_STRUCT) {
        for (ThriftField field = {0}; thrift_next(in, &field);) skip_value(in, field.type, depth);
    } else if (type == THRIFT_MAP) {
        uint32_t count = checked_count(in, thrift_varint(in));
        uint8_t types = count ? thrift_byte(in) : 0;
        for (uint32_t i = 0; i < 2 * count && !in->failed; i++)
            skip_value(in, as_element((ThriftType)(i % 2 ? types & 15 : types >> 4)), depth);
    } else {
        ThriftType element;
        for (uint32_t left = list_header(in, &element); left && !in->failed; left--)
            skip_value(in, as_element(element), depth);
    }
}

void thrift_skip(Thrift *in, ThriftType type) { skip_value(in, type, 0); }

int64_t thrift_integer(Thrift *in, ThriftType type) {
    if (type >= THRIFT_I16 && type <= THRIFT_I64) return zigzag_decode(thrift_varint(in));
    if (type == THRIFT_BYTE) return (int8_t)thrift_byte(in);
    thrift_skip(in, type);
    return -1;
}

Str thrift_binary(Thrift *in, ThriftType type) {
    if (type != THRIFT_BINARY) {
        thrift_skip(in, type);
        return (Str){0};
    }
    uint64_t len = thrift_varint(in);
    const uint8_t *bytes = take(in, len);
    return (Str){(const char *)bytes, bytes ? len : 0};
}

bool thrift_boolean(Thrift *in, ThriftType type) {
    thrift_skip(in, type);
    return type == THRIFT_TRUE;
}

bool thrift_enter(Thrift *in, ThriftType type) {
    if (type != THRIFT_STRUCT) thrift_skip(in, type);
    return type == THRIFT_STRUCT;
}

uint32_t thrift_list(Thrift *in, ThriftType type, ThriftType *element) {
    *element = THRIFT_STOP;
    if (type == THRIFT_LIST) return list_header(in, element);
    thrift_skip(in, type);
    return 0;
}

uint32_t thrift_union_member(Thrift *in, ThriftType type) {
    uint32_t member = 0;
    if (!thrift_enter(in, type)) return 0;
    for (ThriftField field = {0}; thrift_next(in, &field); thrift_skip(in, field.type)) member = field.id;
    return member;
}
