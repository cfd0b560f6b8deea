/* exec/aggregate/key_codec.h: grouping columns to the keys of a table, and back. */
#pragma once

#include "exec/aggregate/interner.h"
#include "types/bounds.h"

typedef struct KeyColumn {
    const Type *type;
    Bounds bounds;
    /* Text is not interned: several columns take turns in it, so a sample says nothing of the rest; or keys are decoded
     * early, or dropped. Without interned text, a codec need not be sealed. */
    bool stays_text;
} KeyColumn;

/* Shared by all workers. */
typedef struct KeyCodec KeyCodec;

MUST_USE Status key_codec_new(Arena *arena, const KeyColumn *columns, uint32_t count, KeyCodec **out);

/* Fix the layout, judging by a batch of the columns if there is one. Only the first call counts. */
MUST_USE Status key_codec_settle(KeyCodec *codec, const Vector *sample);

/* The rest need a settled codec. As KeyBatch has it: 0 for keys of varying length. */
uint32_t key_codec_word_count(const KeyCodec *codec);

/* One worker's. */
typedef struct KeyEncoder {
    const KeyCodec *codec;
    Error *error;
    InternCache *caches;
} KeyEncoder;

MUST_USE Status key_encoder_init(Arena *arena, Error *error, const KeyCodec *codec, KeyEncoder *out);

/* The keys come hashed, and may borrow from the columns. */
MUST_USE Status key_encode(KeyEncoder *encoder, Arena *scratch, const Vector *columns, uint32_t row_count,
                           KeyBatch *out);

/* Once, between the last encoding and the first decoding. */
MUST_USE Status key_codec_seal(KeyCodec *codec);

/* The columns of `count` groups from `first` on. They borrow from the table's keys. */
MUST_USE Status key_decode(const KeyCodec *codec, Arena *scratch, const GroupTable *table, uint32_t first,
                           uint32_t count, Vector *columns);
