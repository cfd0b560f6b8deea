/* format/parquet/leaf.c: walking a leaf's pages.
 *
 * A batch is gathered in steps, each within one page: levels first, then as many values as they promise, packed
 * without gaps for NULLs. Batches ignore page boundaries, so the leaves of a row group stay aligned without looking at
 * one another, and a column that no surviving row needs is never touched. Skipping takes the same steps and keeps
 * nothing. Inside lists, repetition levels are decoded ahead, since only they tell where a row ends. */
#include "format/parquet/leaf.h"

#include "format/parquet/convert.h"
#include "format/parquet/dictionary.h"
#include "format/parquet/page_index.h"
#include "format/parquet/values.h"

#define LENGTH_BYTES 4
#define EXPECTED_MAX_LEVELS ((uint64_t)1 << 16) /* the footer's word is not taken for more */

struct LeafReader {
    ReadContext *context;
    const SchemaNode *leaf;
    const Type *type;
    ColumnChunk chunk;
    PageStream pages;
    OffsetIndex index; /* read at the first skip that can use it */
    uint64_t row;      /* the next to be read */
    uint64_t positions_seen;

    PageHeader dictionary_header; /* of type PAGE_DICTIONARY, if there is one */
    ChunkDictionary *dictionary;  /* loaded when a page needs it */

    Block *page;
    bool page_is_viewed; /* by this batch's values */
    uint32_t page_left;  /* positions, including those decoded ahead */
    Hybrid repetition, definition;
    ValueDecoder values;
    Planes ahead;
    uint32_t ahead_next, ahead_count;
};

/* An array in the scratch arena, with OUTPUT_SLACK items beyond its capacity. */
typedef struct Growing {
    uint8_t *items;
    size_t capacity;
} Growing;

/* A batch in the making. */
typedef struct Gather {
    size_t expected; /* positions */
    Levels levels;
    Growing values;
    uint32_t value_count;
    bool is_coded;  /* `values` holds dictionary codes */
    Vector earlier; /* the values before a change between coded pages and others */
} Gather;

static Status fail_levels(const LeafReader *reader) {
    return error_set(reader->context->error, STATUS_CORRUPT, "damaged repetition or definition levels");
}

static Status fail_row_count(const LeafReader *reader) {
    return error_set(reader->context->error, STATUS_CORRUPT, "the pages do not hold the row group's %llu rows",
                     (unsigned long long)reader->context->group->row_count);
}

static Status grow(LeafReader *reader, const Gather *gather, Growing *array, size_t item_bytes, size_t used,
                   size_t more) {
    if (array->items && used + more <= array->capacity) return STATUS_OK;
    size_t capacity = MAX(MAX(used + more, array->capacity * 2), gather->expected);
    uint8_t *items;
    TRY(ARENA_BYTES(reader->context->scratch, (capacity + OUTPUT_SLACK) * item_bytes, &items));
    if (array->items) memcpy(items, array->items, used * item_bytes);
    *array = (Growing){items, capacity};
    return STATUS_OK;
}

/* Pages */

static Status need_dictionary(LeafReader *reader) {
    if (reader->dictionary) return STATUS_OK;
    if (reader->dictionary_header.type != PAGE_DICTIONARY)
        return error_set(reader->context->error, STATUS_CORRUPT, "a page refers to a dictionary that is missing");
    return dictionary_load(&reader->pages, &reader->dictionary_header, &reader->chunk, reader->leaf, reader->type,
                           &reader->dictionary);
}

/* A dictionary is the first page. It is loaded at once when the page after it is due, to read the file in order. */
static Status find_dictionary(LeafReader *reader, bool load) {
    TRY(page_next(&reader->pages, &reader->dictionary_header));
    if (reader->dictionary_header.type == PAGE_DICTIONARY) return load ? need_dictionary(reader) : STATUS_OK;
    reader->pages.offset = reader->chunk.pages.offset;
    return STATUS_OK;
}

static Status next_data_page(LeafReader *reader, PageHeader *out) {
    TRY(page_next(&reader->pages, out));
    if (out->type == PAGE_DICTIONARY)
        return error_set(reader->context->error, STATUS_CORRUPT, "a dictionary page is not the first page");
    reader->positions_seen += out->value_count;
    return reader->positions_seen <= reader->chunk.value_count ? STATUS_OK : fail_row_count(reader);
}

