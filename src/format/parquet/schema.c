/* format/parquet/schema.c: from the footer's depth-first list of elements to the tree of columns.
 *
 * Lists and maps follow the backward-compatibility rules of the specification's LogicalTypes.md. A group that is
 * annotated as one but has the wrong shape is read as the struct that it is. */
#include "format/parquet/schema.h"

#include <stdio.h>

#include "base/limits.h"
#include "format/field_names.h"
#include "format/parquet/element.h"
#include "format/parquet/variant_group.h"
#include "types/characters.h"

typedef struct Builder {
    const OpenContext *context;
    ParquetOptions options;
    const SchemaElement *next, *end;
    LIST_OF(const SchemaNode *) leaves;
    bool in_variant;
} Builder;

/* Where a node stands. */
typedef struct Place {
    const SchemaNode *parent;
    NodeLevels levels;
    uint32_t depth;
} Place;

static Status fail_damaged(Error *error) { return error_set(error, STATUS_CORRUPT, "the schema is damaged"); }

static Status take_element(Builder *builder, const SchemaElement **out) {
    if (builder->next == builder->end) return fail_damaged(builder->context->error);
    const SchemaElement *element = *out = builder->next++;
    bool sound = element->child_count <= builder->end - builder->next && element->repetition <= REPETITION_REPEATED &&
                 str_is_utf8(element->name);
    return sound ? STATUS_OK : fail_damaged(builder->context->error);
}

static Status begin_node(Builder *builder, Place place, SchemaNode *node) {
    node->parent = place.parent;
    node->levels = place.levels;
    node->first_leaf = builder->leaves.count;
    if (place.depth <= LIMIT_NESTING + 1) return STATUS_OK; /* The row itself is not a level of nesting. */
    return error_set(builder->context->error, STATUS_LIMIT, "the schema is nested deeper than the limit of %u levels",
                     LIMIT_NESTING);
}

static Place element_place(const SchemaNode *list, Place place) {
    Level defined = (Level)(place.levels.valid_at + 1);
    return (Place){list, {(Level)(place.levels.repetition + 1), defined, defined}, place.depth + 1};
}

static Status new_child(Builder *builder, SchemaNode *list, SchemaNode **out) {
    TRY(ARENA_NEW(builder->context->arena, out));
    list->children = *out;
    return STATUS_OK;
}

static Status build_field(Builder *builder, Place place, SchemaNode *node);

static Status build_leaf(Builder *builder, const SchemaElement *element, SchemaNode *node) {
    const OpenContext *context = builder->context;
    if (builder->leaves.count == LIMIT_COLUMNS)
        return error_set(context->error, STATUS_LIMIT, "more columns than the limit of %u", LIMIT_COLUMNS);
    SchemaElement leaf = *element;
    ParquetOptions options = builder->options;
    if (builder->in_variant) {
        options.binary_as_string = false;
        if (variant_group_holds_encoding(element)) leaf.annotation = (Annotation){0};
    }
    Status status = element_leaf_type(context->arena, context->error, &leaf, options, &node->format, &node->type);
    node->logical = node->type;
    if (status != STATUS_OK) {
        schema_locate_error(node, context->error);
        return status;
    }
    return LIST_PUSH(context->arena, &builder->leaves, node);
}

static Status build_struct(Builder *builder, const SchemaElement *element, Place place, SchemaNode *node) {
    const OpenContext *context = builder->context;
    uint32_t count = (uint32_t)MAX(element->child_count, 0);
    SchemaNode *children;
    Field *fields;
    TRY(ARENA_ZEROS(context->arena, count, &children));
    TRY(ARENA_ARRAY(context->scratch, count, &fields));
    for (uint32_t i = 0; i < count; i++) {
        TRY(build_field(builder, (Place){node, place.levels, place.depth + 1}, &children[i]));
        fields[i] = (Field){children[i].name, children[i].type};
    }
    node->children = children;
    if (!builder->in_variant) TRY(fields_make_distinct(context->arena, context->scratch, fields, count));
    TRY(type_struct(context->arena, fields, count, &node->type));

    bool holds_variant = false;
    for (uint32_t i = 0; i < count; i++) {
        holds_variant |= children[i].logical != children[i].type;
        fields[i].type = children[i].logical;
    }
    node->logical = node->type;
    return holds_variant ? type_struct(context->arena, fields, count, &node->logical) : STATUS_OK;
}

static Status build_variant(Builder *builder, const SchemaElement *element, Place place, SchemaNode *node) {
    builder->in_variant = true;
    TRY(build_struct(builder, element, place, node));
    builder->in_variant = false;
    node->logical = type_of(TYPE_VARIANT);
    return variant_group_find_fault(builder->context, element, node, &node->fault);
}

static Status set_list_type(Arena *arena, SchemaNode *node) {
    const SchemaNode *element = node->children;
    TRY(type_list(arena, element->type, &node->type));
    node->logical = node->type;
    return element->logical == element->type ? STATUS_OK : type_list(arena, element->logical, &node->logical);
}

static Status set_map_type(Arena *arena, SchemaNode *node, SchemaNode *entry) {
    const SchemaNode *key = &entry->children[0], *value = &entry->children[1];
    TRY(type_map(arena, key->type, value->type, &node->type));
    node->logical = node->type;
    if (entry->logical != entry->type) TRY(type_map(arena, key->logical, value->logical, &node->logical));
    entry->type = type_element(node->type);
    entry->logical = type_element(node->logical);
    return STATUS_OK;
}

