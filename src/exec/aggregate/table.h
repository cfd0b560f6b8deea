/* exec/aggregate/table.h: a hash table that numbers distinct keys, and keeps room for states beside each. */
#pragma once

#include "function/aggregate.h"

#define TABLE_GROUP_BITS 30

/* Encoded keys: `word_count` 64-bit words a row or, when that is 0, a Str a row. */
typedef struct KeyBatch {
    uint32_t word_count;
    uint32_t count;
    const void *keys;
    const uint64_t *hashes;
} KeyBatch;

static inline size_t key_bytes(uint32_t word_count) { return word_count ? word_count * sizeof(uint64_t) : sizeof(Str); }

/* Calls an always-inline loop, compiled once each for strings, one word, two words and any number. */
#define BY_KEY_SHAPE(word_count, loop, ...)                                                                            \
    ((word_count) == 0   ? loop(0, __VA_ARGS__)                                                                        \
     : (word_count) == 1 ? loop(1, __VA_ARGS__)                                                                        \
     : (word_count) == 2 ? loop(2, __VA_ARGS__)                                                                        \
                         : loop(word_count, __VA_ARGS__))

/* Fill in `hashes`. */
MUST_USE Status key_batch_hash(Arena *arena, KeyBatch *batch);

typedef struct GroupTable {
    Budget *budget;
    Arena *key_arena; /* new keys' bytes are copied here */
    uint32_t word_count;
    size_t stride;
    Block *entries; /* by group: the key, then its states */
    Block *slots;
    uint32_t slot_mask;
    uint32_t count;
    uint32_t zeroed_count; /* entries from `count` up to here are ready for use */
    bool expects_new_keys; /* as most of the last ones were */
    bool has_failed;
} GroupTable;

/* The table's memory is freed with `arena`. */
MUST_USE Status group_table_init(Arena *arena, uint32_t word_count, size_t state_bytes, GroupTable *out);

/* Write each key's group, adding new ones with zeroed states. Entries may move. After one failure, all calls fail.
 */
MUST_USE Status group_table_find_or_add(GroupTable *table, const KeyBatch *batch, uint32_t *groups);

/* The same, adding none: a key that is not there gets UINT32_MAX. The table has had keys. */
void group_table_find(const GroupTable *table, const KeyBatch *batch, uint32_t *groups);

/* Forget the groups whose byte in the mask is 0. The others keep their order. */
MUST_USE Status group_table_keep(GroupTable *table, Arena *scratch, const uint8_t *mask);

/* Forget the groups, keeping the memory. */
void group_table_clear(GroupTable *table);

/* The keys of `count` groups from `first` on, hashed. */
MUST_USE Status group_table_keys(const GroupTable *table, Arena *arena, uint32_t first, uint32_t count, KeyBatch *out);

/* What a look-up may touch. */
size_t group_table_bytes(const GroupTable *table);

/* What its groups need, whatever earlier ones have left it with. */
size_t group_table_used_bytes(const GroupTable *table);

static inline uint8_t *group_table_entry(const GroupTable *table, size_t group) {
    return table->entries->data + group * table->stride;
}

/* The states that lie `offset` bytes after the key, counting groups from `first`. */
static inline States group_table_states(const GroupTable *table, size_t first, size_t offset) {
    return (States){group_table_entry(table, first) + key_bytes(table->word_count) + offset, table->stride};
}