/* The levels at `*at` of a version 1 page. */
static bool open_levels(int64_t encoding, Level max_level, uint32_t count, uint8_t **at, const uint8_t *end,
                        Hybrid *out) {
    if (!max_level) return true;
    uint32_t width = bit_width(max_level);
    uint64_t room = (uint64_t)(end - *at), bytes;
    if (encoding == ENCODING_BIT_PACKED) {
        bytes = ((uint64_t)count * width + 7) / 8;
        if (bytes > room) return false;
        hybrid_repack_legacy(*at, count, width);
        *out = hybrid_of_packed(*at, count, width);
    } else {
        bytes = LENGTH_BYTES + (uint64_t)load_u32(*at);
        if (encoding != ENCODING_RLE || bytes > room) return false;
        *out = hybrid_of_runs(*at + LENGTH_BYTES, *at + bytes, width);
    }
    *at += bytes;
    return true;
}

static Status enter_page(LeafReader *reader, const PageHeader *header) {
    if (reader->page_is_viewed) { /* The batch takes the old buffer over. */
        Block *kept;
        TRY(arena_new_block(reader->context->scratch, &kept));
        *kept = *reader->page;
        *reader->page = (Block){0};
        reader->page_is_viewed = false;
    }
    TRY(page_load(&reader->pages, header, !reader->type, reader->page));
    NodeLevels most = reader->leaf->levels;
    uint32_t count = header->value_count;
    uint8_t *at = reader->page->data,
            *end = at + (reader->type || header->type == PAGE_DATA ? header->uncompressed_bytes : 0);
    if (header->type == PAGE_DATA_V2) {
        uint8_t *definition = at + header->repetition_bytes;
        reader->repetition = hybrid_of_runs(at, definition, bit_width(most.repetition));
        at = definition + header->definition_bytes;
        reader->definition = hybrid_of_runs(definition, at, bit_width(most.valid_at));
    } else if (!open_levels(header->repetition_encoding, most.repetition, count, &at, end, &reader->repetition) ||
               !open_levels(header->definition_encoding, most.valid_at, count, &at, end, &reader->definition)) {
        return fail_levels(reader);
    }
    reader->values = (ValueDecoder){.context = reader->context,
                                    .leaf = reader->leaf,
                                    .previous = reader->values.previous,
                                    .encoding = header->encoding,
                                    .at = at,
                                    .end = end};
    reader->page_left = count;
    return STATUS_OK;
}

/* Steps */

/* For `count` positions after those gathered. */
static Status reserve_levels(LeafReader *reader, const Gather *gather, uint32_t count, Planes *planes) {
    return planes_reserve(reader->context->scratch, planes,
                          MAX((size_t)gather->levels.count + count, gather->expected));
}

/* Gives the number of values that the positions hold. Nothing is stored until one of them is not a value. */
static Status step_definitions(LeafReader *reader, Gather *gather, uint32_t count, uint32_t *value_count) {
    Level most = reader->leaf->levels.valid_at;
    uint64_t words[sizeof(Level) * 8 * (PLANES_STEP_WORDS + 1)];
    Planes decoded = {words, (uint32_t)words_for(count) + 1, bit_width(most)};
    *value_count = count;
    if (most && !hybrid_skip_if_all(&reader->definition, most, count)) {
        if (!planes_decode(&reader->definition, most, count, &decoded)) return fail_levels(reader);
        *value_count = planes_count_at_least(&decoded, count, most);
    }
    if (!gather) return STATUS_OK;
    Planes *kept = &gather->levels.definition;
    bool all_values = *value_count == count, is_first = !kept->words;
    if (all_values && is_first) return STATUS_OK;
    TRY(reserve_levels(reader, gather, count, kept));
    if (is_first) planes_fill(most, gather->levels.count, kept, 0);
    if (all_values)
        planes_fill(most, count, kept, gather->levels.count);
    else
        planes_copy(&decoded, 0, count, kept, gather->levels.count);
    return STATUS_OK;
}

/* The gathered values as a flat vector, with the extra last row of convert_stored. */
static Status flatten_values(LeafReader *reader, Gather *gather, Vector *out) {
    ReadContext *context = reader->context;
    Vector parts[2] = {gather->earlier};
    if (gather->is_coded) {
        uint32_t *codes = (uint32_t *)gather->values.items;
        codes[gather->value_count] = reader->dictionary->entries.values.count;
        Vector entries = reader->dictionary->with_null.values;
        entries.valid = NULL;
        TRY(vector_take(context->scratch, &entries, codes, gather->value_count + 1, &parts[1]));
    } else {
        TRY(convert_stored(context->scratch, context->error, reader->leaf, gather->values.items, gather->value_count,
                           reader->type, &parts[1]));
    }
    *out = parts[1];
    return parts[0].count ? vector_concat(context->scratch, parts, 2, out) : STATUS_OK;
}