/* Whether the repeated group of a LIST only wraps the element, rather than being it. */
static bool wraps_element(const Builder *builder, const SchemaElement *list, const SchemaElement *repeated) {
    if (repeated->child_count != 1 || builder->next->repetition == REPETITION_REPEATED) return false;
    Str name = repeated->name;
    size_t stem = list->name.len;
    bool is_tuple = name.len > stem && str_equal((Str){name.ptr, stem}, list->name) &&
                    str_equal((Str){name.ptr + stem, name.len - stem}, STR("_tuple"));
    return !is_tuple && !str_equal(name, STR("array"));
}

static Status build_value(Builder *builder, const SchemaElement *element, Place place, SchemaNode *node);

/* A map without values is read as a list of its keys. */
static Status build_collection(Builder *builder, const SchemaElement *element, Place place, SchemaNode *node) {
    Arena *arena = builder->context->arena;
    const SchemaElement *repeated;
    SchemaNode *child;
    TRY(take_element(builder, &repeated));
    TRY(new_child(builder, node, &child));
    Place inside = element_place(node, place);
    if (element->annotation.logical == LOGICAL_MAP && repeated->child_count == 2) {
        TRY(begin_node(builder, inside, child));
        TRY(build_struct(builder, repeated, inside, child));
        child->leaf_count = builder->leaves.count - child->first_leaf;
        return set_map_type(arena, node, child);
    }
    TRY(wraps_element(builder, element, repeated) ? build_field(builder, inside, child)
                                                  : build_value(builder, repeated, inside, child));
    child->name = (Str){0};
    return set_list_type(arena, node);
}

/* One occurrence of the element, whose repetition `place` already accounts for. */
static Status build_value(Builder *builder, const SchemaElement *element, Place place, SchemaNode *node) {
    TRY(begin_node(builder, place, node));
    Logical logical = element->annotation.logical;
    bool is_collection = (logical == LOGICAL_LIST || logical == LOGICAL_MAP) && element->child_count == 1 &&
                         builder->next->repetition == REPETITION_REPEATED;
    if (is_collection)
        TRY(build_collection(builder, element, place, node));
    else if (!builder->in_variant && variant_group_starts_at(element, builder->end))
        TRY(build_variant(builder, element, place, node));
    else if (element->child_count > 0)
        TRY(build_struct(builder, element, place, node));
    else if (element->stored >= 0)
        TRY(build_leaf(builder, element, node));
    else
        node->logical = node->type = type_of(TYPE_NULL);
    node->leaf_count = builder->leaves.count - node->first_leaf;
    return STATUS_OK;
}

static Status build_field(Builder *builder, Place place, SchemaNode *node) {
    const SchemaElement *element;
    TRY(take_element(builder, &element));
    node->name = element->name;
    node->field_id = element->field_id;
    if (element->repetition == REPETITION_OPTIONAL) place.levels.valid_at++;
    if (element->repetition != REPETITION_REPEATED) return build_value(builder, element, place, node);

    /* A repeated field outside any LIST is a list that cannot be NULL. */
    SchemaNode *child;
    TRY(begin_node(builder, place, node));
    TRY(new_child(builder, node, &child));
    TRY(build_value(builder, element, element_place(node, place), child));
    node->leaf_count = child->leaf_count;
    return set_list_type(builder->context->arena, node);
}

Status schema_parse(const OpenContext *context, ParquetOptions options, Str encoded, const Schema **out) {
    Schema *schema;
    TRY(ARENA_NEW(context->arena, &schema));
    TRY(str_copy(context->arena, encoded, &schema->encoded)); /* Names point into this copy. */
    Thrift in = {.at = (const uint8_t *)schema->encoded.ptr, .end = (const uint8_t *)schema->encoded.ptr + encoded.len};
    ThriftType item;
    uint32_t count = thrift_list(&in, THRIFT_LIST, &item);
    if (item != THRIFT_STRUCT) return fail_damaged(context->error);
    SchemaElement *elements;
    TRY(ARENA_ARRAY(context->scratch, count, &elements));
    for (uint32_t i = 0; i < count; i++) element_parse(&in, &elements[i]);

    Builder builder = {.context = context, .options = options, .next = elements, .end = elements + count};
    const SchemaElement *root;
    TRY(take_element(&builder, &root));
    TRY(build_struct(&builder, root, (Place){0}, &schema->root));
    if (in.failed || builder.next != builder.end) return fail_damaged(context->error);
    schema->root.leaf_count = builder.leaves.count;
    schema->leaves = builder.leaves.items;
    *out = schema;
    return STATUS_OK;
}

/* Returns the length that the path would have, if there were room. */
static size_t write_path(const SchemaNode *node, char *path, size_t room) {
    size_t len = node->parent ? write_path(node->parent, path, room) : 0;
    if (len >= room || !node->name.len) return len;
    return len + (size_t)snprintf(path + len, room - len, "%s%.*s", len ? "." : "", STR_ARG(node->name));
}

void schema_write_path(const SchemaNode *node, char *path, size_t room) {
    path[0] = '\0';
    write_path(node, path, room);
}

void schema_locate_error(const SchemaNode *node, Error *error) {
    char path[sizeof error->message];
    schema_write_path(node, path, sizeof path);
    error_prefix(error, "column \"%s\"", path);
}
