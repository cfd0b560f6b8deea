/* base/index.c: open addressing with linear probing, at most half full. */
#include "base/index.h"

#include "base/hash.h"

#define FIRST_CAPACITY 16

struct IndexSlot {
    uint32_t hash;
    uint32_t position_plus_one; /* 0 in an empty slot */
};

static void place(HashIndex *index, IndexSlot slot) {
    uint32_t mask = index->capacity - 1, at = slot.hash & mask;
    while (index->slots[at].position_plus_one) at = (at + 1) & mask;
    index->slots[at] = slot;
    index->count++;
}

Status hash_index_add(Arena *arena, HashIndex *index, uint64_t hash, uint32_t position) {
    if (index->count >= index->capacity / 2) {
        HashIndex grown = {.capacity = MAX(index->capacity * 2, FIRST_CAPACITY)};
        TRY(ARENA_ZEROS(arena, grown.capacity, &grown.slots));
        for (uint32_t i = 0; i < index->capacity; i++)
            if (index->slots[i].position_plus_one) place(&grown, index->slots[i]);
        *index = grown;
    }
    place(index, (IndexSlot){(uint32_t)hash, position + 1});
    return STATUS_OK;
}

uint32_t hash_index_next(const HashIndex *index, uint64_t hash, uint32_t *cursor) {
    while (index->count) {
        IndexSlot slot = index->slots[((uint32_t)hash + (*cursor)++) & (index->capacity - 1)];
        if (!slot.position_plus_one) break;
        if (slot.hash == (uint32_t)hash) return slot.position_plus_one - 1;
    }
    return INDEX_NONE;
}

static uint64_t hash_name(Str name) {
    uint64_t hash = 0;
    for (size_t i = 0; i < name.len; i++) hash = hash_combine(hash, (uint8_t)ascii_lower(name.ptr[i]));
    return hash;
}

static NameEntry *find_entry(const NameIndex *index, Str name, uint64_t hash) {
    for (uint32_t cursor = 0, at; (at = hash_index_next(&index->hashes, hash, &cursor)) != INDEX_NONE;)
        if (str_equal_nocase(index->entries.items[at].name, name)) return &index->entries.items[at];
    return NULL;
}

Status name_index_set(Arena *arena, NameIndex *index, Str name, uint32_t value) {
    uint64_t hash = hash_name(name);
    NameEntry *entry = find_entry(index, name, hash);
    if (entry) {
        entry->value = value;
        return STATUS_OK;
    }
    TRY(LIST_PUSH(arena, &index->entries, (NameEntry){name, value}));
    return hash_index_add(arena, &index->hashes, hash, index->entries.count - 1);
}

uint32_t name_index_find(const NameIndex *index, Str name) {
    const NameEntry *entry = find_entry(index, name, hash_name(name));
    return entry ? entry->value : INDEX_NONE;
}