static Status step_values(LeafReader *reader, Gather *gather, uint32_t count) {
    bool is_coded = encoding_is_dictionary(reader->values.encoding);
    if (is_coded) TRY(need_dictionary(reader));
    if (gather->value_count && gather->is_coded != is_coded) {
        TRY(flatten_values(reader, gather, &gather->earlier));
        gather->earlier.count--;
        gather->values = (Growing){0};
        gather->value_count = 0;
    }
    gather->is_coded = is_coded;
    size_t item_bytes = is_coded ? sizeof(uint32_t) : stored_value_bytes(&reader->leaf->format);
    TRY(grow(reader, gather, &gather->values, item_bytes, gather->value_count, count));
    void *values = gather->values.items + gather->value_count * item_bytes;
    TRY(values_read(&reader->values, count, values));
    gather->value_count += count;
    reader->page_is_viewed |= !is_coded && stored_as_view(reader->leaf->format.stored);
    if (!is_coded || codes_all_below(values, count, reader->dictionary->entries.values.count)) return STATUS_OK;
    return error_set(reader->context->error, STATUS_CORRUPT, "a value's code is beyond the dictionary");
}

/* Take `count` positions of the current page, at most PLANES_STEP. Without `gather` they are skipped. */
static Status step(LeafReader *reader, Gather *gather, uint32_t count) {
    uint32_t value_count;
    TRY(step_definitions(reader, gather, count, &value_count));
    reader->page_left -= count;
    if (gather) gather->levels.count += count;
    if (!reader->type) return STATUS_OK;
    if (!gather) return values_skip(&reader->values, value_count);
    for (uint32_t done = 0; done < value_count; done += VALUES_MAX_STEP)
        TRY(step_values(reader, gather, MIN(value_count - done, VALUES_MAX_STEP)));
    return STATUS_OK;
}

/* Rows. Each of these answers STATUS_DONE if the pages end too soon. */

static Status advance_flat(LeafReader *reader, Gather *gather, uint64_t row_count) {
    while (row_count) {
        if (!gather && row_count >= reader->page_left) {
            row_count -= reader->page_left;
            reader->page_left = 0;
            if (!row_count) break;
        }
        if (!reader->page_left) {
            PageHeader header;
            TRY(next_data_page(reader, &header));
            if (!gather && row_count >= header.value_count)
                row_count -= header.value_count;
            else
                TRY(enter_page(reader, &header));
            continue;
        }
        uint32_t count = (uint32_t)MIN(MIN(row_count, reader->page_left), PLANES_STEP);
        TRY(step(reader, gather, count));
        row_count -= count;
    }
    return STATUS_OK;
}

static Status keep_repetitions(LeafReader *reader, Gather *gather, uint32_t count) {
    Levels *levels = &gather->levels;
    if (count > INT32_MAX - levels->count)
        return error_set(reader->context->error, STATUS_LIMIT, "lists are longer than the limit of 2^31 elements");
    TRY(reserve_levels(reader, gather, count, &levels->repetition));
    planes_copy(&reader->ahead, reader->ahead_next, count, &levels->repetition, levels->count);
    bool starts_within_row = !levels->count && count && planes_count_at_least(&levels->repetition, 1, 1);
    return starts_within_row ? fail_levels(reader) : STATUS_OK;
}

static Status advance_repeated(LeafReader *reader, Gather *gather, uint64_t row_count) {
    for (;;) {
        while (!reader->page_left) {
            /* A row may go on in the next page, except where pages are indexed. */
            if (!row_count && (reader->chunk.offset_index.bytes || reader->positions_seen == reader->chunk.value_count))
                return STATUS_OK;
            PageHeader header;
            TRY(next_data_page(reader, &header));
            TRY(enter_page(reader, &header));
        }
        if (reader->ahead_next == reader->ahead_count) {
            reader->ahead_next = 0;
            reader->ahead_count = MIN(reader->page_left, PLANES_STEP);
            if (!planes_decode(&reader->repetition, reader->leaf->levels.repetition, reader->ahead_count,
                               &reader->ahead))
                return fail_levels(reader);
        }
        uint32_t count = planes_span_rows(&reader->ahead, reader->ahead_next, reader->ahead_count, &row_count);
        if (gather) TRY(keep_repetitions(reader, gather, count));
        TRY(step(reader, gather, count));
        reader->ahead_next += count;
        if (reader->ahead_next < reader->ahead_count) return STATUS_OK;
    }
}

static Status advance(LeafReader *reader, Gather *gather, uint64_t row_count) {
    reader->row += row_count;
    return (reader->leaf->levels.repetition ? advance_repeated : advance_flat)(reader, gather, row_count);
}

