#include "variant/key_set.h"

#include <stdlib.h>

#include "base/hash.h"

#define FIRST_SLOTS 64
#define METADATA_VERSION 1
#define METADATA_SORTED 0x10
#define METADATA_WIDTH_SHIFT 6

void key_set_clear(KeySet *set) {
    set->entries.count = set->slot_count = 0;
    set->text_bytes = 0;
}

static uint32_t hash_key(Str key) { return (uint32_t)hash_bytes(key.ptr, key.len); }

/* The key's slot, or the free one where it belongs. */
static uint32_t *find_slot(const KeySet *set, Str key, uint32_t hash) {
    for (uint32_t at = hash;; at++) {
        uint32_t *slot = &set->slots[at & (set->slot_count - 1)];
        if (!*slot) return slot;
        const KeyEntry *entry = &set->entries.items[*slot - 1];
        if (entry->hash == hash && entry->key.len == key.len && bytes_equal(entry->key.ptr, key.ptr, key.len))
            return slot;
    }
}

static Status index_entries(KeySet *set, uint32_t slot_count) {
    if (slot_count > set->slot_capacity) {
        TRY(ARENA_ARRAY(set->arena, slot_count, &set->slots));
        set->slot_capacity = slot_count;
    }
    set->slot_count = slot_count;
    memset(set->slots, 0, slot_count * sizeof *set->slots);
    for (uint32_t i = 0; i < set->entries.count; i++)
        *find_slot(set, set->entries.items[i].key, set->entries.items[i].hash) = i + 1;
    return STATUS_OK;
}

Status key_set_add(KeySet *set, Str key) {
    if (set->entries.count >= set->slot_count / 2) TRY(index_entries(set, MAX(set->slot_count * 4, FIRST_SLOTS)));
    uint32_t hash = hash_key(key), *slot = find_slot(set, key, hash);
    if (*slot) return STATUS_OK;
    TRY(LIST_PUSH(set->arena, &set->entries, (KeyEntry){key, hash}));
    *slot = set->entries.count;
    set->text_bytes += key.len;
    return STATUS_OK;
}

Status key_set_add_ref(KeySet *set, VariantRef key) {
    Value text;
    TRY(variant_ref_scalar(set->arena, key, &text));
    return key_set_add(set, text.bytes);
}

Status key_set_add_within(KeySet *set, VariantRef *ref) {
    VariantKind kind = variant_ref_kind(*ref);
    *ref = variant_ref_advance(*ref);
    if (kind != VARIANT_OBJECT && kind != VARIANT_ARRAY) return STATUS_OK;
    while (!variant_ref_is_end(*ref)) {
        if (kind == VARIANT_OBJECT) {
            TRY(key_set_add_ref(set, *ref));
            *ref = variant_ref_advance(*ref);
        }
        TRY(key_set_add_within(set, ref));
    }
    *ref = variant_ref_advance(*ref);
    return STATUS_OK;
}

static int compare_entries(const void *a, const void *b) {
    return str_compare(((const KeyEntry *)a)->key, ((const KeyEntry *)b)->key);
}

Status key_set_finish(KeySet *set, Str *metadata) {
    KeyEntry *entries = set->entries.items;
    uint32_t count = set->entries.count, width = binary_width(MAX(set->text_bytes, count));
    if (count > 1) {
        qsort(entries, count, sizeof *entries, compare_entries);
        TRY(index_entries(set, set->slot_count));
    }
    size_t bytes = 1 + ((size_t)count + 2) * width + set->text_bytes, offset = 0;
    char *at;
    TRY(ARENA_BYTES(set->arena, bytes + sizeof(uint32_t), &at));
    *metadata = (Str){at, bytes};
    *at++ = (char)(METADATA_VERSION | METADATA_SORTED | (width - 1) << METADATA_WIDTH_SHIFT);
    at = binary_put_number(binary_put_number(at, count, width), 0, width);
    for (uint32_t i = 0; i < count; i++) at = binary_put_number(at, offset += entries[i].key.len, width);
    for (uint32_t i = 0; i < count; at += entries[i++].key.len) bytes_copy(at, entries[i].key.ptr, entries[i].key.len);
    return STATUS_OK;
}

uint32_t key_set_find(const KeySet *set, Str key) { return *find_slot(set, key, hash_key(key)) - 1; }
