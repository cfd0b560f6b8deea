/* variant/key_set.h: gathering objects' keys, to be the metadata of encoded Variants. */
#pragma once

#include "types/variant.h"

typedef struct KeyEntry {
    Str key;
    uint32_t hash;
} KeyEntry;

/* Start with `{.arena = arena}`. Keys are borrowed. */
typedef struct KeySet {
    Arena *arena;
    LIST_OF(KeyEntry) entries;
    uint32_t *slots; /* an entry's position plus 1, or 0 */
    uint32_t slot_count, slot_capacity;
    size_t text_bytes;
} KeySet;

/* Keeps its memory. */
void key_set_clear(KeySet *set);

MUST_USE Status key_set_add(KeySet *set, Str key);
MUST_USE Status key_set_add_ref(KeySet *set, VariantRef key);

/* Add the keys at any depth of the value, and move `ref` past it. */
MUST_USE Status key_set_add_within(KeySet *set, VariantRef *ref);

/* Sort the keys, and encode them in the arena. */
MUST_USE Status key_set_finish(KeySet *set, Str *metadata);

/* The number in that metadata of a key that was added. */
uint32_t key_set_find(const KeySet *set, Str key);

/* The bytes, from 1 to 4, in which the encoding writes numbers up to this. */
static inline uint32_t binary_width(size_t largest) { return (bit_width(largest | 1) + 7) / 8; }

/* May write four bytes whatever the width. */
static inline char *binary_put_number(char *at, size_t number, uint32_t width) {
    store_u32(at, (uint32_t)number);
    return at + width;
}
