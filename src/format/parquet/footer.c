/* format/parquet/footer.c: the footer and its column chunks. Case labels are field numbers from parquet.thrift. */
#include "format/parquet/footer.h"

#include "format/parquet/thrift.h"

#define MAGIC "PAR1"
#define ENCRYPTED_MAGIC "PARE"
#define MAGIC_BYTES 4
#define TAIL_BYTES 8 /* the footer's length, then the magic */
#define DICTIONARY_HEADER_MAX_BYTES 100
#define CODEC_NUMBER_LZO 3
#define NO_STATISTICS ((StoredStatistics){.null_count = -1, .nan_count = -1, .distinct_count = -1})

static Status fail_damaged(Error *error) { return error_set(error, STATUS_CORRUPT, "the footer is damaged"); }

static Status fail_encrypted(Error *error) {
    return error_set(error, STATUS_UNSUPPORTED, "encrypted Parquet is not supported");
}

/* ColumnChunk and its ColumnMetaData as the file gave them: unchecked, and -1 where absent. */
typedef struct RawChunk {
    int64_t stored, codec, value_count, uncompressed_bytes, stored_bytes, data_offset, dictionary_offset;
    int64_t offset_index_at, offset_index_bytes, column_index_at, column_index_bytes, bloom_at, bloom_bytes;
    bool is_external, is_encrypted, has_dictionary;
} RawChunk;

static void parse_statistics(Thrift *in, ThriftType type, StoredStatistics *out) {
    Str legacy_min = {0}, legacy_max = {0};
    if (!thrift_enter(in, type)) return;
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        switch (field.id) {
        case 1: legacy_max = thrift_binary(in, field.type); break;
        case 2: legacy_min = thrift_binary(in, field.type); break;
        case 3: out->null_count = thrift_integer(in, field.type); break;
        case 4: out->distinct_count = thrift_integer(in, field.type); break;
        case 5: out->max = thrift_binary(in, field.type); break;
        case 6: out->min = thrift_binary(in, field.type); break;
        case 9: out->nan_count = thrift_integer(in, field.type); break;
        default: thrift_skip(in, field.type); break;
        }
    }
    if (out->min.ptr || out->max.ptr) return;
    out->min = legacy_min;
    out->max = legacy_max;
    out->is_legacy = true;
}

static void parse_page_counts(Thrift *in, ThriftType type, ColumnChunk *out) {
    ThriftType item;
    for (uint32_t left = thrift_list(in, type, &item); left; left--) {
        int64_t page_type = -1, encoding = -1, count = 0;
        if (!thrift_enter(in, item)) continue;
        for (ThriftField field = {0}; thrift_next(in, &field);) {
            switch (field.id) {
            case 1: page_type = thrift_integer(in, field.type); break;
            case 2: encoding = thrift_integer(in, field.type); break;
            case 3: count = thrift_integer(in, field.type); break;
            default: thrift_skip(in, field.type); break;
            }
        }
        if (page_type != PAGE_DATA && page_type != PAGE_DATA_V2) continue;
        out->data_pages += (uint32_t)count;
        if (encoding_is_dictionary(encoding)) out->dictionary_coded_pages += (uint32_t)count;
    }
}

static bool lists_dictionary(Thrift *in, ThriftType type) {
    ThriftType item;
    bool found = false;
    for (uint32_t left = thrift_list(in, type, &item); left; left--)
        found |= encoding_is_dictionary(thrift_integer(in, item));
    return found;
}

