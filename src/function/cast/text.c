/* function/cast/text.c: casts of anything to VARCHAR, of VARCHAR to what is not nested, and between UUID and BLOB. */
#include "base/limits.h"
#include "function/cast/family.h"
#include "function/scalar.h"
#include "types/bytes_text.h"
#include "types/value_text.h"

static uint32_t never_fails(const Type *from, const Type *to) {
    (void)from, (void)to;
    return FUNCTION_CANNOT_FAIL;
}

/* All the rows go in one buffer, which may move as it grows: the pointers are set last. */
static Status to_text(const Cast *cast) {
    Str *strings = cast->out->data, all;
    Text text = {.arena = cast->arena};
    for (uint32_t row = 0; row < cast->in->count; row++) {
        size_t start = text.len;
        Value value;
        TRY(vector_get(cast->arena, cast->in, row, &value));
        if (!value.is_null) value_write_text_in(cast->zone, &value, &text);
        strings[row].len = text.len - start;
        if (strings[row].len > LIMIT_VALUE_BYTES)
            return error_set(cast->error, STATUS_LIMIT, "the text would exceed the limit of 2 GB for one value");
    }
    TRY(text_finish(&text, &all));
    for (uint32_t row = 0; row < cast->in->count; all.ptr += strings[row++].len) strings[row].ptr = all.ptr;
    return STATUS_OK;
}

static bool covers_to_text(const Type *from, const Type *to) {
    (void)from;
    return to->id == TYPE_VARCHAR;
}

const CastFamily to_text_casts = {covers_to_text, never_fails, to_text};

static Status text_to_blob(const Cast *cast) {
    const Str *texts = cast->in->data;
    Str *blobs = cast->out->data;
    for (uint32_t row = 0; row < cast->in->count; row++) {
        blobs[row] = (Str){0};
        if (cast_skips(cast, row)) continue;
        char *bytes;
        TRY(ARENA_BYTES(cast->arena, texts[row].len, &bytes));
        if (!blob_parse(texts[row], bytes, &blobs[row])) TRY(cast_reject(cast, row));
    }
    return STATUS_OK;
}

static bool convert_text(const Cast *cast, const Value *in, Value *out) {
    return value_parse(cast->zone, in->bytes, out->type, out);
}

static Status from_text(const Cast *cast) {
    return cast->out->type->id == TYPE_BLOB ? text_to_blob(cast) : cast_each_value(cast, convert_text);
}

static bool covers_from_text(const Type *from, const Type *to) {
    return from->id == TYPE_VARCHAR && !type_is_nested(to);
}

const CastFamily from_text_casts = {.covers = covers_from_text, .run = from_text};

static bool convert_blob(const Cast *cast, const Value *in, Value *out) {
    (void)cast;
    if (in->bytes.len != UUID_BYTES) return false;
    out->integer = uuid_from_bytes(in->bytes.ptr);
    return true;
}

static Status uuid_or_blob(const Cast *cast) {
    if (cast->out->type->id == TYPE_UUID) return cast_each_value(cast, convert_blob);
    char *bytes;
    TRY(ARENA_BYTES(cast->arena, (size_t)cast->in->count * UUID_BYTES, &bytes));
    for (uint32_t row = 0; row < cast->in->count; row++, bytes += UUID_BYTES) {
        uuid_to_bytes(((const Int128 *)cast->in->data)[row], bytes);
        ((Str *)cast->out->data)[row] = (Str){bytes, UUID_BYTES};
    }
    return STATUS_OK;
}

static bool covers_uuid(const Type *from, const Type *to) {
    return (from->id == TYPE_UUID && to->id == TYPE_BLOB) || (from->id == TYPE_BLOB && to->id == TYPE_UUID);
}

const CastFamily uuid_casts = {.covers = covers_uuid, .run = uuid_or_blob};
