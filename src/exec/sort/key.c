/* exec/sort/key.c: each value is a marker byte, which places NULLs, and then:
 *   - a number, big-endian, with its sign bit flipped (and every bit, for a negative float);
 *   - text, each byte plus one (UTF-8 has no 0xFF), and a 0;
 *   - a BLOB, with a 1 before each 0 or 1, and a 0;
 *   - a Variant's key, which is the start of no other;
 *   - a list's elements and a 0, which is below any marker; or a struct's fields.
 * A descending key has all its bytes inverted, after the first marker. */
#include "exec/sort/key.h"

#include <math.h>

#include "types/variant.h"

enum { END = 0, NULL_FIRST = 0, PRESENT = 1, NULL_LAST = 2 };

static size_t measure_child(const Vector *vector, uint32_t row);

static size_t measure_body(Physical physical, const Vector *storage, uint32_t slot) {
    size_t bytes = physical == PHYSICAL_STRUCT ? 0 : 1;
    if (physical == PHYSICAL_STRING) {
        Str text = ((const Str *)storage->data)[slot];
        if (storage->type->id == TYPE_VARIANT) return variant_key(text).len;
        for (size_t i = 0; storage->type->id == TYPE_BLOB && i < text.len; i++) bytes += (uint8_t)text.ptr[i] <= 1;
        return bytes + text.len;
    }
    if (physical == PHYSICAL_LIST) {
        ListEntry entry = ((const ListEntry *)storage->data)[slot];
        for (uint32_t i = 0; i < entry.length; i++) bytes += measure_child(storage->children, entry.offset + i);
        return bytes;
    }
    if (physical != PHYSICAL_STRUCT) return physical_bytes(physical);
    for (uint32_t i = 0; i < storage->type->field_count; i++) bytes += measure_child(&storage->children[i], slot);
    return bytes;
}

static size_t measure_child(const Vector *vector, uint32_t row) {
    if (vector_is_null(vector, row)) return 1;
    return 1 + measure_body(vector->type->physical, vector_storage(vector), vector_slot(vector, row));
}

void sort_key_measure(const Vector *vector, size_t *sizes) {
    Physical physical = vector->type->physical;
    size_t count = vector->count, width = 1 + physical_bytes(physical);
    if (physical != PHYSICAL_STRING && !type_is_nested(vector->type) && !vector_may_have_nulls(vector))
        for (size_t i = 0; i < count; i++) sizes[i] += width;
    else
        for (uint32_t i = 0; i < count; i++) sizes[i] += measure_child(vector, i);
}

/* The low `bytes` bytes of `bits`, highest first. */
ALWAYS_INLINE uint8_t *write_bits(uint8_t *at, UInt128 bits, size_t bytes) {
    if (bytes == 16) {
        store_u64(at, __builtin_bswap64((uint64_t)(bits >> 64)));
        store_u64(at + 8, __builtin_bswap64((uint64_t)bits));
    } else {
        memcpy(at, &(uint64_t){__builtin_bswap64((uint64_t)bits << (64 - 8 * bytes))}, bytes);
    }
    return at + bytes;
}

ALWAYS_INLINE UInt128 ordered_bits(Physical physical, const void *data, uint32_t slot) {
    UInt128 sign = (UInt128)1 << (8 * physical_bytes(physical) - 1);
    if (physical == PHYSICAL_INTERVAL) return (UInt128)interval_micros(((const Interval *)data)[slot]) ^ sign;
    if (physical_is_integer(physical))
        return (UInt128)integer_load(physical, data, slot) ^ (physical <= PHYSICAL_I128 ? sign : 0);
    double real = real_canonical(real_load(physical, data, slot));
    uint64_t bits = physical == PHYSICAL_F32 ? load_u32(&(float){(float)real}) : load_u64(&real);
    return signbit(real) ? ~bits : bits | sign;
}

static uint8_t *write_string(Str text, TypeId id, uint8_t flip, uint8_t *restrict at) {
    const uint8_t *bytes = (const uint8_t *)text.ptr;
    if (id == TYPE_VARIANT) {
        size_t len = variant_key(text).len;
        for (size_t i = 0; i < len; i++) at[i] = bytes[i] ^ flip;
        return at + len;
    }
    if (id == TYPE_BLOB) {
        for (size_t i = 0; i < text.len; i++) {
            if (bytes[i] <= 1) *at++ = 1 ^ flip;
            *at++ = bytes[i] ^ flip;
        }
    } else {
        for (size_t i = 0; i < text.len; i++) at[i] = (uint8_t)(bytes[i] + 1) ^ flip;
        at += text.len;
    }
    *at = END ^ flip;
    return at + 1;
}

static uint8_t *write_child(const Vector *vector, uint32_t row, uint8_t flip, uint8_t *at);