static void parse_column_metadata(Thrift *in, ThriftType type, RawChunk *raw, ColumnChunk *out) {
    if (!thrift_enter(in, type)) return;
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        switch (field.id) {
        case 1: raw->stored = thrift_integer(in, field.type); break;
        case 2: raw->has_dictionary = lists_dictionary(in, field.type); break;
        case 4: raw->codec = thrift_integer(in, field.type); break;
        case 5: raw->value_count = thrift_integer(in, field.type); break;
        case 6: raw->uncompressed_bytes = thrift_integer(in, field.type); break;
        case 7: raw->stored_bytes = thrift_integer(in, field.type); break;
        case 9: raw->data_offset = thrift_integer(in, field.type); break;
        case 11: raw->dictionary_offset = thrift_integer(in, field.type); break;
        case 12: parse_statistics(in, field.type, &out->statistics); break;
        case 13: parse_page_counts(in, field.type, out); break;
        case 14: raw->bloom_at = thrift_integer(in, field.type); break;
        case 15: raw->bloom_bytes = thrift_integer(in, field.type); break;
        default: thrift_skip(in, field.type); break;
        }
    }
}

static void parse_chunk(const ParquetFile *file, const RowGroup *group, uint32_t leaf, RawChunk *raw,
                        ColumnChunk *out) {
    const uint8_t *encoded = (const uint8_t *)file->encoded_groups.ptr;
    Thrift in = {.at = encoded + group->chunk_offsets[leaf], .end = encoded + file->encoded_groups.len};
    *raw = (RawChunk){.stored = -1, .codec = -1, .value_count = -1, .stored_bytes = -1, .data_offset = -1};
    *out = (ColumnChunk){.statistics = NO_STATISTICS};
    for (ThriftField field = {0}; thrift_next(&in, &field);) {
        switch (field.id) {
        case 1: raw->is_external = thrift_binary(&in, field.type).len > 0; break;
        case 3: parse_column_metadata(&in, field.type, raw, out); break;
        case 4: raw->offset_index_at = thrift_integer(&in, field.type); break;
        case 5: raw->offset_index_bytes = thrift_integer(&in, field.type); break;
        case 6: raw->column_index_at = thrift_integer(&in, field.type); break;
        case 7: raw->column_index_bytes = thrift_integer(&in, field.type); break;
        case 8: raw->is_encrypted = thrift_union_member(&in, field.type) != 0; break;
        default: thrift_skip(&in, field.type); break;
        }
    }
}

static Status check_value_count(Error *error, const RowGroup *group, const SchemaNode *leaf, int64_t value_count) {
    int64_t row_count = (int64_t)group->row_count;
    if (leaf->levels.repetition ? value_count >= row_count : value_count == row_count) return STATUS_OK;
    return error_set(error, STATUS_CORRUPT, "the footer is damaged: %lld values for %lld rows", (long long)value_count,
                     (long long)row_count);
}

static Status find_codec(Error *error, int64_t number, Codec *out) {
    static const Codec codecs[] = {CODEC_NONE,   CODEC_SNAPPY,     CODEC_GZIP, CODEC_NONE,
                                   CODEC_BROTLI, CODEC_LZ4_HADOOP, CODEC_ZSTD, CODEC_LZ4};
    if (number == CODEC_NUMBER_LZO) return error_set(error, STATUS_UNSUPPORTED, "LZO compression is not supported");
    if (number < 0 || number >= (int64_t)COUNT_OF(codecs))
        return error_set(error, STATUS_UNSUPPORTED, "unknown compression codec %lld", (long long)number);
    *out = codecs[number];
    return STATUS_OK;
}

static ByteRange optional_range(int64_t offset, int64_t bytes) {
    return offset > 0 && bytes > 0 ? (ByteRange){(uint64_t)offset, (uint64_t)bytes} : (ByteRange){0};
}

