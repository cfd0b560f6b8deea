#include "format/parquet/write/layout.h"

#include <stdlib.h>

#include "base/limits.h"
#include "types/coerce.h"
#include "types/variant.h"
#include "variant/shredding.h"

#define DECIMAL_I32_DIGITS 9
#define INTERVAL_STORED_BYTES 12
#define PORTABLE_DEPTH 96 /* Automatic shredding keeps a schema within this, as some readers refuse deeper ones. */

typedef struct Builder {
    Arena *arena, *scratch;
    Error *error;
    const WriteSettings *settings;
    Layout *layout;
    uint32_t batch_count; /* in the sample */
    Text path;            /* the names of the column and struct fields that are being built, with dots between */
    bool *is_used;        /* for each of the user's shreddings */
} Builder;

static Status open_group(Builder *builder, WriteNode *node, NodeShape shape, uint32_t child_count) {
    node->shape = shape;
    node->child_count = child_count;
    return ARENA_ZEROS(builder->arena, child_count, &node->children);
}

/* Children are begun in order, each after the last is complete. */
static WriteNode *begin_child(Builder *builder, WriteNode *parent, uint32_t index, Str name, Repetition repeats) {
    builder->layout->node_count++;
    parent->children[index] = (WriteNode){
        .name = name,
        .repeats = repeats,
        .repetition = (Level)(parent->repetition + (repeats == REPETITION_REPEATED)),
        .definition = (Level)(parent->definition + (repeats != REPETITION_REQUIRED)),
        .parent = parent,
        .depth = parent->depth + 1,
        .first_leaf = builder->layout->leaves.count,
    };
    return &parent->children[index];
}

static Stored stored_as(const Type *type) {
    if (type->id == TYPE_BOOLEAN) return STORED_BOOLEAN;
    if (type->id == TYPE_NULL || (type->id == TYPE_DECIMAL && type->precision <= DECIMAL_I32_DIGITS))
        return STORED_INT32;
    switch (type->physical) {
    case PHYSICAL_I64:
    case PHYSICAL_U64: return STORED_INT64;
    case PHYSICAL_F32: return STORED_FLOAT;
    case PHYSICAL_F64: return STORED_DOUBLE;
    case PHYSICAL_STRING: return STORED_BYTES;
    case PHYSICAL_I128:
    case PHYSICAL_INTERVAL: return STORED_FIXED_BYTES;
    default: return STORED_INT32;
    }
}

static Status build_leaf(Builder *builder, WriteNode *node, const Type *type) {
    if (builder->layout->leaves.count == LIMIT_COLUMNS)
        return error_set(builder->error, STATUS_LIMIT, "more columns than the limit of %u", LIMIT_COLUMNS);
    node->type = type;
    node->stored = stored_as(type);
    if (node->stored == STORED_FIXED_BYTES)
        node->fixed_bytes = type->id == TYPE_INTERVAL ? INTERVAL_STORED_BYTES : sizeof(Int128);
    return LIST_PUSH(builder->arena, &builder->layout->leaves, node);
}

static Status open_list(Builder *builder, WriteNode *node, Repetition repeats, WriteNode **element) {
    TRY(open_group(builder, node, SHAPE_LIST, 1));
    WriteNode *repeated = begin_child(builder, node, 0, STR("list"), REPETITION_REPEATED);
    TRY(open_group(builder, repeated, SHAPE_GROUP, 1));
    *element = begin_child(builder, repeated, 0, STR("element"), repeats);
    return STATUS_OK;
}

/* Variants */

static bool is_shredded(const Type *type) { return type->id != TYPE_VARIANT && type->id != TYPE_NULL; }

static int compare_names(const void *a, const void *b) {
    return str_compare(((const Field *)a)->name, ((const Field *)b)->name);
}

static Status build_typed(Builder *builder, WriteNode *node, const Type *type);

/* The group's last children: `value`, and `typed_value` if it is shredded. */
static Status build_halves(Builder *builder, WriteNode *group, uint32_t index, const Type *type) {
    bool is_whole = group->shape == SHAPE_VARIANT && !is_shredded(type);
    WriteNode *value =
        begin_child(builder, group, index, STR("value"), is_whole ? REPETITION_REQUIRED : REPETITION_OPTIONAL);
    TRY(build_leaf(builder, value, type_of(TYPE_BLOB)));
    if (!is_shredded(type)) return STATUS_OK;
    return build_typed(builder, begin_child(builder, group, index + 1, STR("typed_value"), REPETITION_OPTIONAL), type);
}

