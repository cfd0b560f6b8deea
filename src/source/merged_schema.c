#include "source/merged_schema.h"

#include "base/index.h"
#include "base/limits.h"
#include "types/coerce.h"

/* A column, or a part of one. */
struct MergedSchema {
    Str name;
    const MergedSchema *parent;
    const Type *type; /* while merging, a nested type stands only for its kind */
    bool is_fixed;
    const DataFile *witness; /* the first file to give it a type, and that type */
    const Type *witness_type;
    LIST_OF(MergedSchema *) children;
    NameIndex names; /* of the children */
};

typedef struct Merger {
    Arena *arena;
    Error *error;
    const DataFile *file;
} Merger;

/* Types widen only within a family: a number against text is a mistake to report, not to paper over. */
static TypeId family_of(const Type *type) {
    if (type_is_numeric(type)) return TYPE_DOUBLE;
    switch (type->id) {
    case TYPE_VARCHAR: return TYPE_BLOB;
    case TYPE_TIME_NS: return TYPE_TIME;
    case TYPE_DATE:
    case TYPE_TIMESTAMP_NS:
    case TYPE_TIMESTAMPTZ:
    case TYPE_TIMESTAMPTZ_NS: return TYPE_TIMESTAMP;
    default: return type->id;
    }
}

static void write_path(const MergedSchema *node, Text *text) {
    if (node->parent) write_path(node->parent, text);
    if (text->len && node->name.len) text_add_char(text, '.');
    text_add(text, node->name);
}

static Status fail_conflict(const Merger *merger, const MergedSchema *node, const Type *type) {
    Text text = {.arena = merger->arena};
    Str path;
    write_path(node, &text);
    TRY(text_finish(&text, &path));
    return error_set(merger->error, STATUS_BIND, "column \"%s\" is %s in '%s' but %s in '%s'", path.ptr,
                     type_name(merger->arena, node->witness_type), node->witness->info.path.ptr,
                     type_name(merger->arena, type), merger->file->info.path.ptr);
}

/* Unlike the branches of a CASE, files must not lose digits to each other. FLOAT has too few for an integer or a
 * decimal; and a decimal keeps its scale even if that leaves no room for another's largest values, which then fail. */
static Status wider_type(Arena *arena, const Type *a, const Type *b, const Type **out) {
    if (family_of(a) == TYPE_BLOB)
        *out = type_of(TYPE_BLOB);
    else if (type_is_float(a) || type_is_float(b))
        *out = type_of(TYPE_DOUBLE);
    else
        return type_common_for_comparison(arena, a, b, out);
    return STATUS_OK;
}

static Status widen(const Merger *merger, MergedSchema *node, const Type *type) {
    const Type *common = NULL;
    if (node->type->id == TYPE_NULL) {
        common = node->witness_type = type;
        node->witness = merger->file;
    } else if (family_of(node->type) == family_of(type)) {
        if (type_is_nested(type) || type_equal(node->type, type)) return STATUS_OK;
        TRY(wider_type(merger->arena, node->type, type, &common));
    }
    if (!common) return fail_conflict(merger, node, type);
    node->type = common;
    return STATUS_OK;
}

static Status find_child(const Merger *merger, MergedSchema *node, Str name, MergedSchema **out) {
    uint32_t index = name_index_find(&node->names, name);
    if (index != INDEX_NONE) {
        *out = node->children.items[index];
        return STATUS_OK;
    }
    if (node->children.count == LIMIT_COLUMNS)
        return error_set(merger->error, STATUS_LIMIT, "the files have more columns than the limit of %u",
                         LIMIT_COLUMNS);
    TRY(ARENA_NEW(merger->arena, out));
    **out = (MergedSchema){.name = name, .parent = node, .type = type_of(TYPE_NULL)};
    TRY(name_index_set(merger->arena, &node->names, name, node->children.count));
    return LIST_PUSH(merger->arena, &node->children, *out);
}

static Status merge(const Merger *merger, MergedSchema *node, const Type *type) {
    if (type->id == TYPE_NULL) return STATUS_OK;
    TRY(widen(merger, node, type));
    for (uint32_t i = 0; i < type->field_count; i++) {
        MergedSchema *child;
        TRY(find_child(merger, node, type->fields[i].name, &child));
        TRY(merge(merger, child, type->fields[i].type));
    }
    return STATUS_OK;
}

static Status finish(Arena *arena, MergedSchema *node) {
    if (!type_is_nested(node->type)) return STATUS_OK;
    Field *fields;
    TRY(ARENA_ARRAY(arena, node->children.count, &fields));
    for (uint32_t i = 0; i < node->children.count; i++) {
        MergedSchema *child = node->children.items[i];
        TRY(finish(arena, child));
        fields[i] = (Field){child->name, child->type};
    }
    if (node->type->id == TYPE_STRUCT) return type_struct(arena, fields, node->children.count, &node->type);
    const Type *element = fields[0].type;
    if (node->type->id == TYPE_LIST) return type_list(arena, element, &node->type);
    return type_map(arena, element->fields[0].type, element->fields[1].type, &node->type);
}

static Status merge_row(const Merger *merger, MergedSchema *root, const Field *replaced, uint32_t replaced_count) {
    const Type *row = merger->file->row_type;
    TRY(widen(merger, root, row));
    for (uint32_t i = 0; i < row->field_count; i++) {
        MergedSchema *column;
        TRY(find_child(merger, root, row->fields[i].name, &column));
        for (uint32_t j = 0; j < replaced_count; j++) {
            if (!str_equal_nocase(replaced[j].name, column->name)) continue;
            column->type = replaced[j].type;
            column->is_fixed = true;
        }
        if (!column->is_fixed) TRY(merge(merger, column, row->fields[i].type));
    }
    return STATUS_OK;
}

Status merged_schema_new(Arena *arena, Error *error, const DataFile *const *files, uint32_t file_count,
                         const Field *replaced, uint32_t replaced_count, MergedSchema **out) {
    TRY(ARENA_NEW(arena, out));
    (*out)->type = type_of(TYPE_NULL);
    for (uint32_t i = 0; i < file_count; i++)
        if (i == 0 || files[i]->row_type != files[i - 1]->row_type)
            TRY(merge_row(&(Merger){arena, error, files[i]}, *out, replaced, replaced_count));
    return finish(arena, *out);
}

const Type *merged_schema_type(const MergedSchema *schema) { return schema->type; }

uint32_t merged_schema_find(const MergedSchema *schema, Str name) { return name_index_find(&schema->names, name); }

static Status find_origin(Arena *arena, const MergedSchema *node, const Type *stored, uint32_t field, Origin *out) {
    *out = (Origin){.kind = ORIGIN_STORED, .index = field};
    if (!type_is_nested(stored)) return STATUS_OK;
    Origin *children;
    TRY(ARENA_ZEROS(arena, node->children.count, &children));
    out->children = children;
    for (uint32_t i = 0; i < stored->field_count; i++) {
        uint32_t child = name_index_find(&node->names, stored->fields[i].name);
        TRY(find_origin(arena, node->children.items[child], stored->fields[i].type, i, &children[child]));
    }
    return STATUS_OK;
}

Status merged_schema_origin(Arena *arena, const MergedSchema *schema, uint32_t column, const DataFile *file,
                            uint32_t field, Origin *out) {
    return find_origin(arena, schema->children.items[column], file->row_type->fields[field].type, field, out);
}
