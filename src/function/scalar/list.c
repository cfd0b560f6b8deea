/* function/scalar/list.c: making, indexing and searching lists. Results share the elements wherever they can. */
#include "function/scalar/families.h"
#include "function/scalar/lists.h"
#include "function/scalar/strings.h"

static Status list_value_kernel(const ScalarCall *call, Vector *out) {
    uint32_t width = call->arg_count, *order;
    if ((uint64_t)out->count * width > UINT32_MAX) return STATUS_MEMORY;
    TRY(ARENA_ARRAY(call->arena, (size_t)out->count * width, &order));
    for (uint32_t row = 0; row < out->count; row++) {
        ((ListEntry *)out->data)[row] = (ListEntry){row * width, width};
        for (uint32_t i = 0; i < width; i++) order[row * width + i] = i * out->count + row;
    }
    if (!width) return vector_from_values(call->arena, type_element(out->type), NULL, 0, out->children);
    TRY(vector_concat(call->arena, call->args, width, out->children));
    return vector_take(call->arena, out->children, order, out->count * width, out->children);
}

static Status prepare_list_value(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    TRY(binding_unify(binding));
    return type_list(binding->arena, binding->result, &binding->result);
}

Status list_length_kernel(const ScalarCall *call, Vector *out) {
    const ListEntry *entries = call->args[0].data;
    int64_t *lengths = out->data;
    for (size_t i = 0, count = out->count; i < count; i++) lengths[i] = entries[i].length;
    return STATUS_OK;
}

Status list_pick(Arena *arena, const Vector *elements, uint32_t *picks, uint32_t count, Vector *out) {
    uint32_t *rows, found = 0;
    TRY(ARENA_ARRAY(arena, count, &rows));
    for (uint32_t row = 0; row < count; row++) {
        rows[found] = row;
        picks[found] = picks[row];
        found += picks[row] != NO_ELEMENT;
    }
    if (!found) return vector_nulls(arena, elements->type, count, out);
    TRY(vector_take(arena, elements, picks, found, out));
    return found == count ? STATUS_OK : vector_spread(arena, out, rows, count, out);
}

Status list_extract_kernel(const ScalarCall *call, Vector *out) {
    uint32_t *picks;
    TRY(ARENA_ARRAY(call->arena, out->count, &picks));
    for (Row row = {.call = call}; row.index < out->count; row.index++) {
        ListEntry list = row_list(&row, 0);
        int64_t position = row_bigint(&row, 1);
        uint64_t index = (uint64_t)(position < 0 ? position + list.length : position - 1);
        picks[row.index] = index < list.length ? list.offset + (uint32_t)index : NO_ELEMENT;
    }
    return list_pick(call->arena, call->args[0].children, picks, out->count, out);
}

Status list_extract_prepare(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    binding->result = type_element(binding->args[0].type);
    return STATUS_OK;
}

static Status extract_character_row(const Row *row) {
    return row_give_text(row, text_substring(row_text(row, 0), row_bigint(row, 1), 1));
}

Status list_search_prepare(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    const Type **container = &binding->args[0].type, *element = type_element(*container), *common;
    bool is_map = (*container)->id == TYPE_MAP;
    Argument sides[] = {{.type = is_map ? element->fields[0].type : element}, binding->args[1]};
    TRY(arguments_common_type(binding->arena, sides, 2, &common));
    if (!common) return binding_mismatch(binding);
    binding->args[1].type = common;
    if (is_map) return type_map(binding->arena, common, element->fields[1].type, container);
    return type_list(binding->arena, common, container);
}

/* For layouts in which equal values have equal bytes. */
ALWAYS_INLINE void search_loop(Physical physical, const ScalarCall *call, const Vector *elements, uint32_t *found) {
    const Vector *stored = vector_storage(elements);
    const void *sought = call->args[1].data;
    for (Row row = {.call = call}; row.index < call->row_count; row.index++) {
        ListEntry list = row_list(&row, 0);
        size_t wanted = row_slot(&row, 1);
        bool seeks_null = row_is_null(&row, 1);
        uint32_t first = NO_ELEMENT;
        for (uint32_t at = list.offset + list.length; at-- > list.offset;) {
            uint32_t slot = vector_slot(elements, at);
            bool is_null = stored->valid && !stored->valid[slot], equal;
            if (physical == PHYSICAL_STRING) {
                Str a = ((const Str *)stored->data)[slot], b = ((const Str *)sought)[wanted];
                equal = a.len == b.len && bytes_equal(a.ptr, b.ptr, a.len);
            } else {
                equal = integer_load(physical, stored->data, slot) == integer_load(physical, sought, wanted);
            }
            first = (seeks_null ? is_null : equal & !is_null) ? at : first;
        }
        found[row.index] = first;
    }
}

static Status search_values(const ScalarCall *call, const Vector *elements, uint32_t *found) {
    for (Row row = {.call = call}; row.index < call->row_count; row.index++) {
        ListEntry list = row_list(&row, 0);
        Value sought, element;
        TRY(vector_get(call->arena, &call->args[1], row.index, &sought));
        found[row.index] = NO_ELEMENT;
        for (uint32_t i = 0; i < list.length && found[row.index] == NO_ELEMENT; i++) {
            TRY(vector_get(call->arena, elements, list.offset + i, &element));
            if (value_compare(&element, &sought) == 0) found[row.index] = list.offset + i;
        }
    }
    return STATUS_OK;
}

