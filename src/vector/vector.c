/* vector/vector.c: making vectors, and passing between vectors and values. */
#include "vector/vector.h"

#include "base/pacer.h"
#include "vector/selection.h"

uint64_t dictionary_new_id(void) {
    static _Atomic uint64_t last_id;
    return ++last_id;
}

Status vector_new(Arena *arena, const Type *type, uint32_t count, Vector *out) {
    *out = (Vector){.type = type, .kind = VECTOR_FLAT, .count = count};
    if (type_is_nested(type)) TRY(ARENA_ZEROS(arena, type->field_count, &out->children));
    return ARENA_BYTES(arena, count * physical_bytes(type->physical), &out->data);
}

Status vector_own_validity(Arena *arena, Vector *vector) {
    uint8_t *valid;
    TRY(ARENA_ARRAY(arena, vector->count, &valid));
    vector->valid = vector->valid ? memcpy(valid, vector->valid, vector->count) : memset(valid, 1, vector->count);
    return STATUS_OK;
}

Status vector_constant(Arena *arena, const Value *value, uint32_t count, Vector *out) {
    TRY(vector_from_values(arena, value->type, value, 1, out));
    out->kind = VECTOR_CONSTANT;
    out->count = count;
    return STATUS_OK;
}

Status vector_nulls(Arena *arena, const Type *type, uint32_t count, Vector *out) {
    Value null = value_null(type);
    return vector_constant(arena, &null, count, out);
}

static Status fill_list(Arena *arena, const Value *values, Vector *list) {
    ListEntry *entries = list->data;
    uint64_t total = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        entries[i] = (ListEntry){(uint32_t)total, values[i].is_null ? 0 : values[i].item_count};
        total += entries[i].length;
    }
    if (total > UINT32_MAX) return STATUS_MEMORY;
    Value *elements;
    TRY(ARENA_ARRAY(arena, total, &elements));
    for (uint32_t i = 0; i < list->count; i++)
        for (uint32_t j = 0; j < entries[i].length; j++) elements[entries[i].offset + j] = values[i].items[j];
    return vector_from_values(arena, type_element(list->type), elements, (uint32_t)total, list->children);
}

static Status fill_struct(Arena *arena, const Value *values, Vector *vector) {
    Value *column;
    TRY(ARENA_ARRAY(arena, vector->count, &column));
    for (uint32_t field = 0; field < vector->type->field_count; field++) {
        const Type *type = vector->type->fields[field].type;
        for (uint32_t i = 0; i < vector->count; i++)
            column[i] = values[i].is_null ? value_null(type) : values[i].items[field];
        TRY(vector_from_values(arena, type, column, vector->count, &vector->children[field]));
    }
    return STATUS_OK;
}

Status vector_from_values(Arena *arena, const Type *type, const Value *values, uint32_t count, Vector *out) {
    TRY(vector_new(arena, type, count, out));
    for (uint32_t i = 0; i < count; i++) {
        if (!values[i].is_null) continue;
        if (!out->valid) TRY(vector_own_validity(arena, out));
        out->valid[i] = 0;
    }
    if (type->physical == PHYSICAL_LIST) return fill_list(arena, values, out);
    if (type->physical == PHYSICAL_STRUCT) return fill_struct(arena, values, out);
    memset(out->data, 0, count * physical_bytes(type->physical));
    for (uint32_t i = 0; i < count; i++)
        if (!values[i].is_null) value_store(&values[i], out->data, i);
    return STATUS_OK;
}

Status vector_get(Arena *arena, const Vector *vector, uint32_t row, Value *out) {
    const Type *type = vector->type;
    uint32_t slot = vector_slot(vector, row);
    if (vector_is_null(vector, row)) {
        *out = value_null(type);
        return STATUS_OK;
    }
    if (!type_is_nested(type)) {
        *out = value_load(type, vector_storage(vector)->data, slot);
        return STATUS_OK;
    }
    bool is_list = type->physical == PHYSICAL_LIST;
    ListEntry entry = is_list ? ((const ListEntry *)vector->data)[slot] : (ListEntry){0, type->field_count};
    Value *items;
    TRY(ARENA_ARRAY(arena, entry.length, &items));
    for (uint32_t i = 0; i < entry.length; i++) {
        TRY(pace_item(arena->budget, i));
        TRY(vector_get(arena, &vector->children[is_list ? 0 : i], is_list ? entry.offset + i : slot, &items[i]));
    }
    *out = (Value){.type = type, .items = items, .item_count = entry.length};
    return STATUS_OK;
}

Status vector_validity(Arena *arena, const Vector *vector, const uint8_t **out) {
    const uint8_t *stored = vector_storage(vector)->valid;
    *out = stored;
    if (!stored || vector->kind == VECTOR_FLAT) return STATUS_OK;
    uint8_t *valid;
    TRY(ARENA_ARRAY(arena, vector->count, &valid));
    if (vector->kind == VECTOR_CONSTANT)
        memset(valid, stored[0], vector->count);
    else
        selection_gather(stored, 1, vector->codes, vector->count, valid);
    *out = valid;
    return STATUS_OK;
}

Status vector_truth(Arena *arena, const Vector *vector, const uint8_t **out) {
    Vector flat;
    TRY(vector_flatten(arena, vector, &flat));
    return mask_and(arena, flat.data, flat.valid, flat.count, out);
}