/* Outside lists, the page's header can confirm that the index gave the right row. */
static Status jump_to_page(LeafReader *reader, const PageLocation *page) {
    reader->pages.offset = page->offset;
    reader->row = page->first_row;
    reader->page_left = reader->ahead_next = reader->ahead_count = 0;
    if (reader->leaf->levels.repetition) return STATUS_OK;
    PageHeader header;
    TRY(page_next(&reader->pages, &header));
    reader->pages.offset = page->offset;
    if (header.value_count == page[1].first_row - page->first_row) return STATUS_OK;
    return error_set(reader->context->error, STATUS_CORRUPT, "the page index disagrees with the pages");
}

static Status skip_to(LeafReader *reader, uint64_t row) {
    bool may_leave_page = reader->leaf->levels.repetition || row - reader->row > reader->page_left;
    if (may_leave_page && reader->chunk.offset_index.bytes) {
        if (!reader->index.pages) TRY(offset_index_read(reader->context, &reader->chunk, &reader->index));
        assert(reader->index.pages);
        const PageLocation *page = &reader->index.pages[offset_index_find(&reader->index, row)];
        if (page->first_row > reader->row) TRY(jump_to_page(reader, page));
    }
    return advance(reader, NULL, row - reader->row);
}

static Status finish_values(LeafReader *reader, Gather *gather, LeafRows *out) {
    ReadContext *context = reader->context;
    const Levels *levels = &out->levels;
    NodeLevels node = reader->leaf->levels;
    uint32_t value_count = gather->earlier.count + gather->value_count, count = levels->count;
    if (value_count < count && node.exists_at)
        count = planes_count_at_least(&levels->definition, count, node.exists_at);
    if (!value_count) return vector_nulls(context->scratch, reader->type, count, &out->values);
    Shape shape = {0};
    if (value_count < count) TRY(levels_shape(context->scratch, levels, node, false, count, &shape));
    if (gather->is_coded && !gather->earlier.count)
        return dictionary_vector(context, reader->dictionary, (const uint32_t *)gather->values.items, shape.valid,
                                 count, &out->values);
    Vector packed;
    TRY(flatten_values(reader, gather, &packed));
    out->values = packed;
    out->values.count = count;
    if (!shape.valid) return STATUS_OK;
    TRY(vector_new(context->scratch, reader->type, count, &out->values));
    out->values.valid = shape.valid;
    spread_values(packed.data, physical_bytes(reader->type->physical), shape.valid, count, out->values.data);
    return STATUS_OK;
}

static Status read_rows(LeafReader *reader, uint64_t first_row, uint32_t row_count, LeafRows *out) {
    uint64_t group_rows = reader->context->group->row_count;
    reader->page_is_viewed = false;
    if (!reader->row) TRY(find_dictionary(reader, reader->type && !first_row));
    if (first_row > reader->row) TRY(skip_to(reader, first_row));

    uint64_t per_row = MIN(reader->chunk.value_count / group_rows, EXPECTED_MAX_LEVELS);
    if (reader->leaf->levels.repetition) per_row++;
    Gather gather = {.expected = MIN(per_row * row_count, EXPECTED_MAX_LEVELS)};
    gather.levels.repetition.width = reader->ahead.width;
    gather.levels.definition.width = bit_width(reader->leaf->levels.valid_at);
    TRY(advance(reader, &gather, row_count));
    if (reader->row == group_rows && reader->page_left) return fail_row_count(reader);
    out->levels = gather.levels;
    return reader->type ? finish_values(reader, &gather, out) : STATUS_OK;
}

Status leaf_read(LeafReader *reader, uint64_t first_row, uint32_t row_count, LeafRows *out) {
    assert(first_row >= reader->row && row_count);
    Status status = read_rows(reader, first_row, row_count, out);
    if (status == STATUS_DONE) status = fail_row_count(reader);
    if (status != STATUS_OK) schema_locate_error(reader->leaf, reader->context->error);
    return status;
}

Status leaf_open(ReadContext *context, const SchemaNode *leaf, const Type *type, LeafReader **out) {
    TRY(ARENA_NEW(context->arena, out));
    LeafReader *reader = *out;
    reader->context = context;
    reader->leaf = leaf;
    reader->type = type;
    Status status = footer_chunk(context->error, context->file, context->group, leaf, &reader->chunk);
    if (status != STATUS_OK) {
        schema_locate_error(leaf, context->error);
        return status;
    }
    TRY(page_stream_open(context, &reader->chunk, &reader->pages));
    TRY(arena_new_block(context->arena, &reader->page));
    if (leaf->format.stored >= STORED_BYTES) TRY(arena_new_block(context->arena, &reader->values.previous));
    if (!leaf->levels.repetition) return STATUS_OK;
    reader->ahead.width = bit_width(leaf->levels.repetition);
    return planes_reserve(context->arena, &reader->ahead, PLANES_STEP);
}

const ColumnChunk *leaf_chunk(const LeafReader *reader) { return &reader->chunk; }
