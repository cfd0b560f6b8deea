/* vector/row_codec.c: every value starts with a varint that is 0 for NULL, when nothing follows. Otherwise it is
 * 1 + the length of a string or list, or just 1; then come the bytes, the elements or the fields. */
#include "vector/row_codec.h"

#include "base/pacer.h"
#include "vector/selection.h"

ALWAYS_INLINE size_t varint_bytes(uint64_t number) { return number < 0x80 ? 1 : (bit_width(number) + 6) / 7; }

ALWAYS_INLINE uint8_t *varint_write(uint8_t *at, uint64_t number) {
    for (; number >= 0x80; number >>= 7) *at++ = (uint8_t)(number | 0x80);
    *at = (uint8_t)number;
    return at + 1;
}

ALWAYS_INLINE uint64_t varint_read(const uint8_t **cursor) {
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *(*cursor)++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (LIKELY(byte < 0x80)) return number;
    }
}

/* The layouts that are copied as they are, one for each width, and strings. */
#define COMMON_CASES(loop, ...)                                                                                        \
    case PHYSICAL_U8: PHYSICAL_CASE(PHYSICAL_I8, loop, __VA_ARGS__);                                                   \
    case PHYSICAL_U16: PHYSICAL_CASE(PHYSICAL_I16, loop, __VA_ARGS__);                                                 \
    case PHYSICAL_U32: PHYSICAL_CASE(PHYSICAL_I32, loop, __VA_ARGS__);                                                 \
    case PHYSICAL_U64:                                                                                                 \
        PHYSICAL_CASE(PHYSICAL_I64, loop, __VA_ARGS__);                                                                \
        PHYSICAL_CASE(PHYSICAL_I128, loop, __VA_ARGS__);                                                               \
        PHYSICAL_CASE(PHYSICAL_INTERVAL, loop, __VA_ARGS__);                                                           \
        PHYSICAL_CASE(PHYSICAL_STRING, loop, __VA_ARGS__);                                                             \
        FLOAT_CASES(loop, __VA_ARGS__)

ALWAYS_INLINE size_t measure_scalar(Physical physical, const Vector *storage, size_t slot) {
    if (storage->valid && !storage->valid[slot]) return 1;
    if (physical != PHYSICAL_STRING) return 1 + physical_bytes(physical);
    size_t len = ((const Str *)storage->data)[slot].len;
    return varint_bytes(len + 1) + len;
}

ALWAYS_INLINE void measure_elements(Physical physical, const Vector *elements, ListEntry entry, size_t *bytes) {
    for (uint32_t i = 0; i < entry.length; i++)
        *bytes += measure_scalar(physical, vector_storage(elements), vector_slot(elements, entry.offset + i));
}

size_t row_measure_one(const Vector *vector, uint32_t row) {
    const Type *type = vector->type;
    uint32_t slot = vector_slot(vector, row);
    if (!type_is_nested(type)) return measure_scalar(type->physical, vector_storage(vector), slot);
    size_t bytes = 1;
    if (vector_is_null(vector, row)) return bytes;
    if (type->physical == PHYSICAL_STRUCT) {
        for (uint32_t i = 0; i < type->field_count; i++) bytes += row_measure_one(&vector->children[i], slot);
        return bytes;
    }
    ListEntry entry = ((const ListEntry *)vector->data)[slot];
    bytes = varint_bytes(entry.length + UINT64_C(1));
    switch (vector->children->type->physical) {
        COMMON_CASES(measure_elements, vector->children, entry, &bytes);
    default:
        for (uint32_t i = 0; i < entry.length; i++) bytes += row_measure_one(vector->children, entry.offset + i);
    }
    return bytes;
}

ALWAYS_INLINE void measure_loop(Physical physical, Vector vector, size_t *sizes) {
    Vector storage = *vector_storage(&vector);
    for (uint32_t i = 0; i < vector.count; i++) sizes[i] += measure_scalar(physical, &storage, vector_slot(&vector, i));
}

void row_measure(const Vector *vector, size_t *sizes) {
    switch (vector->type->physical) {
        COMMON_CASES(measure_loop, *vector, sizes);
    default:
        for (uint32_t i = 0; i < vector->count; i++) sizes[i] += row_measure_one(vector, i);
    }
}

/* Whole months and then whole days, as far as the fields can hold them. */
static Interval interval_canonical(Interval interval) {
    Int128 micros = interval_micros(interval);
    Int128 months = MAX(MIN(micros / MICROS_PER_DAY / 30, INT32_MAX), INT32_MIN);
    micros -= months * 30 * MICROS_PER_DAY;
    Int128 days = MAX(MIN(micros / MICROS_PER_DAY, INT32_MAX), INT32_MIN);
    return (Interval){(int32_t)months, (int32_t)days, (int64_t)(micros - days * MICROS_PER_DAY)};
}