static Status build_wrapper(Builder *builder, WriteNode *node, const Type *type) {
    TRY(open_group(builder, node, SHAPE_GROUP, 1 + is_shredded(type)));
    return build_halves(builder, node, 0, type);
}

static Status build_object(Builder *builder, WriteNode *node, const Type *type) {
    Field *fields;
    Str *keys;
    TRY(ARENA_COPY(builder->scratch, type->fields, type->field_count, &fields));
    TRY(ARENA_ARRAY(builder->arena, type->field_count, &keys));
    qsort(fields, type->field_count, sizeof *fields, compare_names);
    TRY(open_group(builder, node, SHAPE_GROUP, type->field_count));
    node->keys = keys;
    for (uint32_t i = 0; i < type->field_count; i++) {
        VariantBuilder key = variant_builder(builder->arena);
        variant_add_string(&key, fields[i].name);
        TRY(variant_finish(&key, builder->error, &keys[i]));
        TRY(build_wrapper(builder, begin_child(builder, node, i, fields[i].name, REPETITION_REQUIRED), fields[i].type));
    }
    return STATUS_OK;
}

static Status build_typed(Builder *builder, WriteNode *node, const Type *type) {
    if (type->id == TYPE_STRUCT) return build_object(builder, node, type);
    if (type->id == TYPE_LIST) {
        WriteNode *element;
        TRY(open_list(builder, node, REPETITION_REQUIRED, &element));
        return build_wrapper(builder, element, type_element(type));
    }
    if (shredding_allows(type)) return build_leaf(builder, node, type);
    error_hint(builder->error, "Give that part the type VARIANT, to store it unshredded.");
    return error_set(builder->error, STATUS_BIND, "a Variant cannot be shredded as %s",
                     type_name(builder->scratch, type));
}

static Status choose_shredding(Builder *builder, const WriteNode *node, const Vector *sample, const Type **out) {
    const WriteSettings *settings = builder->settings;
    Str path;
    TRY(text_finish(&builder->path, &path));
    for (uint32_t i = 0; i < settings->shreddings.count; i++) {
        if (!str_equal_nocase(settings->shreddings.items[i].name, path)) continue;
        builder->is_used[i] = true;
        *out = settings->shreddings.items[i].type;
        if (node->depth + 2 * (*out)->depth < LIMIT_NESTING) return STATUS_OK;
        return error_set(builder->error, STATUS_LIMIT,
                         "the shredding of \"%s\" nests deeper than the limit of %u levels", path.ptr, LIMIT_NESTING);
    }
    *out = type_of(TYPE_VARIANT);
    if (!settings->shreds || node->depth >= PORTABLE_DEPTH) return STATUS_OK;
    ShreddingLimits limits = {.leaves = settings->shredding_max_leaves, .levels = PORTABLE_DEPTH - node->depth};
    return shredding_choose(builder->arena, builder->scratch, sample, builder->batch_count, limits, out);
}

static Status build_variant(Builder *builder, WriteNode *node, const Vector *sample) {
    const Type *type;
    TRY(choose_shredding(builder, node, sample, &type));
    TRY(open_group(builder, node, SHAPE_VARIANT, 2 + is_shredded(type)));
    TRY(build_leaf(builder, begin_child(builder, node, 0, STR("metadata"), REPETITION_REQUIRED), type_of(TYPE_BLOB)));
    return build_halves(builder, node, 1, type);
}

/* Columns. A sample is a vector for each batch, or NULL where there is no Variant below. */

static Status sample_of_child(Builder *builder, const Type *type, const Vector *sample, uint32_t index, Vector **out) {
    *out = NULL;
    if (!sample || !type_contains(type->fields[index].type, TYPE_VARIANT)) return STATUS_OK;
    TRY(ARENA_ARRAY(builder->scratch, builder->batch_count, out));
    for (uint32_t i = 0; i < builder->batch_count; i++) (*out)[i] = sample[i].children[index];
    return STATUS_OK;
}

static Status build_value(Builder *builder, WriteNode *node, const Type *type, const Vector *sample);

static Status build_part(Builder *builder, WriteNode *node, const Type *whole, const Vector *sample, uint32_t index) {
    Vector *part;
    TRY(sample_of_child(builder, whole, sample, index, &part));
    return build_value(builder, node, whole->fields[index].type, part);
}

/* Readers find a column by its path, so the fields of `row(...)` need names. They get those that they have in Arrow. */
static Status name_by_position(Arena *arena, uint32_t index, Str *out) {
    Text name = {.arena = arena};
    text_printf(&name, "element%u", index + 1);
    return text_finish(&name, out);
}