static Status locate_chunk(Error *error, const ParquetFile *file, const RawChunk *raw, ColumnChunk *out) {
    uint64_t size = file->base.info.size;
    /* Some writers give a dictionary offset of 0 to mean that there is none, or that it is at the data offset. */
    bool dictionary_first = raw->dictionary_offset > 0 && raw->dictionary_offset < raw->data_offset;
    out->pages = optional_range(dictionary_first ? raw->dictionary_offset : raw->data_offset, raw->stored_bytes);
    if (dictionary_first) out->dictionary_bytes = (uint64_t)(raw->data_offset - raw->dictionary_offset);
    out->offset_index = optional_range(raw->offset_index_at, raw->offset_index_bytes);
    out->column_index = optional_range(raw->column_index_at, raw->column_index_bytes);
    if (raw->bloom_at > 0)
        out->bloom_filter =
            optional_range(raw->bloom_at, raw->bloom_bytes > 0 ? raw->bloom_bytes : (int64_t)size - raw->bloom_at);
    if (!out->pages.bytes || !byte_range_within(out->pages, size) || !byte_range_within(out->offset_index, size) ||
        !byte_range_within(out->column_index, size) || !byte_range_within(out->bloom_filter, size))
        return error_set(error, STATUS_CORRUPT, "the footer places the column's data outside the file");
    if (file->quirks.short_chunks)
        out->pages.bytes = MIN(out->pages.bytes + DICTIONARY_HEADER_MAX_BYTES, size - out->pages.offset);
    return STATUS_OK;
}

Status footer_chunk(Error *error, const ParquetFile *file, const RowGroup *group, const SchemaNode *leaf,
                    ColumnChunk *out) {
    RawChunk raw;
    parse_chunk(file, group, leaf->first_leaf, &raw, out);
    if (raw.is_encrypted) return fail_encrypted(error);
    if (raw.is_external) return error_set(error, STATUS_UNSUPPORTED, "the data is in another file");
    if (raw.stored != leaf->format.stored)
        return error_set(error, STATUS_CORRUPT, "the footer is damaged: the chunk's type is not the schema's");
    TRY(check_value_count(error, group, leaf, raw.value_count));
    out->value_count = (uint64_t)raw.value_count;
    out->uncompressed_bytes = (uint64_t)MAX(raw.uncompressed_bytes, 0);
    if (raw.has_dictionary && file->quirks.uncounted_nulls) out->statistics.null_count = -1;
    if (raw.has_dictionary && file->quirks.partial_statistics && raw.stored == STORED_BYTES)
        out->statistics = NO_STATISTICS;
    TRY(find_codec(error, raw.codec, &out->codec));
    return locate_chunk(error, file, &raw, out);
}

/* FileMetaData, while its bytes are still in the scratch arena. */
typedef struct Footer {
    Thrift in;
    Str schema, groups, writer;
    LIST_OF(RowGroup) group_list;
    uint32_t chunk_count; /* in every row group */
    uint32_t order_count;
    uint8_t *orders;
} Footer;

static Status index_chunks(Arena *arena, Footer *footer, ThriftType type, RowGroup *group) {
    Thrift *in = &footer->in;
    ThriftType item;
    uint32_t count = thrift_list(in, type, &item), *offsets;
    if ((count && item != THRIFT_STRUCT) || (footer->group_list.count && count != footer->chunk_count)) thrift_fail(in);
    footer->chunk_count = count;
    TRY(ARENA_ARRAY(arena, count, &offsets));
    for (uint32_t i = 0; i < count; i++) {
        offsets[i] = (uint32_t)((const char *)in->at - footer->groups.ptr);
        thrift_skip(in, item);
    }
    group->chunk_offsets = offsets;
    return STATUS_OK;
}

