/* exec/aggregate/key_codec.h: grouping columns to the keys of a table, and back. */
#pragma once

#include "exec/aggregate/interner.h"
#include "types/bounds.h"

typedef struct KeyColumn {
    const Type *type;
    Bounds bounds;
    /* Text is not interned: several columns take turns in it, so a sample says nothing of the rest; or keys are decoded
     * early, or dropped. */
    bool stays_text;
} KeyColumn;

/* Shared by all workers. */
typedef struct KeyCodec KeyCodec;

/* `interner_bytes` is for all its interned text. With 0, nothing is interned, and it need not be sealed. */
MUST_USE Status key_codec_new(Arena *arena, const KeyColumn *columns, uint32_t count, size_t interner_bytes,
                              KeyCodec **out);

bool key_codec_may_intern(const KeyCodec *codec);

/* Fix the layout, judging by a batch of the columns if there is one. Only the first call counts. */
MUST_USE Status key_codec_settle(KeyCodec *codec, const Vector *sample);

/* The rest need a settled codec. As KeyBatch has it: 0 for keys of varying length. */
uint32_t key_codec_word_count(const KeyCodec *codec);

/* Whether the last of those words always fits in 32 bits. */
bool key_codec_ends_in_half_word(const KeyCodec *codec);

/* One worker's. */
typedef struct KeyEncoder {
    const KeyCodec *codec;
    Error *error;
    InternCache *caches;
} KeyEncoder;

MUST_USE Status key_encoder_init(Arena *arena, Error *error, const KeyCodec *codec, KeyEncoder *out);

/* The keys come hashed, and may borrow from the columns. STATUS_DONE if an interner is full or sealed. */
MUST_USE Status key_encode(KeyEncoder *encoder, Arena *scratch, const Vector *columns, uint32_t row_count,
                           KeyBatch *out);

/* Before the first decoding. Any thread may, at any time. */
MUST_USE Status key_codec_seal(KeyCodec *codec);

/* The columns of `count` keys that lie `stride` bytes apart. They borrow from the keys. */
MUST_USE Status key_decode(const KeyCodec *codec, Arena *scratch, const uint8_t *entry, size_t stride, uint32_t count,
                           Vector *columns);
