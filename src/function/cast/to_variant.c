/* function/cast/to_variant.c: casts to VARIANT. Text becomes a string, and is not read as JSON.
 *
 * A nested value's children are cast first. A NULL among them becomes the Variant null. */
#include <stdlib.h>

#include "base/limits.h"
#include "function/cast/family.h"
#include "function/scalar.h"
#include "types/coerce.h"
#include "types/variant.h"

ALWAYS_INLINE void add_scalar(VariantBuilder *builder, const Vector *in, uint32_t row) {
    const Type *type = in->type;
    if (type->id == TYPE_VARCHAR) {
        variant_add_string(builder, ((const Str *)in->data)[row]);
    } else if (type_is_float(type)) {
        variant_add_real(builder, real_load(type->physical, in->data, row), type->id == TYPE_FLOAT);
    } else if (type_is_numeric(type)) {
        variant_add_exact(builder, integer_load(type->physical, in->data, row), type->scale);
    } else {
        Value value = value_load(type, in->data, row);
        variant_add_value(builder, &value);
    }
}

static Status from_scalars(const Cast *cast) {
    VariantBuilder builder = variant_builder(cast->arena);
    Str *variants = cast->out->data;
    for (uint32_t row = 0; row < cast->in->count; row++) {
        if (cast_skips(cast, row)) continue;
        add_scalar(&builder, cast->in, row);
        TRY(variant_finish(&builder, cast->error, &variants[row]));
    }
    return STATUS_OK;
}

static Status cast_child(const Cast *cast, Vector *child) {
    return cast_vector_in(cast->zone, cast->arena, cast->error, child, cast->out->type, cast->mode, child);
}

static Str string_at(const Vector *vector, uint32_t row) {
    return ((const Str *)vector_storage(vector)->data)[vector_slot(vector, row)];
}

static void add_item(VariantBuilder *builder, const Vector *variants, uint32_t row) {
    if (vector_is_null(variants, row))
        variant_add_null(builder);
    else
        variant_add_ref(builder, variant_root(string_at(variants, row)));
}

/* A key of an object, and which field or entry has its value. */
typedef struct Member {
    Str key;
    uint32_t position;
} Member;

static int compare_members(const void *left, const void *right) {
    const Member *a = left, *b = right;
    int order = str_compare(a->key, b->key);
    return order ? order : (a->position < b->position) - (a->position > b->position);
}

/* Of keys that repeat, as a file's may, the last stays. Returns how many are left. */
static uint32_t sort_members(Member *members, uint32_t count) {
    qsort(members, count, sizeof *members, compare_members);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!kept || !str_equal(members[kept - 1].key, members[i].key)) members[kept++] = members[i];
    return kept;
}

static Status from_structs(const Cast *cast) {
    const Type *type = cast->in->type;
    bool is_array = type_is_unnamed_struct(type);
    Vector *fields;
    Member *members;
    TRY(ARENA_COPY(cast->arena, cast->in->children, type->field_count, &fields));
    TRY(ARENA_ARRAY(cast->arena, type->field_count, &members));
    for (uint32_t i = 0; i < type->field_count; i++) {
        fields[i].count = cast->in->count;
        TRY(cast_child(cast, &fields[i]));
        members[i] = (Member){type->fields[i].name, i};
    }
    uint32_t count = is_array ? type->field_count : sort_members(members, type->field_count);
    VariantBuilder builder = variant_builder(cast->arena);
    for (uint32_t row = 0; row < cast->in->count; row++) {
        if (cast_skips(cast, row)) continue;
        (is_array ? variant_begin_array : variant_begin_object)(&builder);
        for (uint32_t i = 0; i < count; i++) {
            if (!is_array) variant_add_string(&builder, members[i].key);
            add_item(&builder, &fields[members[i].position], row);
        }
        variant_end(&builder);
        TRY(variant_finish(&builder, cast->error, &((Str *)cast->out->data)[row]));
    }
    return STATUS_OK;
}

