/* exec/aggregate/interner.h: numbers for the strings of one key column, the same on every worker. */
#pragma once

#include "exec/aggregate/table.h"

/* A VARCHAR column as keys. NULL becomes a byte that UTF-8 cannot hold. */
MUST_USE Status text_keys_encode(Arena *arena, const Vector *texts, KeyBatch *out);

/* The reverse, in place: `texts` is flat, and holds such keys. */
MUST_USE Status text_keys_decode(Arena *arena, Vector *texts);

typedef struct Interner Interner;

MUST_USE Status interner_new(Arena *arena, Interner **out);

/* Before it is used. Once it holds more, or has been sealed, it numbers nothing but what a cache has. */
void interner_set_limit(Interner *interner, size_t max_bytes);

/* For an interner that only the caller uses. */
size_t interner_bytes(const Interner *interner);

/* One worker's translation of its current dictionary. */
typedef struct InternCache {
    uint64_t dictionary_id;
    uint64_t rows_seen;
    bool is_filled;
    Block *numbers;
} InternCache;

/* Each row's number, of at most TABLE_GROUP_BITS. Takes a lock, unless the cache has the vector's dictionary.
 * STATUS_DONE beyond its limit. */
MUST_USE Status interner_number(Interner *interner, InternCache *cache, Arena *scratch, const Vector *texts,
                                uint32_t *numbers);

/* For an interner that only the caller uses: its keys from number `first` on, as a flat vector to number elsewhere. */
Vector interner_keys_from(const Interner *interner, uint32_t first);

/* The strings by number, once all have been added. Lives as long as the interner. */
MUST_USE Status interner_seal(Interner *interner, const Dictionary **out);
