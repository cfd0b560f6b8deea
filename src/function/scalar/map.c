/* function/scalar/map.c: structs and maps. */
#include "base/index.h"
#include "function/map_keys.h"
#include "function/scalar/families.h"
#include "function/scalar/lists.h"
#include "types/coerce.h"
#include "types/value_text.h"

typedef enum MapField { MAP_KEYS, MAP_VALUES, MAP_ENTRIES } MapField;

/* Where a struct's fields get their names. */
typedef enum Naming { NAMING_NONE, NAMING_BY_LABEL, NAMING_BY_ARGUMENT } Naming;

static Status struct_kernel(const ScalarCall *call, Vector *out) {
    bool paired = call_overload(call)->option == NAMING_BY_ARGUMENT;
    for (uint32_t i = 0; i < out->type->field_count; i++) out->children[i] = call->args[paired ? 2 * i + 1 : i];
    return STATUS_OK;
}

static Status prepare_struct(ScalarBinding *binding, Overload *chosen) {
    bool paired = chosen->option == NAMING_BY_ARGUMENT;
    if (paired && binding->arg_count % 2) return binding_mismatch(binding);
    uint32_t count = paired ? binding->arg_count / 2 : binding->arg_count;
    Field *fields;
    TRY(ARENA_ZEROS(binding->arena, count, &fields));
    NameIndex names = {0};
    for (uint32_t i = 0; i < count; i++) {
        const Argument *arg = &binding->args[paired ? 2 * i + 1 : i];
        fields[i].type = arg->type;
        if (chosen->option == NAMING_NONE) continue;
        const Value *label = paired ? arg[-1].constant : NULL;
        Str name = !paired                                                       ? arg->name
                   : label && !label->is_null && label->type->id == TYPE_VARCHAR ? label->bytes
                                                                                 : STR("");
        if (!name.len) {
            error_hint(binding->error, "Use %s.", binding->function->usage);
            return error_set(binding->error, STATUS_BIND, "field %u of the struct has no name", i + 1);
        }
        if (name_index_find(&names, name) != INDEX_NONE)
            return error_set(binding->error, STATUS_BIND, "duplicate field name \"%.*s\" in a struct", STR_ARG(name));
        TRY(str_copy(binding->arena, name, &fields[i].name));
        TRY(name_index_set(binding->arena, &names, name, i));
    }
    return type_struct(binding->arena, fields, count, &binding->result);
}

static Status check_keys(const ScalarCall *call, const Vector *keys, const ListEntry *entries) {
    KeyChecker checker = {.arena = call->arena};
    for (uint32_t row = 0; row < call->row_count; row++) {
        const Value *offender;
        TRY(map_keys_check(&checker, keys, entries[row], &offender));
        if (!offender) continue;
        if (offender->is_null) return error_set(call->error, STATUS_VALUE, "a map's key cannot be NULL");
        return error_set(call->error, STATUS_VALUE, "a map's keys must be unique, but %s repeats",
                         value_describe(call->arena, offender));
    }
    return STATUS_OK;
}

static Status map_kernel(const ScalarCall *call, Vector *out) {
    if (!call->arg_count) return vector_constant(call->arena, &(Value){.type = out->type}, out->count, out);
    Vector keys, values;
    TRY(vector_compact_list(call->arena, &call->args[0], &keys));
    TRY(vector_compact_list(call->arena, &call->args[1], &values));
    for (Row row = {.call = call}; row.index < out->count; row.index++)
        if (row_list(&row, 0).length != row_list(&row, 1).length) return row_fail(&row, "lists of unequal length");
    out->data = keys.data;
    TRY(vector_new(call->arena, type_element(out->type), keys.children->count, out->children));
    out->children->children[MAP_KEYS] = *keys.children;
    out->children->children[MAP_VALUES] = *values.children;
    return check_keys(call, keys.children, keys.data);
}

static Status prepare_map(ScalarBinding *binding, Overload *chosen) {
    (void)chosen;
    const Argument *args = binding->args;
    if (!binding->arg_count) return type_map(binding->arena, type_of(TYPE_NULL), type_of(TYPE_NULL), &binding->result);
    return type_map(binding->arena, type_element(args[0].type), type_element(args[1].type), &binding->result);
}

Status map_part(Arena *arena, const Vector *map, uint32_t field, Vector *out) {
    TRY(vector_flatten(arena, map->children, out));
    *out = out->children[field];
    return STATUS_OK;
}

static Status parts_kernel(const ScalarCall *call, Vector *out) {
    const Vector *map = &call->args[0];
    MapField field = (MapField)call_overload(call)->option;
    out->data = map->data;
    *out->children = *map->children;
    return field == MAP_ENTRIES ? STATUS_OK : map_part(call->arena, map, field, out->children);
}

