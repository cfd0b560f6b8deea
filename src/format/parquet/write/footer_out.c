/* format/parquet/write/footer_out.c: each group's metadata is encoded as it arrives, but for the places of its page
 * index, which are known only at the end. Numbers given to Thrift are those of fields in parquet.thrift. */
#include "format/parquet/write/footer_out.h"

#include "format/parquet/write/schema_out.h"

#define FORMAT_VERSION 1
#define CREATED_BY "tally version " TALLY_VERSION_TEXT " (build release)" /* in the form that Java's reader parses */

typedef enum BoundaryOrder { BOUNDARY_UNORDERED, BOUNDARY_ASCENDING, BOUNDARY_DESCENDING } BoundaryOrder;

/* Where its parts lie in the writer's three texts. */
typedef struct ChunkRecord {
    ByteRange metadata, column_index, offset_index;
} ChunkRecord;

struct GroupRecord {
    uint64_t offset, bytes, uncompressed_bytes;
    uint32_t row_count, order_count;
    ChunkRecord *chunks;
};

FooterWriter footer_writer(Arena *arena, const Layout *layout, const WriteSchema *schema,
                           const WriteSettings *settings) {
    Text empty = {.arena = arena};
    return (FooterWriter){.arena = arena,
                          .layout = layout,
                          .schema = schema,
                          .settings = settings,
                          .chunks = empty,
                          .column_indexes = empty,
                          .offset_indexes = empty};
}

static ByteRange added_since(const Text *text, size_t start) { return (ByteRange){start, text->len - start}; }

/* Column chunks */

static void add_path(Text *text, const WriteNode *node) {
    if (node->depth > 1) add_path(text, node->parent);
    thrift_add_binary(text, node->name);
}

static void put_statistics(ThriftOut *metadata, const WriteNode *leaf, const WrittenChunk *chunk) {
    ThriftOut out = thrift_put_struct(metadata, 12);
    thrift_put_i64(&out, 3, chunk->null_count);
    /* A dictionary tells apart floats that are equal. */
    if (chunk->distinct_count && !type_is_float(leaf->type)) thrift_put_i64(&out, 4, chunk->distinct_count);
    if (chunk->has_bounds) {
        thrift_put_binary(&out, 5, chunk->bounds.max);
        thrift_put_binary(&out, 6, chunk->bounds.min);
        thrift_put_boolean(&out, 7, chunk->bounds.max_is_exact);
        thrift_put_boolean(&out, 8, chunk->bounds.min_is_exact);
    }
    if (type_is_float(leaf->type)) thrift_put_i64(&out, 9, chunk->nan_count);
    thrift_end(&out);
}

static void add_page_count(Text *text, PageType type, Encoding encoding, uint32_t count) {
    ThriftOut out = {.text = text};
    thrift_put_i32(&out, 1, type);
    thrift_put_i32(&out, 2, encoding);
    thrift_put_i32(&out, 3, count);
    thrift_end(&out);
}

static ByteRange add_metadata(Text *text, Codec codec, const WriteNode *leaf, const WrittenChunk *chunk,
                              uint64_t offset) {
    static const uint8_t codec_numbers[] = {
        [CODEC_SNAPPY] = 1, [CODEC_GZIP] = 2, [CODEC_BROTLI] = 4, [CODEC_ZSTD] = 6, [CODEC_LZ4] = 7};
    size_t start = text->len;
    bool has_dictionary = encoding_is_dictionary(chunk->encoding);
    ThriftOut out = {.text = text};
    thrift_put_i32(&out, 1, leaf->stored);
    thrift_put_list(&out, 2, THRIFT_I32, 2 + has_dictionary);
    if (has_dictionary) thrift_add_integer(text, ENCODING_PLAIN);
    thrift_add_integer(text, ENCODING_RLE);
    thrift_add_integer(text, chunk->encoding);
    thrift_put_list(&out, 3, THRIFT_BINARY, leaf->depth);
    add_path(text, leaf);
    thrift_put_i32(&out, 4, codec_numbers[codec]);
    thrift_put_i64(&out, 5, chunk->position_count);
    thrift_put_i64(&out, 6, chunk->uncompressed_bytes);
    thrift_put_i64(&out, 7, chunk->bytes.len);
    thrift_put_i64(&out, 9, offset + chunk->pages.items[0].offset);
    if (has_dictionary) thrift_put_i64(&out, 11, offset);
    put_statistics(&out, leaf, chunk);
    thrift_put_list(&out, 13, THRIFT_STRUCT, 1 + has_dictionary);
    if (has_dictionary) add_page_count(text, PAGE_DICTIONARY, ENCODING_PLAIN, 1);
    add_page_count(text, PAGE_DATA, chunk->encoding, chunk->pages.count);
    thrift_end(&out);
    return added_since(text, start);
}