ALWAYS_INLINE uint8_t *write_body(Physical physical, const Vector *storage, uint32_t slot, uint8_t flip, uint8_t *at) {
    if (physical == PHYSICAL_STRING)
        return write_string(((const Str *)storage->data)[slot], storage->type->id, flip, at);
    if (physical == PHYSICAL_LIST) {
        ListEntry entry = ((const ListEntry *)storage->data)[slot];
        for (uint32_t i = 0; i < entry.length; i++) at = write_child(storage->children, entry.offset + i, flip, at);
        *at = END ^ flip;
        return at + 1;
    }
    if (physical == PHYSICAL_STRUCT) {
        for (uint32_t i = 0; i < storage->type->field_count; i++)
            at = write_child(&storage->children[i], slot, flip, at);
        return at;
    }
    UInt128 bits = ordered_bits(physical, storage->data, slot);
    return write_bits(at, flip ? ~bits : bits, physical_bytes(physical));
}

static uint8_t *write_child(const Vector *vector, uint32_t row, uint8_t flip, uint8_t *at) {
    bool is_null = vector_is_null(vector, row);
    *at++ = (is_null ? NULL_LAST : PRESENT) ^ flip;
    return is_null ? at
                   : write_body(vector->type->physical, vector_storage(vector), vector_slot(vector, row), flip, at);
}

ALWAYS_INLINE void encode_loop(Physical physical, Vector vector, SortKey order, uint8_t **cursors) {
    Vector storage = *vector_storage(&vector);
    uint8_t flip = order.descending ? 0xFF : 0, null_marker = order.nulls_first ? NULL_FIRST : NULL_LAST;
    for (uint32_t i = 0; i < vector.count; i++) {
        uint32_t slot = vector_slot(&vector, i);
        bool is_null = storage.valid && !storage.valid[slot];
        uint8_t *at = cursors[i];
        *at++ = is_null ? null_marker : PRESENT;
        cursors[i] = is_null ? at : write_body(physical, &storage, slot, flip, at);
    }
}

void sort_key_encode(const Vector *vector, const SortKey *order, uint8_t **cursors) {
    switch (vector->type->physical) {
        PHYSICAL_CASE(PHYSICAL_I32, encode_loop, *vector, *order, cursors);
        PHYSICAL_CASE(PHYSICAL_I64, encode_loop, *vector, *order, cursors);
        PHYSICAL_CASE(PHYSICAL_I128, encode_loop, *vector, *order, cursors);
        PHYSICAL_CASE(PHYSICAL_F64, encode_loop, *vector, *order, cursors);
    default: encode_loop(vector->type->physical, *vector, *order, cursors);
    }
}

bool sort_key_can_decode(const Type *type) { return type->physical <= PHYSICAL_F64 || type->id == TYPE_VARCHAR; }

ALWAYS_INLINE UInt128 read_bits(const uint8_t *at, size_t bytes) {
    if (bytes == 16) return (UInt128)__builtin_bswap64(load_u64(at)) << 64 | __builtin_bswap64(load_u64(at + 8));
    uint64_t bits = 0;
    memcpy(&bits, at, bytes);
    return __builtin_bswap64(bits) >> (64 - 8 * bytes);
}

ALWAYS_INLINE void decode_numbers(Physical physical, bool descending, const uint8_t **cursors, Vector out) {
    size_t bytes = physical_bytes(physical);
    UInt128 sign = (UInt128)1 << (8 * bytes - 1);
    for (size_t i = 0; i < out.count; i++) {
        UInt128 bits = 0;
        if (out.valid[i]) {
            bits = descending ? ~read_bits(cursors[i], bytes) : read_bits(cursors[i], bytes);
            if (physical <= PHYSICAL_I128) bits ^= sign;
            if (!physical_is_integer(physical)) bits = bits & sign ? bits ^ sign : ~bits;
            cursors[i] += bytes;
        }
        integer_store(physical, out.data, i, (Int128)bits);
    }
}

static Status decode_texts(Arena *arena, uint8_t flip, const uint8_t **cursors, Vector *out) {
    Str *texts = out->data;
    size_t total_bytes = 0;
    for (size_t i = 0; i < out->count; i++) {
        size_t len = 0;
        while (out->valid[i] && cursors[i][len] != (END ^ flip)) len++;
        total_bytes += texts[i].len = len;
    }
    char *at;
    TRY(ARENA_ARRAY(arena, total_bytes, &at));
    for (size_t i = 0; i < out->count; at += texts[i++].len) {
        const uint8_t *restrict from = cursors[i];
        for (size_t j = 0, len = texts[i].len; j < len; j++) at[j] = (char)((from[j] ^ flip) - 1);
        texts[i].ptr = at;
        cursors[i] += texts[i].len + out->valid[i];
    }
    return STATUS_OK;
}

Status sort_key_decode(Arena *arena, const SortKey *order, const uint8_t **cursors, uint32_t count, Vector *out) {
    TRY(vector_new(arena, order->expr->type, count, out));
    TRY(ARENA_ARRAY(arena, count, &out->valid));
    for (size_t i = 0; i < count; i++) out->valid[i] = *cursors[i]++ == PRESENT;
    switch (out->type->physical) {
        INTEGER_CASES(decode_numbers, order->descending, cursors, *out);
        FLOAT_CASES(decode_numbers, order->descending, cursors, *out);
    default: TRY(decode_texts(arena, order->descending ? 0xFF : 0, cursors, out));
    }
    if (!memchr(out->valid, 0, count)) out->valid = NULL;
    return STATUS_OK;
}
