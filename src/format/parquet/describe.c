#include "format/parquet/describe.h"

#include <math.h>

#include "format/parquet/statistics.h"
#include "format/parquet/thrift.h"

#define MIN_REPEATS 4

/* A SortingColumn. False unless it is a top-level column. */
static bool read_sorting_column(Thrift *in, ThriftType type, const Schema *schema, SplitOrder *out) {
    int64_t leaf = -1;
    *out = (SplitOrder){0};
    if (!thrift_enter(in, type)) return false;
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        switch (field.id) {
        case 1: leaf = thrift_integer(in, field.type); break;
        case 2: out->descending = thrift_boolean(in, field.type); break;
        case 3: out->nulls_first = thrift_boolean(in, field.type); break;
        default: thrift_skip(in, field.type); break;
        }
    }
    if (in->failed || leaf < 0 || leaf >= schema->root.leaf_count) return false;
    const SchemaNode *node = schema->leaves[leaf];
    if (node->parent != &schema->root || node->levels.repetition) return false;
    out->source_index = (uint32_t)(node - schema->root.children);
    return true;
}

Status describe_group(const DataFile *base, Arena *arena, uint32_t group, Split *out) {
    const ParquetFile *file = (const ParquetFile *)base;
    const uint8_t *encoded = (const uint8_t *)file->encoded_groups.ptr;
    uint32_t offset = file->groups[group].sorting_offset;
    Thrift in = {.at = encoded + offset, .end = encoded + file->encoded_groups.len};
    ThriftType item = THRIFT_STOP;
    LIST_OF(SplitOrder) order = {0};
    for (uint32_t left = offset ? thrift_list(&in, THRIFT_LIST, &item) : 0; left; left--) {
        SplitOrder column;
        if (!read_sorting_column(&in, item, file->schema, &column)) break;
        TRY(LIST_PUSH(arena, &order, column));
        /* Without their nanoseconds some timestamps become equal, and later columns are not sorted among those. */
        if (file->schema->root.children[column.source_index].format.conversion == CONVERT_INT96) break;
    }
    out->row_count = file->groups[group].row_count;
    out->order = order.items;
    out->order_count = order.count;
    return STATUS_OK;
}

/* A column of type NULL stands for its elements too. */
static const SchemaNode *node_of(const ParquetFile *file, StoredField field) {
    const SchemaNode *node = &file->schema->root.children[field.index];
    return field.is_elements && node->type->id == TYPE_LIST ? node->children : node;
}

Status describe_bounds(const DataFile *base, Arena *arena, uint32_t group, StoredField field, const Type *type,
                       Bounds *out) {
    const ParquetFile *file = (const ParquetFile *)base;
    *out = (Bounds){.all_null = true, .no_nulls = true};
    if (!file->groups[group].row_count) return STATUS_OK;
    return statistics_of_group(arena, file, &file->groups[group], node_of(file, field), type, out);
}

/* Few writers count distinct values, but the width of a chunk's dictionary codes shows in its size. */
static double distinct_in_chunk(const SchemaNode *leaf, const ColumnChunk *chunk) {
    if (chunk->statistics.distinct_count > 0) return (double)chunk->statistics.distinct_count;
    if (!chunk->dictionary_bytes || chunk->dictionary_coded_pages < chunk->data_pages) return INFINITY;
    double dictionary_bytes = (double)chunk->dictionary_bytes;
    double bits = 8 * ((double)chunk->uncompressed_bytes - dictionary_bytes) / (double)chunk->value_count;
    if (leaf->levels.repetition) bits -= bit_width(leaf->levels.repetition);
    double by_width = 0.75 * exp2(floor(bits + 0.1));
    return fmax(fmin(fmax(by_width, dictionary_bytes / 32), dictionary_bytes / 2), 2);
}

double describe_distinct(const DataFile *base, StoredField field) {
    const ParquetFile *file = (const ParquetFile *)base;
    const SchemaNode *node = node_of(file, field);
    const RowGroup *group = file->groups;
    while (!group->row_count) group++;
    Error ignored;
    ColumnChunk chunk;
    if (type_is_nested(node->type) || footer_chunk(&ignored, file, group, node, &chunk) != STATUS_OK) return 0;
    double distinct = distinct_in_chunk(node, &chunk);
    return distinct * MIN_REPEATS <= (double)chunk.value_count ? distinct : 0;
}
