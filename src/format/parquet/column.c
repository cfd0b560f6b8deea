/* format/parquet/column.c: assembling lists and structs from their leaves.
 *
 * Any leaf below a list or struct knows its shape, so each takes its levels from one leaf that is read anyway, its
 * guide. When the query wants none, the smallest is read for its levels alone. */
#include "format/parquet/column.h"

#include "format/parquet/repeated_keys.h"

typedef struct Feed Feed;
struct Feed {
    LeafReader *reader;
    LeafRows rows;
    Feed *next;
};

/* A part of the column, in the table's type. Without a node it is constant. */
typedef struct Part Part;
struct Part {
    const Type *type;
    const SchemaNode *node;
    const Feed *guide; /* none for a struct that cannot be NULL, and of which nothing is read */
    Part *children;
    const Adapter *adapter;
    Vector constant;   /* made once, since a shredded Variant may have thousands of parts that are not read */
    bool has_fallback; /* that constant is not NULL */
};

struct ColumnReader {
    ReadContext *context;
    Part root;
    Feed *feeds;
    LeafList *leaves; /* while it is being opened */
};

static Status open_feed(ColumnReader *column, const SchemaNode *leaf, const Type *type, const Feed **out) {
    ReadContext *context = column->context;
    Feed *feed;
    TRY(ARENA_NEW(context->arena, &feed));
    TRY(leaf_open(context, leaf, type, &feed->reader));
    feed->next = column->feeds;
    *out = column->feeds = feed;
    return LIST_PUSH(context->arena, column->leaves, feed->reader);
}

static const SchemaNode *smallest_leaf(const ReadContext *context, const SchemaNode *node) {
    const SchemaNode *const *leaves = context->file->schema->leaves + node->first_leaf, *smallest = leaves[0];
    uint64_t least_bytes = UINT64_MAX;
    for (uint32_t i = 0; i < node->leaf_count; i++) {
        ColumnChunk chunk;
        Error ignored; /* Another leaf may do; if none does, opening the first reports why. */
        if (footer_chunk(&ignored, context->file, context->group, leaves[i], &chunk) != STATUS_OK) continue;
        uint64_t bytes = add_saturating(chunk.pages.bytes, chunk.uncompressed_bytes);
        if (bytes >= least_bytes) continue;
        least_bytes = bytes;
        smallest = leaves[i];
    }
    return smallest;
}

/* Whatever is read of a map, its keys are too: they decide which entries it has. */
static Status add_keys(Arena *arena, const Type *map, const AccessPath **path) {
    AccessPath *wider, *entry, *key = NULL;
    TRY(ARENA_NEW(arena, &wider));
    TRY(access_path_merge(arena, map, *path, wider));
    TRY(access_path_enter(arena, map, 0, wider, &entry));
    if (entry) TRY(access_path_enter(arena, type_element(map), 0, entry, &key));
    if (key) *key = (AccessPath){.used = true, .whole = true};
    *path = wider;
    return STATUS_OK;
}

static Status open_part(ColumnReader *column, const SchemaNode *parent, Origin origin, const AccessPath *path,
                        Part *part) {
    const SchemaNode *node = path && origin.kind == ORIGIN_STORED ? &parent->children[origin.index] : NULL;
    const Type *type = part->type;
    part->has_fallback = path && origin.kind == ORIGIN_FALLBACK && !origin.fallback->is_null;
    if (part->has_fallback) return vector_constant(column->context->arena, origin.fallback, 1, &part->constant);
    if (!node || !node->leaf_count || node->type->id == TYPE_NULL)
        return vector_nulls(column->context->arena, type, 1, &part->constant);
    part->node = node;
    part->adapter = origin.adapter;
    if (!type_is_nested(type)) return open_feed(column, node, part->adapter ? node->type : type, &part->guide);

    if (type->id == TYPE_MAP) TRY(add_keys(column->context->arena, type, &path));
    TRY(ARENA_ZEROS(column->context->arena, type->field_count, &part->children));
    for (uint32_t i = 0; i < type->field_count; i++) {
        Part *child = &part->children[i];
        child->type = type->fields[i].type;
        TRY(open_part(column, node, origin_child(&origin, i), access_path_child(path, i), child));
        if (!part->guide) part->guide = child->guide;
    }
    if (part->guide || (type->physical == PHYSICAL_STRUCT && !node->levels.valid_at)) return STATUS_OK;
    return open_feed(column, smallest_leaf(column->context, node), NULL, &part->guide);
}

Status column_open(ReadContext *context, Origin origin, const Type *type, const AccessPath *path, LeafList *leaves,
                   ColumnReader **out) {
    TRY(ARENA_NEW(context->arena, out));
    **out = (ColumnReader){.context = context, .root.type = type, .leaves = leaves};
    return open_part(*out, &context->file->schema->root, origin, path, &(*out)->root);
}

static Status fail_mismatch(ReadContext *context, const Part *part) {
    Status status = error_set(context->error, STATUS_CORRUPT, "the levels of its leaves disagree");
    schema_locate_error(part->node, context->error);
    return status;
}

/* Where a struct is NULL, so is each of its fields. */
static Status follow_nulls(Arena *arena, const uint8_t *valid, Vector *field) {
    uint32_t *rows, count = field->count, kept = 0;
    TRY(ARENA_ARRAY(arena, count, &rows));
    for (uint32_t i = 0; i < count; i++)
        if (valid[i]) rows[kept++] = i;
    field->count = kept;
    return vector_spread(arena, field, rows, count, field);
}

static Status assemble(ReadContext *context, const Part *part, uint32_t count, Vector *out) {
    const Type *type = part->type;
    if (!part->node) {
        *out = part->constant;
        out->count = count;
        return STATUS_OK;
    }
    if (!type_is_nested(type)) {
        *out = part->guide->rows.values;
        if (out->count != count) return fail_mismatch(context, part);
        Status status =
            part->adapter ? part->adapter->apply(part->adapter, context->scratch, context->error, out) : STATUS_OK;
        if (status != STATUS_OK) schema_locate_error(part->node, context->error);
        return status;
    }
    NodeLevels levels = part->node->levels;
    bool is_list = type->physical == PHYSICAL_LIST;
    Shape shape = {0};
    if (is_list || levels.valid_at > levels.exists_at) {
        Status status = levels_shape(context->scratch, &part->guide->rows.levels, levels, is_list, count, &shape);
        if (status != STATUS_OK) return status == STATUS_CORRUPT ? fail_mismatch(context, part) : status;
    }
    TRY(vector_new(context->scratch, type, 0, out));
    out->count = count;
    out->valid = shape.valid;
    if (is_list) out->data = shape.entries;
    for (uint32_t i = 0; i < type->field_count; i++) {
        TRY(assemble(context, &part->children[i], is_list ? shape.element_count : count, &out->children[i]));
        if (part->children[i].has_fallback && shape.valid)
            TRY(follow_nulls(context->scratch, shape.valid, &out->children[i]));
    }
    return type->id == TYPE_MAP ? maps_keep_last_of_each_key(context->scratch, out) : STATUS_OK;
}

Status column_read(ColumnReader *reader, uint64_t first_row, uint32_t row_count, Vector *out) {
    for (Feed *feed = reader->feeds; feed; feed = feed->next)
        TRY(leaf_read(feed->reader, first_row, row_count, &feed->rows));
    return assemble(reader->context, &reader->root, row_count, out);
}