ALWAYS_INLINE uint8_t *encode_scalar(Physical physical, const Vector *storage, size_t slot, RowForm form, uint8_t *at) {
    if (storage->valid && !storage->valid[slot]) return varint_write(at, 0);
    if (physical == PHYSICAL_STRING) {
        Str text = ((const Str *)storage->data)[slot];
        at = varint_write(at, text.len + 1);
        bytes_copy(at, text.ptr, text.len);
        return at + text.len;
    }
    size_t bytes = physical_bytes(physical);
    at = varint_write(at, 1);
    if (form == ROW_CANONICAL && physical == PHYSICAL_F32) {
        memcpy(at, &(float){(float)real_canonical(real_load(physical, storage->data, slot))}, sizeof(float));
    } else if (form == ROW_CANONICAL && physical == PHYSICAL_F64) {
        memcpy(at, &(double){real_canonical(real_load(physical, storage->data, slot))}, sizeof(double));
    } else if (form == ROW_CANONICAL && physical == PHYSICAL_INTERVAL) {
        Interval canonical = interval_canonical(((const Interval *)storage->data)[slot]);
        memcpy(at, &canonical, sizeof canonical);
    } else {
        memcpy(at, (const uint8_t *)storage->data + slot * bytes, bytes);
    }
    return at + bytes;
}

ALWAYS_INLINE void encode_elements(Physical physical, const Vector *elements, ListEntry entry, RowForm form,
                                   uint8_t **at) {
    for (uint32_t i = 0; i < entry.length; i++)
        *at = encode_scalar(physical, vector_storage(elements), vector_slot(elements, entry.offset + i), form, *at);
}

uint8_t *row_encode_one(const Vector *vector, uint32_t row, RowForm form, uint8_t *at) {
    const Type *type = vector->type;
    uint32_t slot = vector_slot(vector, row);
    if (!type_is_nested(type)) return encode_scalar(type->physical, vector_storage(vector), slot, form, at);
    if (vector_is_null(vector, row)) return varint_write(at, 0);
    if (type->physical == PHYSICAL_STRUCT) {
        at = varint_write(at, 1);
        for (uint32_t i = 0; i < type->field_count; i++) at = row_encode_one(&vector->children[i], slot, form, at);
        return at;
    }
    ListEntry entry = ((const ListEntry *)vector->data)[slot];
    at = varint_write(at, entry.length + UINT64_C(1));
    switch (vector->children->type->physical) {
        COMMON_CASES(encode_elements, vector->children, entry, form, &at);
    default:
        for (uint32_t i = 0; i < entry.length; i++) at = row_encode_one(vector->children, entry.offset + i, form, at);
    }
    return at;
}

ALWAYS_INLINE void encode_loop(Physical physical, Vector vector, RowForm form, uint8_t **cursors) {
    Vector storage = *vector_storage(&vector);
    for (uint32_t i = 0; i < vector.count; i++)
        cursors[i] = encode_scalar(physical, &storage, vector_slot(&vector, i), form, cursors[i]);
}

void row_encode(const Vector *vector, RowForm form, uint8_t **cursors) {
    switch (vector->type->physical) {
        COMMON_CASES(encode_loop, *vector, form, cursors);
    default:
        for (uint32_t i = 0; i < vector->count; i++) cursors[i] = row_encode_one(vector, i, form, cursors[i]);
    }
}

/* Returns whether there is a value. */
ALWAYS_INLINE bool decode_scalar(Physical physical, const uint8_t **cursor, void *data, size_t slot) {
    const uint8_t *at = *cursor;
    size_t header = varint_read(&at), bytes = physical_bytes(physical);
    if (!header) {
        memset((uint8_t *)data + slot * bytes, 0, bytes);
    } else if (physical == PHYSICAL_STRING) {
        ((Str *)data)[slot] = (Str){(const char *)at, header - 1};
        at += header - 1;
    } else {
        memcpy((uint8_t *)data + slot * bytes, at, bytes);
        at += bytes;
    }
    *cursor = at;
    return header != 0;
}

Status row_decode_one(Arena *arena, const Type *type, const uint8_t **cursor, Value *out) {
    *out = value_null(type);
    if (!type_is_nested(type)) {
        Int128 slot;
        if (decode_scalar(type->physical, cursor, &slot, 0)) *out = value_load(type, &slot, 0);
        return STATUS_OK;
    }
    uint64_t header = varint_read(cursor);
    if (!header) return STATUS_OK;
    bool is_list = type->physical == PHYSICAL_LIST;
    uint32_t count = is_list ? (uint32_t)(header - 1) : type->field_count;
    Value *items;
    TRY(ARENA_ARRAY(arena, count, &items));
    for (uint32_t i = 0; i < count; i++)
        TRY(row_decode_one(arena, type->fields[is_list ? 0 : i].type, cursor, &items[i]));
    *out = (Value){.type = type, .items = items, .item_count = count};
    return STATUS_OK;
}