/* The page index */

static BoundaryOrder boundary_order(const WriteNode *leaf, const WrittenChunk *chunk) {
    bool rises = false, falls = false;
    const StoredBounds *last = NULL;
    for (const WrittenPage *page = chunk->pages.items; page < chunk->pages.items + chunk->pages.count; page++) {
        if (!page->has_bounds) continue;
        int low = last ? extremes_compare(leaf, page->bounds.min, last->min) : 0;
        int high = last ? extremes_compare(leaf, page->bounds.max, last->max) : 0;
        rises |= low > 0 || high > 0;
        falls |= low < 0 || high < 0;
        last = &page->bounds;
    }
    return !falls ? BOUNDARY_ASCENDING : !rises ? BOUNDARY_DESCENDING : BOUNDARY_UNORDERED;
}

/* A chunk that has values but no bounds has none. */
static ByteRange add_column_index(Text *text, const WriteNode *leaf, const WrittenChunk *chunk) {
    if (!chunk->has_bounds && chunk->null_count < chunk->position_count) return (ByteRange){0};
    const WrittenPage *pages = chunk->pages.items;
    uint32_t count = chunk->pages.count;
    size_t start = text->len;
    ThriftOut out = {.text = text};
    thrift_put_list(&out, 1, THRIFT_TRUE, count);
    for (uint32_t i = 0; i < count; i++) text_add_char(text, pages[i].has_bounds ? THRIFT_FALSE : THRIFT_TRUE);
    thrift_put_list(&out, 2, THRIFT_BINARY, count);
    for (uint32_t i = 0; i < count; i++) thrift_add_binary(text, pages[i].bounds.min);
    thrift_put_list(&out, 3, THRIFT_BINARY, count);
    for (uint32_t i = 0; i < count; i++) thrift_add_binary(text, pages[i].bounds.max);
    thrift_put_i32(&out, 4, boundary_order(leaf, chunk));
    thrift_put_list(&out, 5, THRIFT_I64, count);
    for (uint32_t i = 0; i < count; i++) thrift_add_integer(text, pages[i].null_count);
    if (type_is_float(leaf->type)) {
        thrift_put_list(&out, 8, THRIFT_I64, count);
        for (uint32_t i = 0; i < count; i++) thrift_add_integer(text, 0); /* NaNs */
    }
    thrift_end(&out);
    return added_since(text, start);
}

static ByteRange add_offset_index(Text *text, const WrittenChunk *chunk, uint64_t offset) {
    size_t start = text->len;
    ThriftOut out = {.text = text};
    thrift_put_list(&out, 1, THRIFT_STRUCT, chunk->pages.count);
    for (const WrittenPage *page = chunk->pages.items; page < chunk->pages.items + chunk->pages.count; page++) {
        ThriftOut location = {.text = text};
        thrift_put_i64(&location, 1, offset + page->offset);
        thrift_put_i32(&location, 2, page->bytes);
        thrift_put_i64(&location, 3, page->first_row);
        thrift_end(&location);
    }
    thrift_end(&out);
    return added_since(text, start);
}

/* Row groups */

/* How many of the sort keys, from the first, Parquet orders as Tally does. */
static uint32_t count_stated_keys(const FooterWriter *writer, const WrittenChunk *chunks) {
    uint32_t count = 0;
    for (; count < writer->schema->order_count; count++) {
        const WriteNode *key = &writer->layout->root.children[writer->schema->order[count].source_index];
        if (key->shape != SHAPE_LEAF || key->type->id == TYPE_INTERVAL || chunks[key->first_leaf].nan_count) break;
    }
    return count;
}

Status footer_add_group(FooterWriter *writer, const WrittenChunk *chunks, uint32_t row_count, uint64_t offset) {
    GroupRecord *group;
    TRY(ARENA_NEW(writer->arena, &group));
    *group = (GroupRecord){.offset = offset, .row_count = row_count, .order_count = count_stated_keys(writer, chunks)};
    TRY(ARENA_ARRAY(writer->arena, writer->layout->leaves.count, &group->chunks));
    for (uint32_t i = 0; i < writer->layout->leaves.count; i++) {
        const WriteNode *leaf = writer->layout->leaves.items[i];
        group->chunks[i] = (ChunkRecord){
            add_metadata(&writer->chunks, writer->settings->codec, leaf, &chunks[i], offset + group->bytes),
            add_column_index(&writer->column_indexes, leaf, &chunks[i]),
            add_offset_index(&writer->offset_indexes, &chunks[i], offset + group->bytes),
        };
        group->bytes += chunks[i].bytes.len;
        group->uncompressed_bytes += chunks[i].uncompressed_bytes;
    }
    if (writer->chunks.failed || writer->column_indexes.failed || writer->offset_indexes.failed) return STATUS_MEMORY;
    writer->row_count += row_count;
    return LIST_PUSH(writer->arena, &writer->groups, group);
}