static Status index_groups(const OpenContext *context, Footer *footer, ThriftType type) {
    Thrift *in = &footer->in;
    if (footer->groups.ptr) thrift_fail(in);
    footer->groups.ptr = (const char *)in->at;
    ThriftType item;
    uint64_t first_row = 0;
    for (uint32_t left = thrift_list(in, type, &item); left && !in->failed; left--) {
        RowGroup group = {.first_row = first_row, .row_count = UINT64_MAX};
        for (ThriftField field = {0}; item == THRIFT_STRUCT && thrift_next(in, &field);) {
            switch (field.id) {
            case 1: TRY(index_chunks(context->arena, footer, field.type, &group)); break;
            case 3: group.row_count = (uint64_t)thrift_integer(in, field.type); break;
            case 4:
                if (field.type == THRIFT_LIST)
                    group.sorting_offset = (uint32_t)((const char *)in->at - footer->groups.ptr);
                thrift_skip(in, field.type);
                break;
            default: thrift_skip(in, field.type); break;
            }
        }
        first_row = add_saturating(first_row, group.row_count);
        if (!group.chunk_offsets || first_row > INT64_MAX) thrift_fail(in);
        TRY(LIST_PUSH(context->scratch, &footer->group_list, group));
    }
    footer->groups.len = (size_t)((const char *)in->at - footer->groups.ptr);
    return STATUS_OK;
}

static Status parse_orders(Arena *arena, Footer *footer, ThriftType type) {
    ThriftType item;
    footer->order_count = thrift_list(&footer->in, type, &item);
    TRY(ARENA_ARRAY(arena, footer->order_count, &footer->orders));
    for (uint32_t i = 0; i < footer->order_count; i++) {
        uint32_t member = thrift_union_member(&footer->in, item);
        footer->orders[i] = (uint8_t)MIN(member, ORDER_OTHER);
    }
    return STATUS_OK;
}

static Status parse_footer(const OpenContext *context, Footer *footer) {
    Thrift *in = &footer->in;
    for (ThriftField field = {0}; thrift_next(in, &field);) {
        const uint8_t *start = in->at;
        switch (field.id) {
        case 2:
            thrift_skip(in, field.type);
            if (field.type == THRIFT_LIST) footer->schema = (Str){(const char *)start, (size_t)(in->at - start)};
            break;
        case 4: TRY(index_groups(context, footer, field.type)); break;
        case 6: footer->writer = thrift_binary(in, field.type); break;
        case 7: TRY(parse_orders(context->arena, footer, field.type)); break;
        default: thrift_skip(in, field.type); break;
        }
    }
    return in->failed || !footer->schema.ptr || !footer->groups.ptr ? fail_damaged(context->error) : STATUS_OK;
}

/* Whether `writer` reads "<prefix>1.2.3..." with a version below the one given. */
static bool written_before(Str writer, Str prefix, uint32_t major, uint32_t minor, uint32_t patch) {
    if (writer.len < prefix.len || !str_equal((Str){writer.ptr, prefix.len}, prefix)) return false;
    const uint32_t fixed_in[] = {major, minor, patch};
    for (size_t part = 0, at = prefix.len; part < COUNT_OF(fixed_in); part++, at++) {
        uint32_t number = 0;
        for (; at < writer.len && writer.ptr[at] >= '0' && writer.ptr[at] <= '9'; at++)
            number = number * 10 + (uint32_t)(writer.ptr[at] - '0');
        if (number != fixed_in[part]) return number < fixed_in[part];
    }
    return false;
}

static Quirks quirks_of(Str writer) {
    Str java = STR("parquet-mr version "), cpp = STR("parquet-cpp version "), arrow = STR("parquet-cpp-arrow version ");
    return (Quirks){
        .short_chunks = str_equal(writer, STR("parquet-mr")) || written_before(writer, java, 1, 2, 9),
        .signed_order = written_before(writer, java, 1, 10, 0) || written_before(writer, cpp, 1, 3, 0),
        .byte_wise_decimals = written_before(writer, cpp, 4, 0, 0) || written_before(writer, arrow, 4, 0, 0),
        .partial_statistics = written_before(writer, cpp, 11, 0, 0) || written_before(writer, arrow, 11, 0, 0),
        .uncounted_nulls = str_equal(writer, STR("Arrow2 - Native Rust implementation of Arrow")),
    };
}

