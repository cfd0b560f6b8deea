/* exec/aggregate/table.c: open addressing over 4-byte slots, at most half full.
 *
 * A slot holds its group's number plus one in the bits that the mask covers, and more bits of the hash in the rest, so
 * a probe rarely visits an entry that is not its own. Entries are dense and in order of arrival. */
#include "exec/aggregate/table.h"

#include "base/hash.h"

#define MIN_SLOTS 64u
#define SPARSE_SLOTS (1u << 17) /* up to here, room is cheap: tables are kept a quarter full, and grow fourfold */
#define PROBE_ROWS 512
#define RESERVED_BYTES (1u << 18)    /* for entries that may turn out not to be needed */
#define REINSERTED_GROUPS (1u << 18) /* between looks at the time */
#define CACHED_BYTES (1u << 20)      /* larger tables are prefetched */

ALWAYS_INLINE uint64_t hash_key(uint32_t word_count, const void *key) {
    if (!word_count) return hash_bytes(((const Str *)key)->ptr, ((const Str *)key)->len);
    const uint64_t *words = key;
    uint64_t hash = word_count % 2 ? hash_word(words[word_count - 1]) : 0;
    for (uint32_t i = 0; i + 1 < word_count; i += 2) hash = hash_pair(hash + words[i], words[i + 1]);
    return hash;
}

ALWAYS_INLINE bool keys_equal(uint32_t word_count, const void *a, const void *b) {
    if (!word_count) {
        const Str *x = a, *y = b;
        return x->len == y->len && bytes_equal(x->ptr, y->ptr, x->len);
    }
    uint64_t difference = 0;
    for (uint32_t i = 0; i < word_count; i++) difference |= ((const uint64_t *)a)[i] ^ ((const uint64_t *)b)[i];
    return !difference;
}

ALWAYS_INLINE void hash_loop(uint32_t word_count, const uint8_t *keys, size_t count, uint64_t *hashes) {
    for (size_t i = 0; i < count; i++) hashes[i] = hash_key(word_count, keys + i * key_bytes(word_count));
}

Status key_batch_hash(Arena *arena, KeyBatch *batch) {
    uint64_t *hashes;
    TRY(ARENA_ARRAY(arena, batch->count, &hashes));
    BY_KEY_SHAPE(batch->word_count, hash_loop, batch->keys, batch->count, hashes);
    batch->hashes = hashes;
    return STATUS_OK;
}

/* From the bits between those that choose the slot and those that choose the partition. Its top bit is always set,
 * so that no tag matches an empty slot. */
ALWAYS_INLINE uint32_t tag_of(uint64_t hash, uint32_t mask) { return ((uint32_t)(hash >> 22) & ~mask) | 1u << 31; }

Status group_table_init(Arena *arena, uint32_t word_count, size_t state_bytes, GroupTable *out) {
    *out =
        (GroupTable){.budget = arena->budget, .word_count = word_count, .stride = key_bytes(word_count) + state_bytes};
    TRY(arena_new_child(arena, &out->key_arena));
    TRY(arena_new_block(arena, &out->entries));
    return arena_new_block(arena, &out->slots);
}

ALWAYS_INLINE void reinsert_loop(uint32_t word_count, const GroupTable *table, uint32_t first, uint32_t end) {
    uint32_t *slots = (uint32_t *)table->slots->data, mask = table->slot_mask;
    for (uint32_t group = first; group < end; group++) {
        uint64_t hash = hash_key(word_count, group_table_entry(table, group));
        uint32_t at = (uint32_t)hash & mask;
        while (slots[at]) at = (at + 1) & mask;
        slots[at] = tag_of(hash, mask) | (group + 1);
    }
}

static Status reinsert(const GroupTable *table) {
    for (uint32_t first = 0; first < table->count; first += REINSERTED_GROUPS) {
        if (first) TRY(budget_check_time(table->budget));
        BY_KEY_SHAPE(table->word_count, reinsert_loop, table, first, MIN(first + REINSERTED_GROUPS, table->count));
    }
    return STATUS_OK;
}

