#include "vector/variant_keys.h"

#include "types/variant.h"

static Status cut_tails(Arena *arena, Vector *vector) {
    if (vector->kind == VECTOR_DICTIONARY) TRY(vector_flatten(arena, vector, vector));
    const Str *variants = vector->data;
    size_t count = vector->kind == VECTOR_CONSTANT ? MIN(vector->count, 1) : vector->count, first = 0;
    while (first < count && variant_key(variants[first]).len == variants[first].len) first++;
    if (first == count) return STATUS_OK;
    Str *keys;
    TRY(ARENA_COPY(arena, variants, count, &keys));
    for (size_t i = first; i < count; i++) keys[i] = variant_key(keys[i]);
    vector->data = keys;
    return STATUS_OK;
}

Status vector_variant_keys(Arena *arena, const Vector *vector, Vector *out) {
    const Type *type = vector->type;
    *out = *vector;
    if (type->id == TYPE_VARIANT) return cut_tails(arena, out);
    if (!type_is_nested(type) || !type_contains(type, TYPE_VARIANT)) return STATUS_OK;
    if (type->physical == PHYSICAL_LIST) TRY(vector_compact_list(arena, out, out)); /* It may have few of its child. */
    const Vector *children;
    TRY(vectors_variant_keys(arena, out->children, type->field_count, &children));
    out->children = (Vector *)children;
    return STATUS_OK;
}

Status vectors_variant_keys(Arena *arena, const Vector *columns, uint32_t count, const Vector **out) {
    Vector *keys = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (!type_contains(columns[i].type, TYPE_VARIANT)) continue;
        if (!keys) TRY(ARENA_COPY(arena, columns, count, &keys));
        TRY(vector_variant_keys(arena, &columns[i], &keys[i]));
    }
    *out = keys ? keys : columns;
    return STATUS_OK;
}