static Status build_struct(Builder *builder, WriteNode *node, const Type *type, const Vector *sample) {
    if (!type->field_count)
        return error_set(builder->error, STATUS_UNSUPPORTED, "Parquet cannot store \"%.*s\", a struct without fields",
                         STR_ARG(node->name));
    TRY(open_group(builder, node, SHAPE_GROUP, type->field_count));
    size_t path_bytes = builder->path.len;
    for (uint32_t i = 0; i < type->field_count; i++) {
        Str name = type->fields[i].name;
        if (node->parent && type_is_unnamed_struct(type)) TRY(name_by_position(builder->arena, i, &name));
        if (node->parent) text_add_char(&builder->path, '.');
        text_add(&builder->path, name);
        TRY(build_part(builder, begin_child(builder, node, i, name, REPETITION_OPTIONAL), type, sample, i));
        builder->path.len = path_bytes;
    }
    return STATUS_OK;
}

static Status build_map(Builder *builder, WriteNode *node, const Type *type, const Vector *sample) {
    Vector *entries;
    TRY(sample_of_child(builder, type, sample, 0, &entries));
    TRY(open_group(builder, node, SHAPE_MAP, 1));
    WriteNode *entry = begin_child(builder, node, 0, STR("key_value"), REPETITION_REPEATED);
    TRY(open_group(builder, entry, SHAPE_GROUP, 2));
    TRY(build_part(builder, begin_child(builder, entry, 0, STR("key"), REPETITION_REQUIRED), type_element(type),
                   entries, 0));
    return build_part(builder, begin_child(builder, entry, 1, STR("value"), REPETITION_OPTIONAL), type_element(type),
                      entries, 1);
}

static Status build_value(Builder *builder, WriteNode *node, const Type *type, const Vector *sample) {
    WriteNode *element;
    switch (type->id) {
    case TYPE_STRUCT: return build_struct(builder, node, type, sample);
    case TYPE_MAP: return build_map(builder, node, type, sample);
    case TYPE_VARIANT: return build_variant(builder, node, sample);
    case TYPE_LIST:
        TRY(open_list(builder, node, REPETITION_OPTIONAL, &element));
        return build_part(builder, element, type, sample, 0);
    default: return build_leaf(builder, node, type);
    }
}

static uint32_t count_leaves(WriteNode *node) {
    node->leaf_count = node->shape == SHAPE_LEAF;
    for (uint32_t i = 0; i < node->child_count; i++) node->leaf_count += count_leaves(&node->children[i]);
    return node->leaf_count;
}

static Status build_root(Builder *builder, const WriteSchema *schema, const RowGroupRows *sample) {
    const FieldList *shreddings = &builder->settings->shreddings;
    Type row = {.id = TYPE_STRUCT, .field_count = schema->column_count, .fields = schema->columns};
    Vector *rows;
    TRY(ARENA_ZEROS(builder->scratch, shreddings->count, &builder->is_used));
    TRY(ARENA_ARRAY(builder->scratch, sample->batch_count, &rows));
    for (uint32_t i = 0; i < sample->batch_count; i++) rows[i] = (Vector){.children = sample->batches[i].columns};
    TRY(build_struct(builder, &builder->layout->root, &row, rows));
    count_leaves(&builder->layout->root);
    for (uint32_t i = 0; i < shreddings->count; i++)
        if (!builder->is_used[i])
            return error_set(builder->error, STATUS_BIND, "SHREDDING names \"%.*s\", which is not a VARIANT column",
                             STR_ARG(shreddings->items[i].name));
    return STATUS_OK;
}

Status layout_build(Arena *arena, Error *error, const WriteSchema *schema, const WriteSettings *settings,
                    const RowGroupRows *sample, Layout *out) {
    Arena scratch;
    arena_init(&scratch, arena->budget);
    *out = (Layout){.root.name = STR("schema"), .node_count = 1};
    Builder builder = {.arena = arena,
                       .scratch = &scratch,
                       .error = error,
                       .settings = settings,
                       .layout = out,
                       .batch_count = sample->batch_count,
                       .path.arena = &scratch};
    Status status = build_root(&builder, schema, sample);
    arena_destroy(&scratch);
    return status;
}

Status layout_check(Arena *arena, Error *error, const WriteSchema *schema, const WriteSettings *settings) {
    Layout unused;
    return layout_build(arena, error, schema, settings, &(RowGroupRows){0}, &unused);
}
