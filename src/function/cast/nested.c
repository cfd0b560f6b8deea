/* function/cast/nested.c: casts of lists, structs and maps, child by child.
 *
 * Under TRY_CAST it is the element or field that does not convert that becomes NULL, not the value around it. */
#include "function/cast/family.h"
#include "function/map_keys.h"
#include "function/scalar.h"
#include "types/coerce.h"

/* Where the target's field `index` comes from; NULL if nowhere. */
static const Field *source_field(const Type *from, const Type *to, uint32_t index) {
    if (type_is_unnamed_struct(from) || type_is_unnamed_struct(to)) return &from->fields[index];
    return type_find_field(from, to->fields[index].name, index);
}

static Status cast_struct(const Cast *cast) {
    const Type *from = cast->in->type, *to = cast->out->type;
    for (uint32_t i = 0; i < to->field_count; i++) {
        const Field *source = source_field(from, to, i);
        Vector *field = &cast->out->children[i];
        if (!source) {
            TRY(vector_nulls(cast->arena, to->fields[i].type, cast->in->count, field));
            continue;
        }
        *field = cast->in->children[source - from->fields];
        field->count = cast->in->count; /* A constant struct's fields may have any. */
        TRY(cast_vector_in(cast->zone, cast->arena, cast->error, field, to->fields[i].type, cast->mode, field));
    }
    return STATUS_OK;
}

Status cast_check_map_keys(const Cast *cast) {
    Vector *map = cast->out, entries;
    TRY(vector_flatten(cast->arena, map->children, &entries));
    KeyChecker checker = {.arena = cast->arena};
    for (uint32_t row = 0; row < map->count; row++) {
        if (vector_is_null(map, row)) continue;
        const Value *offender;
        TRY(map_keys_check(&checker, &entries.children[0], ((const ListEntry *)map->data)[row], &offender));
        if (offender) TRY(cast_reject(cast, row));
    }
    return STATUS_OK;
}

static const Type *key_type(const Type *map) { return type_element(map)->fields[0].type; }
static const Type *value_type(const Type *map) { return type_element(map)->fields[1].type; }

static bool keys_change(const Type *from, const Type *to) {
    return to->id == TYPE_MAP && !type_equal(key_type(from), key_type(to));
}

/* Compacting leaves out the elements that no row refers to, which must not fail the cast. */
static Status cast_list(const Cast *cast) {
    Vector compact, *out = cast->out;
    TRY(vector_compact_list(cast->arena, cast->in, &compact));
    out->data = compact.data;
    TRY(cast_vector_in(cast->zone, cast->arena, cast->error, compact.children, type_element(out->type), cast->mode,
                       out->children));
    return keys_change(cast->in->type, out->type) ? cast_check_map_keys(cast) : STATUS_OK;
}

/* The fields' names are the keys. */
static Status struct_to_map(const Cast *cast) {
    Arena *arena = cast->arena;
    const Type *from = cast->in->type, *to = cast->out->type;
    uint32_t row_count = cast->in->count, width = from->field_count, *order;
    if ((uint64_t)row_count * width > UINT32_MAX) return STATUS_MEMORY;
    Vector *fields, *entries = cast->out->children;
    TRY(ARENA_COPY(arena, cast->in->children, width, &fields));
    for (uint32_t i = 0; i < width; i++) {
        fields[i].count = row_count;
        TRY(cast_vector_in(cast->zone, arena, cast->error, &fields[i], value_type(to), cast->mode, &fields[i]));
    }
    TRY(vector_new(arena, type_element(to), row_count * width, entries));
    Vector *keys = &entries->children[0], *values = &entries->children[1];
    TRY(vector_new(arena, type_of(TYPE_VARCHAR), entries->count, keys));
    TRY(ARENA_ARRAY(arena, entries->count, &order));
    for (uint32_t row = 0, at = 0; row < row_count; row++) {
        ((ListEntry *)cast->out->data)[row] = (ListEntry){at, width};
        for (uint32_t i = 0; i < width; i++, at++) {
            ((Str *)keys->data)[at] = from->fields[i].name;
            order[at] = i * row_count + row;
        }
    }
    TRY(vector_concat(arena, fields, width, values));
    return vector_take(arena, values, order, entries->count, values);
}

static Status run(const Cast *cast) {
    if (cast->in->type->id != TYPE_STRUCT) return cast_list(cast);
    return cast->out->type->id == TYPE_MAP ? struct_to_map(cast) : cast_struct(cast);
}

static bool covers_struct_to_map(const Type *from, const Type *to) {
    if (!from->field_count || type_is_unnamed_struct(from) || key_type(to)->id != TYPE_VARCHAR) return false;
    for (uint32_t i = 0; i < from->field_count; i++)
        if (!cast_exists(from->fields[i].type, value_type(to))) return false;
    return true;
}

static bool covers(const Type *from, const Type *to) {
    if (from->id == TYPE_STRUCT && to->id == TYPE_MAP) return covers_struct_to_map(from, to);
    if (!type_is_nested(from) || from->id != to->id) return false;
    if (from->id != TYPE_STRUCT) return cast_exists(type_element(from), type_element(to));
    if ((type_is_unnamed_struct(from) || type_is_unnamed_struct(to)) && from->field_count != to->field_count)
        return false;
    bool shares_a_field = !from->field_count;
    for (uint32_t i = 0; i < to->field_count; i++) {
        const Field *source = source_field(from, to, i);
        if (source && !cast_exists(source->type, to->fields[i].type)) return false;
        shares_a_field |= source != NULL;
    }
    return shares_a_field;
}

static uint32_t flags(const Type *from, const Type *to) {
    if (from->id != to->id || keys_change(from, to)) return 0;
    uint32_t shared = FUNCTION_CANNOT_FAIL;
    for (uint32_t i = 0; i < to->field_count; i++) {
        const Field *source = to->id == TYPE_STRUCT ? source_field(from, to, i) : &from->fields[0];
        if (source) shared &= cast_flags(NULL, source->type, to->fields[i].type);
    }
    return shared;
}

const CastFamily nested_casts = {covers, flags, run};