ALWAYS_INLINE void decode_loop(Physical physical, const uint8_t **cursors, Vector vector, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) vector.valid[i] = decode_scalar(physical, &cursors[i], vector.data, i);
}

static Status decode_scalars(const Arena *arena, const uint8_t **cursors, const Vector *out) {
    for (size_t first = 0; first < out->count; first += PACE_ITEMS) {
        if (first) TRY(budget_check_time(arena->budget));
        switch (out->type->physical) {
            COMMON_CASES(decode_loop, cursors, *out, first, MIN(first + PACE_ITEMS, out->count));
        default: UNREACHABLE();
        }
    }
    return STATUS_OK;
}

static const uint8_t *skip_value(const Type *type, const uint8_t *at);

ALWAYS_INLINE const uint8_t *skip_inline(const Type *type, const uint8_t *at) {
    uint64_t header = varint_read(&at);
    if (!header) return at;
    if (type->physical == PHYSICAL_STRING) return at + header - 1;
    if (!type_is_nested(type)) return at + physical_bytes(type->physical);
    bool is_list = type->physical == PHYSICAL_LIST;
    for (uint64_t i = 0; i < (is_list ? header - 1 : type->field_count); i++)
        at = skip_value(type->fields[is_list ? 0 : i].type, at);
    return at;
}

static const uint8_t *skip_value(const Type *type, const uint8_t *at) { return skip_inline(type, at); }

/* Every element gets a cursor of its own, and the elements are then one more column. */
static Status decode_lists(Arena *arena, const uint8_t **cursors, Vector *out) {
    const Type *element = type_element(out->type);
    ListEntry *entries = out->data;
    uint64_t total = 0;
    for (size_t i = 0; i < out->count; i++) {
        TRY(pace_item(arena->budget, i));
        uint64_t header = varint_read(&cursors[i]);
        out->valid[i] = header != 0;
        entries[i] = (ListEntry){(uint32_t)total, (uint32_t)(header - out->valid[i])};
        total += entries[i].length;
    }
    if (total > UINT32_MAX) return STATUS_MEMORY;
    const uint8_t **elements;
    TRY(ARENA_ARRAY(arena, total, &elements));
    for (size_t i = 0, next = 0; i < out->count; i++) {
        for (uint32_t j = 0; j < entries[i].length; j++) {
            TRY(pace_item(arena->budget, next));
            cursors[i] = skip_inline(element, elements[next++] = cursors[i]);
        }
    }
    return row_decode(arena, element, elements, (uint32_t)total, out->children);
}

static Status decode_structs(Arena *arena, const uint8_t **cursors, Vector *out) {
    uint32_t *rows;
    const uint8_t **present;
    for (size_t i = 0; i < out->count; i++) out->valid[i] = (uint8_t)varint_read(&cursors[i]);
    TRY(ARENA_ARRAY(arena, out->count, &rows));
    uint32_t count = selection_from_mask(out->valid, out->count, rows);
    TRY(ARENA_ARRAY(arena, count, &present));
    for (size_t i = 0; i < count; i++) present[i] = cursors[rows[i]];
    for (uint32_t field = 0; field < out->type->field_count; field++) {
        Vector *child = &out->children[field];
        TRY(row_decode(arena, out->type->fields[field].type, present, count, child));
        if (count < out->count) TRY(vector_spread(arena, child, rows, out->count, child));
    }
    for (size_t i = 0; i < count; i++) cursors[rows[i]] = present[i];
    return STATUS_OK;
}

Status row_decode(Arena *arena, const Type *type, const uint8_t **cursors, uint32_t count, Vector *out) {
    TRY(vector_new(arena, type, count, out));
    TRY(ARENA_ARRAY(arena, count, &out->valid));
    switch (type->physical) {
    case PHYSICAL_LIST: TRY(decode_lists(arena, cursors, out)); break;
    case PHYSICAL_STRUCT: TRY(decode_structs(arena, cursors, out)); break;
    default: TRY(decode_scalars(arena, cursors, out)); break;
    }
    if (!memchr(out->valid, 0, count)) out->valid = NULL;
    return STATUS_OK;
}

Status rows_as_bytes(Arena *arena, const Vector *columns, uint32_t column_count, RowForm form, Str *out) {
    uint32_t count = columns->count;
    size_t *sizes;
    uint8_t **cursors;
    TRY(ARENA_ZEROS(arena, count, &sizes));
    TRY(ARENA_ARRAY(arena, count, &cursors));
    for (uint32_t i = 0; i < column_count; i++) row_measure(&columns[i], sizes);
    for (uint32_t row = 0; row < count; row++) {
        TRY(ARENA_BYTES(arena, sizes[row], &cursors[row]));
        out[row] = (Str){(const char *)cursors[row], sizes[row]};
    }
    for (uint32_t i = 0; i < column_count; i++) row_encode(&columns[i], form, cursors);
    return STATUS_OK;
}
