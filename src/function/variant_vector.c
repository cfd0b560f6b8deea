#include "function/variant_vector.h"

Status variants_step(Arena *arena, const Vector *variants, VariantStep step, Vector *out) {
    TRY(ARENA_ARRAY(arena, variants->count, &out->valid));
    Str *parts = out->data;
    for (uint32_t row = 0; row < variants->count; row++) {
        VariantRef part;
        parts[row] = (Str){0};
        out->valid[row] = !vector_is_null(variants, row) &&
                          variant_ref_step(variant_root(((const Str *)variants->data)[row]), step, &part);
        if (out->valid[row]) TRY(variant_ref_copy(arena, part, &parts[row]));
    }
    return STATUS_OK;
}

typedef LIST_OF(Str) Strings;

static Vector vector_of_strings(TypeId id, const Strings *strings) {
    static Str none;
    return (Vector){type_of(id), VECTOR_FLAT, strings->count, .data = strings->count ? strings->items : &none};
}

typedef struct Items {
    Strings keys, values;
    LIST_OF(uint8_t) has_key;
} Items;

static Status append_items(Arena *arena, Str container, bool wants_keys, Items *all) {
    VariantItems items = variant_items(variant_root(container));
    for (VariantRef key, value; variant_items_next(&items, &key, &value);) {
        Str copy;
        TRY(variant_ref_copy(arena, value, &copy));
        TRY(LIST_PUSH(arena, &all->values, copy));
        if (!wants_keys) continue;
        Value name = value_varchar((Str){0});
        if (items.has_keys) TRY(variant_ref_scalar(arena, key, &name));
        TRY(LIST_PUSH(arena, &all->keys, name.bytes));
        TRY(LIST_PUSH(arena, &all->has_key, items.has_keys));
    }
    return STATUS_OK;
}

static Status split(Arena *arena, const Vector *variants, bool opens_arrays, bool opens_objects, Vector *out) {
    Items all = {0};
    for (uint32_t row = 0; row < variants->count; row++) {
        Str variant = ((const Str *)variants->data)[row];
        VariantKind kind = vector_is_null(variants, row) ? VARIANT_NULL : variant_kind(variant);
        uint32_t first = all.values.count;
        if ((kind == VARIANT_ARRAY && opens_arrays) || (kind == VARIANT_OBJECT && opens_objects))
            TRY(append_items(arena, variant, opens_objects, &all));
        ((ListEntry *)out->data)[row] = (ListEntry){first, all.values.count - first};
    }
    *out->children = vector_of_strings(TYPE_VARIANT, &all.values);
    if (!opens_objects) return STATUS_OK;
    TRY(vector_new(arena, type_element(out->type), all.values.count, out->children));
    Vector *fields = out->children->children;
    fields[0] = vector_of_strings(TYPE_VARCHAR, &all.keys);
    fields[0].valid = opens_arrays ? all.has_key.items : NULL;
    fields[1] = vector_of_strings(TYPE_VARIANT, &all.values);
    return STATUS_OK;
}

Status variants_split(Arena *arena, const Vector *variants, VariantKind kind, Vector *out) {
    return split(arena, variants, kind == VARIANT_ARRAY, kind == VARIANT_OBJECT, out);
}

Status variants_split_entries(Arena *arena, const Vector *variants, Vector *out) {
    return split(arena, variants, true, true, out);
}