static bool has_room(size_t slot_count, size_t group_count) {
    return group_count * (slot_count < SPARSE_SLOTS ? 4 : 2) <= slot_count;
}

static Status grow_slots(GroupTable *table, size_t group_count) {
    size_t slot_count = MAX((size_t)table->slot_mask + 1, MIN_SLOTS);
    while (!has_room(slot_count, group_count)) slot_count *= slot_count * 4 <= SPARSE_SLOTS ? 4 : 2;
    TRY(block_reserve(table->budget, table->slots, slot_count * sizeof(uint32_t), 0));
    memset(table->slots->data, 0, slot_count * sizeof(uint32_t));
    table->slot_mask = (uint32_t)(slot_count - 1);
    return reinsert(table);
}

/* Room for the worst case, in which every key is new, leaves the probe loop nothing to check. */
static Status reserve(GroupTable *table, uint32_t more_count) {
    size_t needed = (size_t)table->count + more_count;
    if (needed > 1u << TABLE_GROUP_BITS) return STATUS_MEMORY;
    if (!has_room((size_t)table->slot_mask + 1, needed)) TRY(grow_slots(table, needed));
    if (needed <= table->zeroed_count) return STATUS_OK;
    if (needed * table->stride > table->entries->bytes)
        TRY(block_reserve(table->budget, table->entries, MAX(needed * table->stride, 2 * table->entries->bytes),
                          table->zeroed_count * table->stride));
    memset(group_table_entry(table, table->zeroed_count), 0, (needed - table->zeroed_count) * table->stride);
    table->zeroed_count = (uint32_t)needed;
    return STATUS_OK;
}

/* What the loops need of the table, as values that the compiler can keep in registers. */
typedef struct Probe {
    uint32_t *slots;
    uint8_t *entries;
    size_t stride;
    uint32_t mask, group_count;
    const uint8_t *keys;
    const uint64_t *hashes;
    uint32_t *groups;
    bool is_large;
} Probe;

ALWAYS_INLINE void find_or_add_row(uint32_t word_count, Probe *probe, size_t row) {
    const uint8_t *key = probe->keys + row * key_bytes(word_count);
    uint32_t mask = probe->mask, tag = tag_of(probe->hashes[row], mask), at = (uint32_t)probe->hashes[row] & mask;
    for (; probe->slots[at]; at = (at + 1) & mask) {
        uint32_t group = probe->groups[row] = (probe->slots[at] ^ tag) - 1;
        if (group < mask && LIKELY(keys_equal(word_count, probe->entries + group * probe->stride, key))) return;
    }
    bytes_copy(probe->entries + probe->group_count * probe->stride, key, key_bytes(word_count));
    probe->groups[row] = probe->group_count++;
    probe->slots[at] = tag | probe->group_count;
}

/* Add the key if its home slot is free, without a branch. It is written either way: the next entry is unused. */
ALWAYS_INLINE bool add_if_free(uint32_t word_count, Probe *probe, size_t row) {
    uint32_t *slot = &probe->slots[probe->hashes[row] & probe->mask], before = *slot, is_free = !before;
    bytes_copy(probe->entries + probe->group_count * probe->stride, probe->keys + row * key_bytes(word_count),
               key_bytes(word_count));
    probe->groups[row] = probe->group_count;
    *slot = before | (-is_free & (tag_of(probe->hashes[row], probe->mask) | (probe->group_count + 1)));
    probe->group_count += is_free;
    return is_free;
}