static Status find_footer(const OpenContext *context, const FileInfo *info, ByteRange *out) {
    Error *error = context->error;
    uint64_t size = info->size;
    if (!size) return error_set(error, STATUS_CORRUPT, "the file is empty");
    uint8_t head[MAGIC_BYTES] = {0}, tail[TAIL_BYTES] = {0};
    if (size >= MAGIC_BYTES + TAIL_BYTES)
        TRY(file_read(context->reader, (ByteRange){size - TAIL_BYTES, TAIL_BYTES}, tail));
    const uint8_t *last = tail + TAIL_BYTES - MAGIC_BYTES;
    if (info->remote && !memcmp(last, MAGIC, MAGIC_BYTES))
        memcpy(head, last, MAGIC_BYTES); /* The start tells nothing more that is worth a request. */
    else
        TRY(file_read(context->reader, (ByteRange){0, MIN(size, MAGIC_BYTES)}, head));
    if (!memcmp(head, ENCRYPTED_MAGIC, MAGIC_BYTES) || !memcmp(last, ENCRYPTED_MAGIC, MAGIC_BYTES))
        return fail_encrypted(error);
    if (memcmp(head, MAGIC, MAGIC_BYTES) != 0)
        return error_set(error, STATUS_CORRUPT, "not a Parquet file: it does not start with " MAGIC);
    if (memcmp(last, MAGIC, MAGIC_BYTES) != 0) {
        error_hint(error, "It may still be being written, or have been copied only in part.");
        return error_set(error, STATUS_CORRUPT, "the file is truncated: it has no Parquet footer");
    }
    uint64_t bytes = load_u32(tail);
    if (bytes > size - MAGIC_BYTES - TAIL_BYTES)
        return error_set(error, STATUS_CORRUPT, "the footer is damaged: it claims to be larger than the file");
    *out = (ByteRange){size - TAIL_BYTES - bytes, bytes};
    return STATUS_OK;
}

/* count(*) believes row counts without reading a page, so each must agree with a chunk's. The file's own total is no
 * witness: some writers leave it at 0. */
static Status count_rows(Error *error, ParquetFile *file) {
    for (uint32_t i = 0; i < file->group_count; i++) {
        const RowGroup *group = &file->groups[i];
        file->base.row_count += group->row_count;
        if (!group->row_count) continue;
        if (!file->schema->root.leaf_count) return error_set(error, STATUS_CORRUPT, "the file has rows but no columns");
        RawChunk raw;
        ColumnChunk chunk;
        parse_chunk(file, group, 0, &raw, &chunk);
        if (raw.is_encrypted) continue;
        Status status = check_value_count(error, group, file->schema->leaves[0], raw.value_count);
        if (status != STATUS_OK) {
            error_prefix(error, "row group %u", i);
            return status;
        }
    }
    return STATUS_OK;
}

Status footer_read(const OpenContext *context, ParquetOptions options, const ParquetFile *like, ParquetFile *file) {
    ByteRange range;
    uint8_t *bytes;
    TRY(find_footer(context, &file->base.info, &range));
    TRY(ARENA_ARRAY(context->scratch, range.bytes, &bytes));
    TRY(file_read(context->reader, range, bytes));

    Footer footer = {.in = {.at = bytes, .end = bytes + range.bytes}};
    TRY(parse_footer(context, &footer));
    if (like && str_equal(like->schema->encoded, footer.schema))
        file->schema = like->schema;
    else
        TRY(schema_parse(context, options, footer.schema, &file->schema));
    uint32_t leaf_count = file->schema->root.leaf_count;
    if (footer.group_list.count && footer.chunk_count != leaf_count) return fail_damaged(context->error);

    file->base.row_type = file->schema->root.logical;
    file->base.part_count = file->group_count = footer.group_list.count;
    file->orders = footer.order_count == leaf_count ? footer.orders : NULL;
    file->quirks = quirks_of(footer.writer);
    TRY(ARENA_COPY(context->arena, footer.group_list.items, file->group_count, &file->groups));
    TRY(str_copy(context->arena, footer.groups, &file->encoded_groups));
    return count_rows(context->error, file);
}
