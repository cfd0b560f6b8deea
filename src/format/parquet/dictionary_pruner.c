#include "format/parquet/dictionary_pruner.h"

#include "expr/evaluate.h"
#include "format/parquet/dictionary.h"

#define STEP 512u /* Mostly an entry passes, and the rest need no look. */

/* An entry on which the condition fails may pass: if a row has it, reading that row will say so. */
static Status some_entry_may_pass(Arena *scratch, const ChunkDictionary *dictionary, const Column *value,
                                  const Expr *condition, bool *out) {
    Error *ignored;
    Evaluator *evaluator;
    Vector entries = dictionary->with_null.values, part;
    uint32_t kept[STEP];
    TRY(ARENA_NEW(scratch, &ignored));
    TRY(evaluator_new(scratch, ignored, condition, value, 1, &evaluator));
    TRY(vector_own_validity(scratch, &entries));
    entries.valid[entries.count - 1] = 0;
    *out = false;
    for (uint32_t first = 0; first < entries.count && !*out; first += STEP) {
        Batch batch = {.columns = &part, .column_count = 1, .row_count = MIN(entries.count - first, STEP)};
        uint32_t kept_count = 0;
        TRY(vector_slice(scratch, &entries, first, batch.row_count, &part));
        Status status = evaluator_select(evaluator, scratch, &batch, NULL, batch.row_count, kept, &kept_count);
        if (status == STATUS_MEMORY) return status;
        *out = status != STATUS_OK || kept_count;
    }
    return STATUS_OK;
}

/* For a footer that does not count the pages by their encodings. */
static Status all_pages_are_coded(PageStream *pages, const ColumnChunk *chunk, bool *out) {
    uint64_t positions = 0;
    while (positions < chunk->value_count) {
        PageHeader header;
        Status status = page_next(pages, &header);
        if (status != STATUS_OK && status != STATUS_DONE) return status;
        if (status == STATUS_DONE || header.type == PAGE_DICTIONARY || !encoding_is_dictionary(header.encoding)) break;
        positions += header.value_count;
    }
    *out = positions == chunk->value_count;
    return STATUS_OK;
}

static void keep_for_reading(ReadContext *context, ChunkDictionary *dictionary) {
    ChunkDictionary **link = &context->pruning_dictionaries;
    while (*link && *link != dictionary) link = &(*link)->next;
    *link = dictionary;
}

Status dictionary_rules_out(ReadContext *context, const ColumnChunk *chunk, const SchemaNode *leaf, const Column *value,
                            const Expr *condition, bool *never) {
    if (chunk->dictionary_coded_pages < chunk->data_pages) return STATUS_OK;
    PageStream pages;
    PageHeader header;
    TRY(page_stream_open(context, chunk, &pages));
    Status status = page_next(&pages, &header);
    if (status != STATUS_OK) return status == STATUS_DONE ? STATUS_OK : status;
    if (header.type != PAGE_DICTIONARY) return STATUS_OK;

    ChunkDictionary *dictionary;
    bool may_pass;
    TRY(dictionary_load(&pages, &header, chunk, leaf, value->type, &dictionary));
    keep_for_reading(context, dictionary);
    TRY(some_entry_may_pass(context->scratch, dictionary, value, condition, &may_pass));
    if (may_pass) return STATUS_OK;
    if (!chunk->data_pages) return all_pages_are_coded(&pages, chunk, never);
    *never = true;
    return STATUS_OK;
}
