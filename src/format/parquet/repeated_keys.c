/* format/parquet/repeated_keys.c: one hash table serves all the maps of a batch. A slot holds an entry's position plus
 * one, so those left by earlier maps are told by their size, and nothing is cleared between rows. */
#include "format/parquet/repeated_keys.h"

#include "vector/hash.h"

#define MIN_SLOTS 1024 /* so that the probes of short maps hardly ever collide */

typedef struct Search {
    Arena *arena;
    const Vector *keys;
    uint64_t *hashes;
    uint32_t *slots;
    size_t mask;
    uint8_t *is_replaced; /* for each entry; NULL until one is */
} Search;

static Status hash_keys(Arena *arena, const Vector *keys, uint64_t **out) {
    const Vector *storage = vector_storage(keys);
    if (storage->count >= keys->count) return vectors_hash(arena, keys, 1, keys->count, out);
    uint64_t *by_code;
    TRY(vectors_hash(arena, storage, 1, storage->count, &by_code));
    TRY(ARENA_ARRAY(arena, keys->count, out));
    for (uint32_t i = 0; i < keys->count; i++) (*out)[i] = by_code[keys->codes[i]];
    return STATUS_OK;
}

static Status replace_if_equal(Search *search, uint32_t earlier, uint32_t later, bool *is_equal) {
    Value a, b;
    TRY(vector_get(search->arena, search->keys, earlier, &a));
    TRY(vector_get(search->arena, search->keys, later, &b));
    *is_equal = value_compare(&a, &b) == 0;
    if (!*is_equal) return STATUS_OK;
    if (!search->is_replaced) TRY(ARENA_ZEROS(search->arena, search->keys->count, &search->is_replaced));
    search->is_replaced[earlier] = 1;
    return STATUS_OK;
}

static Status search_map(Search *search, ListEntry map) {
    const uint64_t *hashes = search->hashes;
    uint32_t *slots = search->slots;
    for (uint32_t i = map.offset; i < map.offset + map.length; i++) {
        size_t at = hashes[i] & search->mask;
        for (; UNLIKELY(slots[at] > map.offset); at = (at + 1) & search->mask) {
            bool is_equal = false;
            if (hashes[slots[at] - 1] == hashes[i]) TRY(replace_if_equal(search, slots[at] - 1, i, &is_equal));
            if (is_equal) break;
        }
        slots[at] = i + 1;
    }
    return STATUS_OK;
}

static Status drop_entries(Arena *arena, const uint8_t *is_replaced, Vector *maps) {
    ListEntry *rows = maps->data;
    uint32_t *kept, kept_count = 0;
    TRY(ARENA_ARRAY(arena, maps->children->count, &kept));
    for (uint32_t row = 0; row < maps->count; row++) {
        uint32_t first = kept_count;
        for (uint32_t i = rows[row].offset; i < rows[row].offset + rows[row].length; i++)
            if (!is_replaced[i]) kept[kept_count++] = i;
        rows[row] = (ListEntry){first, kept_count - first};
    }
    return vector_take(arena, maps->children, kept, kept_count, maps->children);
}

Status maps_keep_last_of_each_key(Arena *arena, Vector *maps) {
    const ListEntry *rows = maps->data;
    size_t longest = 0, slot_count = MIN_SLOTS;
    for (uint32_t row = 0; row < maps->count; row++) longest = MAX(longest, rows[row].length);
    if (longest < 2) return STATUS_OK;
    while (slot_count < 2 * longest) slot_count *= 2;
    Search search = {.arena = arena, .keys = &maps->children->children[0], .mask = slot_count - 1};
    TRY(hash_keys(arena, search.keys, &search.hashes));
    TRY(ARENA_ZEROS(arena, slot_count, &search.slots));
    for (uint32_t row = 0; row < maps->count; row++) TRY(search_map(&search, rows[row]));
    return search.is_replaced ? drop_entries(arena, search.is_replaced, maps) : STATUS_OK;
}
