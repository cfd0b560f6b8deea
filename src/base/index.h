/* base/index.h: finding a list's items by hash, so that a statement with very many names still costs linear time. */
#pragma once

#include "base/str.h"

#define INDEX_NONE UINT32_MAX

typedef struct IndexSlot IndexSlot;

/* From hashes to positions in a list that the caller keeps. Zeroed, it is empty. */
typedef struct HashIndex {
    IndexSlot *slots;
    uint32_t count, capacity;
} HashIndex;

MUST_USE Status hash_index_add(Arena *arena, HashIndex *index, uint64_t hash, uint32_t position);

/* The positions that may have this hash, one a call, then INDEX_NONE. `*cursor` starts at 0. */
uint32_t hash_index_next(const HashIndex *index, uint64_t hash, uint32_t *cursor);

typedef struct NameEntry {
    Str name;
    uint32_t value;
} NameEntry;

/* From names, in which case does not count, to numbers. Zeroed, it is empty. */
typedef struct NameIndex {
    LIST_OF(NameEntry) entries;
    HashIndex hashes;
} NameIndex;

/* Borrows the name. Replaces any value that it had. */
MUST_USE Status name_index_set(Arena *arena, NameIndex *index, Str name, uint32_t value);

/* INDEX_NONE if it is absent. */
uint32_t name_index_find(const NameIndex *index, Str name);