static Status prepare_parts(ScalarBinding *binding, Overload *chosen) {
    const Type *entry = type_element(binding->args[0].type);
    return type_list(binding->arena, chosen->option == MAP_ENTRIES ? entry : entry->fields[chosen->option].type,
                     &binding->result);
}

/* The option asks for a list of the one value or none, instead of the value or NULL. */
static Status lookup_kernel(const ScalarCall *call, Vector *out) {
    uint32_t *found;
    Vector values;
    TRY(list_search(call, &found));
    TRY(map_part(call->arena, &call->args[0], MAP_VALUES, &values));
    if (!call_overload(call)->option) return list_pick(call->arena, &values, found, out->count, out);
    for (uint32_t row = 0; row < out->count; row++)
        ((ListEntry *)out->data)[row] = found[row] == NO_ELEMENT ? (ListEntry){0, 0} : (ListEntry){found[row], 1};
    *out->children = values;
    return vector_validity(call->arena, &call->args[0], (const uint8_t **)&out->valid);
}

static Status prepare_lookup(ScalarBinding *binding, Overload *chosen) {
    TRY(list_search_prepare(binding, chosen));
    binding->result = type_element(binding->args[0].type)->fields[MAP_VALUES].type;
    return chosen->option ? type_list(binding->arena, binding->result, &binding->result) : STATUS_OK;
}

#define STRUCT(naming)                                                                                                 \
    OVERLOADS({{ANY},                                                                                                  \
               TYPE_STRUCT,                                                                                            \
               .variadic = true,                                                                                       \
               .kernel = struct_kernel,                                                                                \
               .option = (naming),                                                                                     \
               .flags = SAFE_WITH_NULLS,                                                                               \
               .prepare = prepare_struct})
#define PARTS(field)                                                                                                   \
    OVERLOADS(                                                                                                         \
        {{TYPE_MAP}, TYPE_LIST, .kernel = parts_kernel, .option = (field), .flags = SAFE, .prepare = prepare_parts})
#define LOOKUP(as_list)                                                                                                \
    {                                                                                                                  \
        {TYPE_MAP, ANY}, ANY, .kernel = lookup_kernel, .option = (as_list), .flags = SAFE_WITH_NULLS,                  \
                              .prepare = prepare_lookup                                                                \
    }

static const ScalarFunction functions[] = {
    {"struct_pack", NULL, "struct_pack(name := value, ...)",
     "A struct with those fields, as `{'name': value, ...}` is.", STRUCT(NAMING_BY_LABEL)},
    {"named_struct", NULL, "named_struct('name', value, ...)", "The same, with the names as arguments.",
     STRUCT(NAMING_BY_ARGUMENT)},
    {"row", NULL, "row(value, ...)", "A struct whose fields have no names.", STRUCT(NAMING_NONE)},
    {"map", "map_from_arrays", "map([keys, values])",
     "A map from two lists of one length, or the empty map. Keys are unique and not NULL.",
     OVERLOADS({{0}, TYPE_MAP, .kernel = map_kernel, .flags = SAFE, .prepare = prepare_map},
               {{TYPE_LIST, TYPE_LIST}, TYPE_MAP, .kernel = map_kernel, .prepare = prepare_map})},
    {"map_extract_value", NULL, "map[key]", "The key's value, or NULL.", OVERLOADS(LOOKUP(false))},
    {"element_at", "map_extract", "element_at(map or list, key or position)",
     "Of a map, a list that holds the key's value, or is empty. Of a list, `list[position]`.",
     OVERLOADS(LOOKUP(true), EXTRACT_OVERLOAD)},
    {"map_contains", "map_contains_key", "map_contains(map, key)", "Whether the map has the key.",
     OVERLOADS(CONTAINS_OVERLOAD(TYPE_MAP))},
    {"map_keys", NULL, "map_keys(map)", "The list of its keys.", PARTS(MAP_KEYS)},
    {"map_values", NULL, "map_values(map)", "The list of its values.", PARTS(MAP_VALUES)},
    {"map_entries", NULL, "map_entries(map)", "The list of its entries, as structs of `key` and `value`.",
     PARTS(MAP_ENTRIES)},
    {"cardinality", "map_size", "cardinality(map or list)", "The number of entries.",
     OVERLOADS({{EACH},
                TYPE_UBIGINT,
                .each = TYPE_BIT(TYPE_LIST) | TYPE_BIT(TYPE_MAP),
                .kernel = list_length_kernel,
                .flags = SAFE | FUNCTION_READS_LENGTH})},
};

const ScalarFamily map_functions = {"Structs and maps", functions, COUNT_OF(functions)};
