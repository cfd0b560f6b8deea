#include "format/parquet/dictionary.h"

#include "format/parquet/convert.h"
#include "format/parquet/levels.h"
#include "format/parquet/values.h"

/* Work on an entry of fixed width, and the look-up of its result, must be shared by this many rows to pay. */
#define MIN_ROWS_PER_ENTRY 3

static Status decode_entries(ReadContext *context, const PageHeader *header, const SchemaNode *leaf, uint8_t *page,
                             void **out) {
    const LeafFormat *format = &leaf->format;
    uint64_t count = header->value_count;
    uint64_t least_bits = format->stored == STORED_BYTES ? 32 : MAX((uint64_t)format->fixed_bytes * 8, 1);
    bool is_plain = header->encoding == ENCODING_PLAIN || header->encoding == ENCODING_PLAIN_DICTIONARY;
    if (!is_plain || count > header->uncompressed_bytes * UINT64_C(8) / least_bits)
        return error_set(context->error, STATUS_CORRUPT, "the dictionary is damaged");
    *out = page; /* Numbers are an array already, and the page's slack has room for one more. */
    if (format->fixed_bytes && !stored_as_view(format->stored)) return STATUS_OK;

    size_t value_bytes = stored_value_bytes(format);
    uint8_t *values;
    TRY(ARENA_BYTES(context->arena, (count + OUTPUT_SLACK) * value_bytes, &values));
    ValueDecoder decoder = {.context = context,
                            .leaf = leaf,
                            .encoding = ENCODING_PLAIN,
                            .at = page,
                            .end = page + header->uncompressed_bytes};
    for (uint64_t done = 0; done < count; done += VALUES_MAX_STEP)
        TRY(values_read(&decoder, (uint32_t)MIN(count - done, VALUES_MAX_STEP), values + done * value_bytes));
    *out = values;
    return STATUS_OK;
}

/* A writer that has filled its dictionary goes on with plain pages. */
static uint64_t rows_served(const ColumnChunk *chunk, uint32_t entry_count) {
    if (chunk->dictionary_coded_pages >= chunk->data_pages) return chunk->value_count;
    uint64_t share = chunk->value_count / chunk->data_pages * chunk->dictionary_coded_pages;
    return MAX(share, entry_count);
}

Status dictionary_load(PageStream *stream, const PageHeader *header, const ColumnChunk *chunk, const SchemaNode *leaf,
                       const Type *type, ChunkDictionary **out) {
    ReadContext *context = stream->context;
    for (*out = context->pruning_dictionaries; *out; *out = (*out)->next)
        if ((*out)->leaf == leaf && type_equal((*out)->entries.values.type, type)) return STATUS_OK;
    ChunkDictionary *dictionary;
    Block *page;
    void *stored;
    TRY(ARENA_NEW(context->arena, &dictionary));
    TRY(arena_new_block(context->arena, &page));
    TRY(page_load(stream, header, false, page));
    TRY(decode_entries(context, header, leaf, page->data, &stored));
    uint32_t count = header->value_count;
    Dictionary *entries = &dictionary->entries;
    TRY(convert_stored(context->arena, context->error, leaf, stored, count, type, &entries->values));
    entries->row_count = rows_served(chunk, count);
    dictionary->with_null = *entries;
    entries->values.count = count;
    entries->id = dictionary_new_id();
    dictionary->is_worth_keeping =
        type->physical == PHYSICAL_STRING || entries->row_count >= (uint64_t)count * MIN_ROWS_PER_ENTRY;
    dictionary->leaf = leaf;
    *out = dictionary;
    return STATUS_OK;
}

static Status add_null_entry(Arena *arena, Dictionary *with_null) {
    TRY(vector_own_validity(arena, &with_null->values));
    with_null->values.valid[with_null->values.count - 1] = 0;
    with_null->id = dictionary_new_id();
    return STATUS_OK;
}

Status dictionary_vector(ReadContext *context, ChunkDictionary *dictionary, const uint32_t *codes, uint8_t *valid,
                         uint32_t count, Vector *out) {
    const Dictionary *entries = &dictionary->entries;
    if (valid) {
        uint32_t *spread;
        TRY(ARENA_ARRAY(context->scratch, count, &spread));
        spread_codes(codes, valid, count, entries->values.count, spread);
        codes = spread;
    }
    if (!dictionary->is_worth_keeping) {
        Vector values = entries->values;
        values.count++;
        TRY(vector_take(context->scratch, &values, codes, count, out));
        out->valid = valid;
        return STATUS_OK;
    }
    if (valid && !dictionary->with_null.id) TRY(add_null_entry(context->arena, &dictionary->with_null));
    if (dictionary->with_null.id) entries = &dictionary->with_null;
    *out = (Vector){
        .type = entries->values.type, .kind = VECTOR_DICTIONARY, .count = count, .codes = codes, .dictionary = entries};
    return STATUS_OK;
}