static void add_chunk(Text *text, const FooterWriter *writer, const ChunkRecord *chunk, uint64_t index_offset) {
    ThriftOut out = {.text = text};
    thrift_put_i64(&out, 2, 0);
    thrift_put_field(&out, 3, THRIFT_STRUCT);
    text_add(text, (Str){writer->chunks.ptr + chunk->metadata.offset, chunk->metadata.bytes});
    thrift_put_i64(&out, 4, index_offset + writer->column_indexes.len + chunk->offset_index.offset);
    thrift_put_i32(&out, 5, (int64_t)chunk->offset_index.bytes);
    if (chunk->column_index.bytes) {
        thrift_put_i64(&out, 6, index_offset + chunk->column_index.offset);
        thrift_put_i32(&out, 7, (int64_t)chunk->column_index.bytes);
    }
    thrift_end(&out);
}

static void add_group(Text *text, const FooterWriter *writer, const GroupRecord *group, uint64_t index_offset) {
    const Layout *layout = writer->layout;
    ThriftOut out = {.text = text};
    thrift_put_list(&out, 1, THRIFT_STRUCT, layout->leaves.count);
    for (uint32_t i = 0; i < layout->leaves.count; i++) add_chunk(text, writer, &group->chunks[i], index_offset);
    thrift_put_i64(&out, 2, group->uncompressed_bytes);
    thrift_put_i64(&out, 3, group->row_count);
    if (group->order_count) thrift_put_list(&out, 4, THRIFT_STRUCT, group->order_count);
    for (uint32_t i = 0; i < group->order_count; i++) {
        const SplitOrder *order = &writer->schema->order[i];
        ThriftOut key = {.text = text};
        thrift_put_i32(&key, 1, layout->root.children[order->source_index].first_leaf);
        thrift_put_boolean(&key, 2, order->descending);
        thrift_put_boolean(&key, 3, order->nulls_first);
        thrift_end(&key);
    }
    thrift_put_i64(&out, 5, group->offset);
    thrift_put_i64(&out, 6, group->bytes);
    thrift_end(&out);
}

static void add_footer(Text *text, const FooterWriter *writer, uint64_t index_offset) {
    const WriteSettings *settings = writer->settings;
    ThriftOut out = {.text = text};
    thrift_put_i32(&out, 1, FORMAT_VERSION);
    schema_put(&out, 2, writer->layout);
    thrift_put_i64(&out, 3, writer->row_count);
    thrift_put_list(&out, 4, THRIFT_STRUCT, writer->groups.count);
    for (uint32_t i = 0; i < writer->groups.count; i++) add_group(text, writer, writer->groups.items[i], index_offset);
    if (settings->key_values.count) thrift_put_list(&out, 5, THRIFT_STRUCT, settings->key_values.count);
    for (uint32_t i = 0; i < settings->key_values.count; i++) {
        ThriftOut pair = {.text = text};
        thrift_put_binary(&pair, 1, settings->key_values.items[i].key);
        thrift_put_binary(&pair, 2, settings->key_values.items[i].value);
        thrift_end(&pair);
    }
    thrift_put_binary(&out, 6, STR(CREATED_BY));
    thrift_put_list(&out, 7, THRIFT_STRUCT, writer->layout->leaves.count);
    for (uint32_t i = 0; i < writer->layout->leaves.count; i++) {
        ThriftOut order = {.text = text};
        thrift_put_empty(&order, ORDER_OF_TYPE);
        thrift_end(&order);
    }
    thrift_end(&out);
}

Status footer_finish(FooterWriter *writer, Error *error, uint64_t offset, Str *out) {
    Text tail = {.arena = writer->arena};
    text_add(&tail, (Str){writer->column_indexes.ptr, writer->column_indexes.len});
    text_add(&tail, (Str){writer->offset_indexes.ptr, writer->offset_indexes.len});
    size_t start = tail.len;
    add_footer(&tail, writer, offset);
    if (tail.len - start > INT32_MAX) {
        error_hint(error, "Raise ROW_GROUP_SIZE.");
        return error_set(error, STATUS_LIMIT, "the footer is larger than Parquet's limit of 2 GB");
    }
    uint32_t footer_bytes = (uint32_t)(tail.len - start);
    text_add(&tail, (Str){(const char *)&footer_bytes, sizeof footer_bytes});
    text_add(&tail, STR(PARQUET_MAGIC));
    return text_finish(&tail, out);
}
