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

Status variants_split(Arena *arena, const Vector *variants, VariantKind kind, Vector *out) {
    Strings keys = {0}, values = {0};
    for (uint32_t row = 0; row < variants->count; row++) {
        Str variant = ((const Str *)variants->data)[row];
        ListEntry *entry = &((ListEntry *)out->data)[row];
        *entry = (ListEntry){values.count, 0};
        if (vector_is_null(variants, row) || variant_kind(variant) != kind) continue;
        VariantItems items = variant_items(variant_root(variant));
        for (VariantRef key, value; variant_items_next(&items, &key, &value); entry->length++) {
            Str copy;
            TRY(variant_ref_copy(arena, value, &copy));
            TRY(LIST_PUSH(arena, &values, copy));
            if (kind != VARIANT_OBJECT) continue;
            Value name;
            TRY(variant_ref_scalar(arena, key, &name));
            TRY(LIST_PUSH(arena, &keys, name.bytes));
        }
    }
    *out->children = vector_of_strings(TYPE_VARIANT, &values);
    if (kind != VARIANT_OBJECT) return STATUS_OK;
    TRY(vector_new(arena, type_element(out->type), values.count, out->children));
    out->children->children[0] = vector_of_strings(TYPE_VARCHAR, &keys);
    out->children->children[1] = vector_of_strings(TYPE_VARIANT, &values);
    return STATUS_OK;
}
