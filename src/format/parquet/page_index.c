/* format/parquet/page_index.c: OffsetIndex and ColumnIndex. Numbers are those of their fields in parquet.thrift. */
#include "format/parquet/page_index.h"

#include "format/parquet/thrift.h"

static Status fail_damaged(Error *error) { return error_set(error, STATUS_CORRUPT, "the page index is damaged"); }

static Status read_range(ReadContext *context, ByteRange range, Thrift *out) {
    uint8_t *bytes;
    TRY(ARENA_ARRAY(context->arena, range.bytes, &bytes));
    *out = (Thrift){.at = bytes, .end = bytes + range.bytes};
    return file_read(context->reader, range, bytes);
}

static PageLocation parse_location(Thrift *in, ThriftType type) {
    PageLocation page = {UINT64_MAX, UINT64_MAX};
    if (!thrift_enter(in, type)) return page;
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        switch (field.id) {
        case 1: page.offset = (uint64_t)thrift_integer(in, field.type); break;
        case 3: page.first_row = (uint64_t)thrift_integer(in, field.type); break;
        default: thrift_skip(in, field.type); break;
        }
    }
    return page;
}

Status offset_index_read(ReadContext *context, const ColumnChunk *chunk, OffsetIndex *out) {
    Thrift in;
    TRY(read_range(context, chunk->offset_index, &in));
    PageLocation *pages = NULL;
    uint32_t count = 0;
    for (ThriftField field = {0}; thrift_next(&in, &field);) {
        if (field.id != 1) {
            thrift_skip(&in, field.type);
            continue;
        }
        ThriftType item;
        count = thrift_list(&in, field.type, &item);
        TRY(ARENA_ARRAY(context->arena, count + 1, &pages));
        for (uint32_t i = 0; i < count; i++) pages[i] = parse_location(&in, item);
    }
    if (in.failed || !count || pages[0].first_row || pages[0].offset < chunk->pages.offset)
        return fail_damaged(context->error);
    pages[count] = (PageLocation){chunk->pages.offset + chunk->pages.bytes, context->group->row_count};
    for (uint32_t i = 0; i < count; i++)
        if (pages[i].offset >= pages[i + 1].offset || pages[i].first_row > pages[i + 1].first_row)
            return fail_damaged(context->error);
    *out = (OffsetIndex){pages, count};
    return STATUS_OK;
}

uint32_t offset_index_find(const OffsetIndex *index, uint64_t row) {
    uint32_t low = 0, high = index->page_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(index->pages[middle].first_row <= row ? &low : &high) = middle;
    }
    return low;
}

enum { NULL_PAGES = 1, MIN_VALUES = 2, MAX_VALUES = 3, NULL_COUNTS = 5, NAN_COUNTS = 8 };

static void parse_page_list(Thrift *in, ThriftField field, uint32_t page_count, StoredStatistics *pages,
                            bool *unbounded) {
    ThriftType item;
    if (thrift_list(in, field.type, &item) != page_count) thrift_fail(in);
    for (uint32_t i = 0; i < page_count && !in->failed; i++) {
        switch (field.id) {
        case NULL_PAGES: unbounded[i] = thrift_byte(in) == THRIFT_TRUE; break;
        case MIN_VALUES: pages[i].min = thrift_binary(in, item); break;
        case MAX_VALUES: pages[i].max = thrift_binary(in, item); break;
        case NULL_COUNTS: pages[i].null_count = thrift_integer(in, item); break;
        default: pages[i].nan_count = thrift_integer(in, item); break;
        }
    }
}

/* Writers also flag a page as NULL when they merely have no bounds for it, so only its count shows that it is. */
Status column_index_read(ReadContext *context, const ColumnChunk *chunk, uint32_t page_count,
                         const StoredStatistics **out) {
    Thrift in;
    StoredStatistics *pages;
    bool *unbounded;
    TRY(read_range(context, chunk->column_index, &in));
    TRY(ARENA_ARRAY(context->arena, page_count, &pages));
    TRY(ARENA_ZEROS(context->arena, page_count, &unbounded));
    for (uint32_t i = 0; i < page_count; i++) pages[i] = (StoredStatistics){.null_count = -1, .nan_count = -1};
    for (ThriftField field = {0}; thrift_next(&in, &field);) {
        if ((field.id >= NULL_PAGES && field.id <= MAX_VALUES) || field.id == NULL_COUNTS || field.id == NAN_COUNTS)
            parse_page_list(&in, field, page_count, pages, unbounded);
        else
            thrift_skip(&in, field.type);
    }
    for (uint32_t i = 0; i < page_count; i++) {
        if (!unbounded[i]) continue;
        pages[i].min = pages[i].max = (Str){0};
        if (!pages[i].null_count) pages[i].null_count = -1;
    }
    *out = pages;
    return in.failed ? fail_damaged(context->error) : STATUS_OK;
}
