#include "exec/window/lane.h"

#include "exec/sort/key.h"
#include "vector/row_codec.h"
#include "vector/selection.h"

/* Codes pay when a dictionary's entry serves this many rows. */
#define CODES_MIN_REPEATS 8

const Type *lane_stored_type(const Lane *lane) {
    return lane->form == LANE_PLAIN ? lane->expr->type : type_of(lane->form == LANE_CODES ? TYPE_UINTEGER : TYPE_BLOB);
}

static bool repeats_often(const Vector *texts) {
    if (texts->kind != VECTOR_DICTIONARY) return texts->kind == VECTOR_CONSTANT;
    return texts->dictionary->values.count <= MAX(texts->dictionary->row_count / CODES_MIN_REPEATS, 16);
}

Status lane_settle(Lane *lane, Arena *arena, const Vector *sample) {
    if (lane->expr->type->id != TYPE_VARCHAR || lane->keeps_text || !repeats_often(sample)) return STATUS_OK;
    Arena *own; /* Interners grow under separate locks. */
    TRY(arena_new_child(arena, &own));
    TRY(interner_new(own, &lane->interner));
    lane->form = LANE_CODES;
    return STATUS_OK;
}

static Status encode_nested(const Lane *lane, Arena *scratch, const Vector *values, Vector *out) {
    size_t *sizes, total_bytes = 0;
    TRY(ARENA_ZEROS(scratch, values->count, &sizes));
    (lane->form == LANE_ENCODED ? row_measure : sort_key_measure)(values, sizes);
    for (size_t i = 0; i < values->count; i++) total_bytes += sizes[i];
    uint8_t *at, **cursors;
    TRY(ARENA_ARRAY(scratch, total_bytes, &at));
    TRY(ARENA_ARRAY(scratch, values->count, &cursors));
    TRY(vector_new(scratch, type_of(TYPE_BLOB), values->count, out));
    for (size_t i = 0; i < values->count; at += sizes[i++]) {
        cursors[i] = at;
        ((Str *)out->data)[i] = (Str){(const char *)at, sizes[i]};
    }
    if (lane->form == LANE_ENCODED) {
        row_encode(values, ROW_EXACT, cursors);
        return STATUS_OK;
    }
    sort_key_encode(values, &(SortKey){.expr = lane->expr}, cursors);
    return vector_validity(scratch, values, (const uint8_t **)&out->valid);
}

Status lane_encode(const Lane *lane, InternCache *cache, Arena *scratch, const Vector *values, Vector *out) {
    if (lane->form == LANE_PLAIN) return vector_flatten(scratch, values, out);
    if (lane->form != LANE_CODES) return encode_nested(lane, scratch, values, out);
    TRY(vector_new(scratch, type_of(TYPE_UINTEGER), values->count, out));
    return interner_number(lane->interner, cache, scratch, values, out->data);
}

Status lane_decode(const Lane *lane, Arena *arena, const Vector *stored, Vector *out) {
    assert(lane->form != LANE_SORT_KEY);
    const Type *type = lane->expr->type;
    if (lane->form == LANE_ENCODED) {
        const uint8_t **cursors;
        TRY(ARENA_ARRAY(arena, stored->count, &cursors));
        for (size_t i = 0; i < stored->count; i++) cursors[i] = (const uint8_t *)((const Str *)stored->data)[i].ptr;
        return row_decode(arena, type, cursors, stored->count, out);
    }
    *out = lane->form == LANE_PLAIN ? *stored
                                    : (Vector){type, VECTOR_DICTIONARY, stored->count, .codes = stored->data,
                                               .dictionary = lane->dictionary};
    return STATUS_OK;
}

Status lane_allocate(const Lane *lane, Arena *arena, uint32_t count, bool has_nulls, Vector *out) {
    TRY(vector_new(arena, lane_stored_type(lane), count, out));
    return has_nulls ? ARENA_ARRAY(arena, count, &out->valid) : STATUS_OK;
}

void lane_gather(const Vector *from, const uint32_t *rows, uint32_t count, Vector *to, uint32_t first) {
    size_t width = physical_bytes(from->type->physical);
    selection_gather(from->data, width, rows, count, (uint8_t *)to->data + first * width);
    if (from->valid) selection_gather(from->valid, 1, rows, count, to->valid + first);
}