Status list_search(const ScalarCall *call, uint32_t **out) {
    const Vector *container = &call->args[0];
    Vector elements = *container->children;
    if (container->type->id == TYPE_MAP) TRY(map_part(call->arena, container, 0, &elements));
    TRY(ARENA_ARRAY(call->arena, call->row_count, out));
    switch (compared_layout(elements.type)) {
        INTEGER_CASES(search_loop, call, &elements, *out);
        PHYSICAL_CASE(PHYSICAL_STRING, search_loop, call, &elements, *out);
    default: TRY(search_values(call, &elements, *out));
    }
    for (uint32_t row = 0; container->valid && row < call->row_count; row++)
        if (vector_is_null(container, row)) (*out)[row] = NO_ELEMENT;
    return STATUS_OK;
}

/* Whether NULL is in a list is unknown, unless the list is empty. */
Status list_contains_kernel(const ScalarCall *call, Vector *out) {
    uint32_t *found;
    TRY(list_search(call, &found));
    for (uint32_t row = 0; row < out->count; row++) ((uint8_t *)out->data)[row] = found[row] != NO_ELEMENT;
    if (!call->args[0].valid && !call->args[1].valid) return STATUS_OK;
    TRY(vector_own_validity(call->arena, out));
    for (Row row = {.call = call}; row.index < out->count; row.index++)
        out->valid[row.index] = !row_is_null(&row, 0) && (!row_is_null(&row, 1) || !row_list(&row, 0).length);
    return STATUS_OK;
}

static Status position_kernel(const ScalarCall *call, Vector *out) {
    uint32_t *found;
    TRY(list_search(call, &found));
    TRY(vector_own_validity(call->arena, out));
    for (Row row = {.call = call}; row.index < out->count; row.index++) {
        out->valid[row.index] = found[row.index] != NO_ELEMENT;
        ((uint32_t *)out->data)[row.index] = found[row.index] - row_list(&row, 0).offset + 1;
    }
    return STATUS_OK;
}

/* Pinot's: from 0, and -1 for none. */
static Status index_kernel(const ScalarCall *call, Vector *out) {
    uint32_t *found;
    TRY(list_search(call, &found));
    for (Row row = {.call = call}; row.index < out->count; row.index++)
        ((int32_t *)out->data)[row.index] =
            found[row.index] == NO_ELEMENT ? -1 : (int32_t)(found[row.index] - row_list(&row, 0).offset);
    return STATUS_OK;
}

static Status prepare_dimension(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    Value dimension;
    TRY(binding_constant(binding, 1, &dimension));
    if (!dimension.is_null && dimension.integer == 1) return STATUS_OK;
    return error_set(binding->error, STATUS_BIND, "the dimension of array_length must be the constant 1");
}

static const ScalarFunction functions[] = {
    {"list_value", "list_pack array array_value", "[value, ...]", "A list of the arguments.",
     OVERLOADS({{0}, TYPE_LIST, .kernel = list_value_kernel, .flags = SAFE_WITH_NULLS, .prepare = prepare_list_value},
               {{ANY},
                TYPE_LIST,
                .variadic = true,
                .kernel = list_value_kernel,
                .flags = SAFE_WITH_NULLS,
                .prepare = prepare_list_value})},
    {"array_length", "size array_size", "array_length(list or map)", "The number of elements.",
     OVERLOADS({{EACH},
                TYPE_BIGINT,
                .each = TYPE_BIT(TYPE_LIST) | TYPE_BIT(TYPE_MAP),
                .kernel = list_length_kernel,
                .flags = SAFE | FUNCTION_READS_LENGTH},
               {{TYPE_LIST, TYPE_BIGINT},
                TYPE_BIGINT,
                .kernel = list_length_kernel,
                .flags = SAFE,
                .prepare = prepare_dimension})},
    {"list_extract",
     "list_element array_extract array_element_at_int array_element_at_long array_element_at_float "
     "array_element_at_double array_element_at_string",
     "list[position]",
     "The element or character at that position, from 1 or from the end; a list gives NULL if it has none.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, .row = extract_character_row, .flags = SAFE},
               EXTRACT_OVERLOAD)},
    {"list_contains", "list_has array_contains array_has array_contains_int array_contains_string",
     "list_contains(list, value)", "Whether an element equals the value.", OVERLOADS(CONTAINS_OVERLOAD(TYPE_LIST))},
    {"list_position", "list_indexof array_position array_indexof", "list_position(list, value)",
     "The position of the first such element, or NULL.",
     OVERLOADS({{TYPE_LIST, ANY},
                TYPE_INTEGER,
                .kernel = position_kernel,
                .flags = SAFE_WITH_NULLS,
                .prepare = list_search_prepare})},
    {"array_index_of_int", "array_index_of_string", "arrayIndexOfInt(list, value)", "The same counting from 0, or -1.",
     OVERLOADS(
         {{TYPE_LIST, ANY}, TYPE_INTEGER, .kernel = index_kernel, .flags = SAFE, .prepare = list_search_prepare})},
};

const ScalarFamily list_functions = {"Lists", functions, COUNT_OF(functions)};