/* For keys that are nearly all new, which need not be looked for first. */
ALWAYS_INLINE void add_loop(uint32_t word_count, GroupTable *table, Probe probe, size_t count) {
    uint16_t displaced[PROBE_ROWS];
    size_t displaced_count = 0;
    for (size_t row = 0; row < count; row++) {
        displaced[displaced_count] = (uint16_t)row;
        displaced_count += !add_if_free(word_count, &probe, row);
    }
    for (size_t i = 0; i < displaced_count; i++) find_or_add_row(word_count, &probe, displaced[i]);
    table->count = probe.group_count;
}

/* Whether a key is new, known or displaced is too random to predict, so the rows are first sorted into those classes
 * without a branch, by their home slots. The short loops also let many cache misses overlap. */
ALWAYS_INLINE void probe_loop(uint32_t word_count, GroupTable *table, Probe probe, size_t count) {
    uint16_t matched[PROBE_ROWS], others[PROBE_ROWS], displaced[PROBE_ROWS];
    size_t matched_count = 0, other_count = 0, displaced_count = 0;
    uint32_t mask = probe.mask;
    for (size_t row = 0; row < count; row++) {
        uint32_t group = (probe.slots[probe.hashes[row] & mask] ^ tag_of(probe.hashes[row], mask)) - 1;
        probe.groups[row] = group;
        matched[matched_count] = others[row - matched_count] = (uint16_t)row;
        matched_count += group < mask;
    }
    other_count = count - matched_count;
    for (size_t i = 0; probe.is_large && i < matched_count; i++) {
        const uint8_t *entry = probe.entries + probe.groups[matched[i]] * probe.stride;
        __builtin_prefetch(entry);
        __builtin_prefetch(entry + probe.stride - 1);
    }
    for (size_t i = 0; !word_count && probe.is_large && i < matched_count; i++) {
        Str key = *(const Str *)(probe.entries + probe.groups[matched[i]] * probe.stride);
        __builtin_prefetch(key.ptr);
        __builtin_prefetch((const void *)((uintptr_t)key.ptr + key.len - 1)); // NOLINT(performance-no-int-to-ptr)
    }
    for (size_t i = 0; i < other_count; i++) {
        displaced[displaced_count] = others[i];
        displaced_count += !add_if_free(word_count, &probe, others[i]);
    }
    for (size_t i = 0; i < matched_count; i++) {
        size_t row = matched[i];
        const uint8_t *entry = probe.entries + probe.groups[row] * probe.stride;
        if (UNLIKELY(!keys_equal(word_count, entry, probe.keys + row * key_bytes(word_count))))
            displaced[displaced_count++] = (uint16_t)row;
    }
    for (size_t i = 0; i < displaced_count; i++) find_or_add_row(word_count, &probe, displaced[i]);
    table->count = probe.group_count;
}

static void probe_rows(GroupTable *table, const KeyBatch *batch, size_t first, size_t count, uint32_t *groups) {
    Probe probe = {.slots = (uint32_t *)table->slots->data,
                   .entries = table->entries->data,
                   .stride = table->stride,
                   .mask = table->slot_mask,
                   .group_count = table->count,
                   .keys = (const uint8_t *)batch->keys + first * key_bytes(table->word_count),
                   .hashes = batch->hashes + first,
                   .groups = groups + first,
                   .is_large = group_table_bytes(table) > CACHED_BYTES};
    for (size_t row = 0; probe.is_large && row < count; row++)
        __builtin_prefetch(&probe.slots[probe.hashes[row] & probe.mask]);
    if (table->expects_new_keys)
        BY_KEY_SHAPE(table->word_count, add_loop, table, probe, count);
    else
        BY_KEY_SHAPE(table->word_count, probe_loop, table, probe, count);
    table->expects_new_keys = table->count - probe.group_count > count - count / 4;
}

/* Move the bytes of some groups' string keys to `arena`. */
static Status copy_keys(const GroupTable *table, Arena *arena, uint32_t first, uint32_t end) {
    size_t total_bytes = 0;
    for (size_t group = first; group < end; group++) total_bytes += ((const Str *)group_table_entry(table, group))->len;
    char *at;
    TRY(ARENA_ARRAY(arena, total_bytes, &at));
    for (size_t group = first; group < end; group++) {
        Str *key = (Str *)group_table_entry(table, group);
        bytes_copy(at, key->ptr, key->len);
        key->ptr = at;
        at += key->len;
    }
    return STATUS_OK;
}

