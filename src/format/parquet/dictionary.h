/* format/parquet/dictionary.h: a column chunk's dictionary, converted once to the query's type. */
#pragma once

#include "format/parquet/page.h"

struct ChunkDictionary {
    Dictionary entries;    /* has no NULL, so that batches without one need not look for it */
    Dictionary with_null;  /* the same and a last entry that is NULL; its id is 0 until a NULL is met */
    bool is_worth_keeping; /* if not, entries hardly repeat, and rows are better off flat */
    const SchemaNode *leaf;
    ChunkDictionary *next;
};

/* It lives in the stream's row-group arena. One that was loaded for pruning is not loaded again. */
MUST_USE Status dictionary_load(PageStream *stream, const PageHeader *header, const ColumnChunk *chunk,
                                const SchemaNode *leaf, const Type *type, ChunkDictionary **out);

/* The vector of `count` rows whose valid ones have these codes. `valid` may be NULL. */
MUST_USE Status dictionary_vector(ReadContext *context, ChunkDictionary *dictionary, const uint32_t *codes,
                                  uint8_t *valid, uint32_t count, Vector *out);
