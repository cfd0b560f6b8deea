/* function/variant_parts.c: the functions that reach into a Variant. The binder makes their calls. */
#include "function/row.h"
#include "function/variant.h"
#include "function/variant_vector.h"

static VariantStep step_at(const Vector *steps, size_t slot) {
    if (steps->type->id == TYPE_VARCHAR) return (VariantStep){.key = ((const Str *)steps->data)[slot]};
    return (VariantStep){.is_index = true, .index = ((const int64_t *)steps->data)[slot]};
}

static Status extract_row(const Row *row) {
    VariantRef part;
    Str copy;
    if (row_is_null(row, 0) ||
        !variant_ref_step(variant_root(row_text(row, 0)), step_at(&row->call->args[1], row_slot(row, 1)), &part))
        return row_give_null(row);
    TRY(variant_ref_copy(row->call->arena, part, &copy));
    return row_give_text(row, copy);
}

static Status extract(const ScalarCall *call, Vector *out) {
    if (call->args[1].kind != VECTOR_CONSTANT) return for_each_row(call, extract_row, out);
    return variants_step(call->arena, &call->args[0], step_at(&call->args[1], 0), out);
}

const ScalarFunction function_variant_extract = {
    "variant_extract", NULL, "variant[key] or variant[index]", NULL,
    OVERLOADS({{TYPE_VARIANT, TYPE_VARCHAR}, TYPE_VARIANT, .kernel = extract, .flags = FUNCTION_CANNOT_FAIL},
              {{TYPE_VARIANT, TYPE_BIGINT}, TYPE_VARIANT, .kernel = extract, .flags = FUNCTION_CANNOT_FAIL})};

static Status elements(const ScalarCall *call, Vector *out) {
    const Str *variants = call->args[0].data;
    TRY(ARENA_ARRAY(call->arena, call->row_count, &out->valid));
    for (uint32_t row = 0; row < call->row_count; row++) out->valid[row] = variant_kind(variants[row]) == VARIANT_ARRAY;
    return variants_split(call->arena, &call->args[0], VARIANT_ARRAY, out);
}

static Status prepare_elements(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    return type_list(binding->arena, type_of(TYPE_VARIANT), &binding->result);
}

const ScalarFunction function_variant_elements = {
    "variant_elements", NULL, "variant_elements(variant)", NULL,
    OVERLOADS(
        {{TYPE_VARIANT}, TYPE_LIST, .kernel = elements, .flags = FUNCTION_CANNOT_FAIL, .prepare = prepare_elements})};

static Status entries(const ScalarCall *call, Vector *out) {
    return variants_split_entries(call->arena, &call->args[0], out);
}

static Status prepare_entries(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    const Type *map;
    TRY(type_map(binding->arena, type_of(TYPE_VARCHAR), type_of(TYPE_VARIANT), &map));
    return type_list(binding->arena, type_element(map), &binding->result);
}

const ScalarFunction function_variant_entries = {
    "variant_entries", NULL, "variant_entries(variant)", NULL,
    OVERLOADS(
        {{TYPE_VARIANT}, TYPE_LIST, .kernel = entries, .flags = FUNCTION_CANNOT_FAIL, .prepare = prepare_entries})};