static Status from_lists(const Cast *cast) {
    Vector lists;
    TRY(vector_compact_list(cast->arena, cast->in, &lists));
    Vector elements = *lists.children;
    TRY(cast_child(cast, &elements));
    VariantBuilder builder = variant_builder(cast->arena);
    for (uint32_t row = 0; row < lists.count; row++) {
        if (cast_skips(cast, row)) continue;
        ListEntry list = ((const ListEntry *)lists.data)[row];
        variant_begin_array(&builder);
        for (uint32_t i = 0; i < list.length; i++) add_item(&builder, &elements, list.offset + i);
        variant_end(&builder);
        TRY(variant_finish(&builder, cast->error, &((Str *)cast->out->data)[row]));
    }
    return STATUS_OK;
}

static Status from_maps(const Cast *cast) {
    Vector maps, entries;
    TRY(vector_compact_list(cast->arena, cast->in, &maps));
    TRY(vector_flatten(cast->arena, maps.children, &entries));
    Vector values = entries.children[1];
    values.count = entries.count;
    TRY(cast_child(cast, &values));
    Member *members;
    TRY(ARENA_ARRAY(cast->arena, entries.count, &members));
    VariantBuilder builder = variant_builder(cast->arena);
    for (uint32_t row = 0; row < maps.count; row++) {
        if (cast_skips(cast, row)) continue;
        ListEntry map = ((const ListEntry *)maps.data)[row];
        uint32_t count = 0;
        for (uint32_t i = map.offset; i < map.offset + map.length; i++)
            if (!vector_is_null(entries.children, i)) members[count++] = (Member){string_at(entries.children, i), i};
        count = sort_members(members, count);
        variant_begin_object(&builder);
        for (uint32_t i = 0; i < count; i++) {
            variant_add_string(&builder, members[i].key);
            add_item(&builder, &values, members[i].position);
        }
        variant_end(&builder);
        TRY(variant_finish(&builder, cast->error, &((Str *)cast->out->data)[row]));
    }
    return STATUS_OK;
}

static bool nests_within(VariantRef ref, uint32_t levels) {
    VariantKind kind = variant_ref_kind(ref);
    if (kind != VARIANT_ARRAY && kind != VARIANT_OBJECT) return true;
    if (!levels) return false;
    for (VariantItems items = variant_items(ref); variant_items_next(&items, NULL, &ref);)
        if (!nests_within(ref, levels - 1)) return false;
    return true;
}

/* A type's own depth is limited, but that of the Variants within it adds to it. Every level takes a byte or more. */
static Status check_nesting(const Cast *cast) {
    const Str *variants = cast->out->data;
    for (uint32_t row = 0; row < cast->in->count; row++) {
        if (variants[row].len <= LIMIT_NESTING || nests_within(variant_root(variants[row]), LIMIT_NESTING)) continue;
        if (cast->mode == CAST_OR_FAIL)
            return error_set(cast->error, STATUS_VALUE, "the Variant would exceed the nesting limit of %u levels",
                             LIMIT_NESTING);
        TRY(cast_reject(cast, row));
    }
    return STATUS_OK;
}

static Status run(const Cast *cast) {
    const Type *from = cast->in->type;
    memset(cast->out->data, 0, cast->in->count * sizeof(Str));
    if (!type_is_nested(from)) return from_scalars(cast);
    TRY((from->id == TYPE_STRUCT ? from_structs : from->id == TYPE_LIST ? from_lists : from_maps)(cast));
    return type_contains(from, TYPE_VARIANT) ? check_nesting(cast) : STATUS_OK;
}

static bool covers(const Type *from, const Type *to) { return to->id == TYPE_VARIANT && type_fits_variant(from); }

static uint32_t flags(const Type *from, const Type *to) {
    (void)to;
    if (!type_is_nested(from)) return FUNCTION_CANNOT_FAIL | FUNCTION_KEEPS_ORDER;
    return type_contains(from, TYPE_VARIANT) ? 0 : FUNCTION_CANNOT_FAIL;
}

const CastFamily to_variant_casts = {covers, flags, run};