Status group_table_find_or_add(GroupTable *table, const KeyBatch *batch, uint32_t *groups) {
    if (table->has_failed) return STATUS_MEMORY;
    uint32_t count_before = table->count, step = (uint32_t)MIN(RESERVED_BYTES / table->stride + 1, PROBE_ROWS);
    Status status = STATUS_OK;
    for (uint32_t first = 0; status == STATUS_OK && first < batch->count; first += step) {
        status = reserve(table, MIN(batch->count - first, step));
        if (status == STATUS_OK) probe_rows(table, batch, first, MIN(batch->count - first, step), groups);
    }
    if (status == STATUS_OK && !table->word_count && table->count > count_before)
        status = copy_keys(table, table->key_arena, count_before, table->count); /* out of the batch */
    if (status == STATUS_OK) return STATUS_OK;
    /* Other workers may share the table. The earlier groups are still theirs to read, but the slots are not. */
    table->count = count_before;
    table->has_failed = true;
    return status;
}

void group_table_find(const GroupTable *table, const KeyBatch *batch, uint32_t *groups) {
    const uint32_t *slots = (const uint32_t *)table->slots->data, mask = table->slot_mask;
    for (size_t row = 0; row < batch->count; row++) {
        const uint8_t *key = (const uint8_t *)batch->keys + row * key_bytes(table->word_count);
        uint32_t tag = tag_of(batch->hashes[row], mask);
        groups[row] = UINT32_MAX;
        for (uint32_t at = (uint32_t)batch->hashes[row] & mask; slots[at]; at = (at + 1) & mask) {
            uint32_t group = (slots[at] ^ tag) - 1;
            if (group >= mask || !keys_equal(table->word_count, group_table_entry(table, group), key)) continue;
            groups[row] = group;
            break;
        }
    }
}

Status group_table_keep(GroupTable *table, Arena *scratch, const uint8_t *mask) {
    uint32_t kept_count = 0;
    for (uint32_t group = 0; group < table->count; group++)
        if (mask[group])
            memmove(group_table_entry(table, kept_count++), group_table_entry(table, group), table->stride);
    bool owns_keys = !table->word_count;
    if (owns_keys) TRY(copy_keys(table, scratch, 0, kept_count));
    group_table_clear(table);
    table->count = table->zeroed_count = kept_count;
    TRY(reinsert(table));
    return owns_keys ? copy_keys(table, table->key_arena, 0, kept_count) : STATUS_OK;
}

void group_table_clear(GroupTable *table) {
    if (table->count) memset(table->slots->data, 0, ((size_t)table->slot_mask + 1) * sizeof(uint32_t));
    arena_reset(table->key_arena);
    table->count = table->zeroed_count = 0;
}

Status group_table_keys(const GroupTable *table, Arena *arena, uint32_t first, uint32_t count, KeyBatch *out) {
    size_t bytes = key_bytes(table->word_count);
    uint8_t *keys;
    TRY(ARENA_ARRAY(arena, count * bytes, &keys));
    for (size_t i = 0; i < count; i++) bytes_copy(keys + i * bytes, group_table_entry(table, first + i), bytes);
    *out = (KeyBatch){.word_count = table->word_count, .count = count, .keys = keys};
    return key_batch_hash(arena, out);
}

size_t group_table_bytes(const GroupTable *table) {
    return table->count * table->stride + table->slot_mask * sizeof(uint32_t) + arena_used_bytes(table->key_arena);
}

size_t group_table_used_bytes(const GroupTable *table) {
    return table->count * (table->stride + 3 * sizeof(uint32_t)) + arena_used_bytes(table->key_arena);
}
