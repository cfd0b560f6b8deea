#include "format/parquet/write/coding.h"

#include "base/hash.h"
#include "base/pacer.h"

#define FIRST_SLOTS 1024
#define BLOCK_VALUES 128
#define DICTIONARY_MAX_BYTES (64u << 20)
#define LONG_STRING_BYTES 16

typedef struct Slot {
    uint32_t hash;
    uint32_t number; /* the code plus 1, or 0 if the slot is free */
} Slot;

typedef struct Coder {
    Arena *arena;
    Slot *slots;
    uint32_t mask, entry_count, max_entries;
    char *entries;
    size_t value_count;
    size_t entry_bytes, seen_bytes; /* of strings: in the entries, and in the values so far */
} Coder;

/* Make room for a quarter as many entries as slots: a probe that has to go on costs a misprediction. */
static Status resize(Coder *coder, uint32_t slot_count, size_t value_bytes) {
    Slot *slots;
    char *entries;
    TRY(ARENA_ZEROS(coder->arena, slot_count, &slots));
    TRY(ARENA_BYTES(coder->arena, (slot_count / 4 + 1) * value_bytes, &entries));
    for (uint32_t i = 0; coder->slots && i <= coder->mask; i++) {
        if (!coder->slots[i].number) continue;
        uint32_t at = coder->slots[i].hash & (slot_count - 1);
        while (slots[at].number) at = (at + 1) & (slot_count - 1);
        slots[at] = coder->slots[i];
    }
    if (coder->entry_count) memcpy(entries, coder->entries, coder->entry_count * value_bytes);
    coder->slots = slots;
    coder->entries = entries;
    coder->mask = slot_count - 1;
    return STATUS_OK;
}

/* Compression also removes repeats, so a dictionary must do much better than PLAIN: each entry serves four values, or
 * else the entries are long strings that do repeat. */
static bool still_pays(const Coder *coder, size_t seen_count) {
    size_t entries = coder->entry_count;
    if (entries > coder->max_entries || coder->entry_bytes > DICTIONARY_MAX_BYTES) return false;
    if (entries <= coder->value_count / 4 + 1 || coder->entry_bytes * 4 < coder->seen_bytes) return true;
    return coder->entry_bytes >= entries * LONG_STRING_BYTES && entries * 16 < seen_count * 15 &&
           entries * 3 < coder->value_count * 2;
}

ALWAYS_INLINE bool same_value(const char *a, const char *b, size_t value_bytes) {
    if (value_bytes != sizeof(Str)) return memcmp(a, b, value_bytes) == 0;
    const Str *left = (const Str *)a, *right = (const Str *)b;
    return left->len == right->len && bytes_equal(left->ptr, right->ptr, left->len);
}

ALWAYS_INLINE uint32_t hash_value(const char *value, size_t value_bytes) {
    if (value_bytes == sizeof(Str)) return (uint32_t)hash_bytes(((const Str *)value)->ptr, ((const Str *)value)->len);
    return (uint32_t)hash_word(value_bytes == 4 ? load_u32(value) : load_u64(value));
}

/* Whether it is the very bytes of the long string before it, as a Variant's metadata is. */
ALWAYS_INLINE bool repeats_last(const char *values, size_t value_bytes, size_t i) {
    if (value_bytes != sizeof(Str)) return false;
    const Str *value = (const Str *)values + i;
    return UNLIKELY(i && value->ptr == value[-1].ptr) && value->len == value[-1].len && value->len > LONG_STRING_BYTES;
}

static Status add_entry(Coder *coder, const char *value, size_t value_bytes, uint32_t hash, Slot *slot,
                        size_t seen_count) {
    bytes_copy(coder->entries + coder->entry_count * value_bytes, value, value_bytes);
    *slot = (Slot){hash, ++coder->entry_count};
    if (value_bytes == sizeof(Str)) coder->entry_bytes += ((const Str *)value)->len;
    if (!still_pays(coder, seen_count)) return STATUS_DONE;
    return coder->entry_count > coder->mask / 4 ? resize(coder, (coder->mask + 1) * 4, value_bytes) : STATUS_OK;
}

/* `codes` holds the values' hashes between the two loops, while their slots are fetched. */
ALWAYS_INLINE Status code_block(Coder *coder, const char *values, size_t value_bytes, size_t from, size_t to,
                                uint32_t *restrict codes) {
    Slot *slots = coder->slots;
    const char *entries = coder->entries;
    uint32_t mask = coder->mask;
    size_t bytes = 0;
    for (size_t i = from; i < to; i++) {
        if (value_bytes == sizeof(Str)) bytes += ((const Str *)values)[i].len;
        if (repeats_last(values, value_bytes, i)) continue;
        codes[i] = hash_value(values + i * value_bytes, value_bytes);
        __builtin_prefetch(&slots[codes[i] & mask]);
    }
    coder->seen_bytes += bytes;
    for (size_t i = from; i < to; i++) {
        if (repeats_last(values, value_bytes, i)) {
            codes[i] = codes[i - 1];
            continue;
        }
        const char *value = values + i * value_bytes;
        uint32_t hash = codes[i], at = hash & mask;
        while (slots[at].number &&
               UNLIKELY(slots[at].hash != hash ||
                        !same_value(value, entries + (slots[at].number - 1) * value_bytes, value_bytes)))
            at = (at + 1) & mask;
        if (LIKELY(slots[at].number)) {
            codes[i] = slots[at].number - 1;
            continue;
        }
        codes[i] = coder->entry_count;
        TRY(add_entry(coder, value, value_bytes, hash, &slots[at], i + 1));
        slots = coder->slots, entries = coder->entries, mask = coder->mask;
    }
    return STATUS_OK;
}

/* STATUS_DONE once it does not pay. Floats go by their bits. */
ALWAYS_INLINE Status code_values(Coder *coder, const char *values, size_t value_bytes, uint32_t *codes) {
    for (size_t from = 0; from < coder->value_count; from += BLOCK_VALUES) {
        TRY(pace_item(coder->arena->budget, from + BLOCK_VALUES - 1));
        TRY(code_block(coder, values, value_bytes, from, MIN(from + BLOCK_VALUES, coder->value_count), codes));
    }
    return STATUS_OK;
}

Status coding_build(Arena *arena, const Stripe *stripe, uint32_t max_entries, Coding *out) {
    size_t value_bytes = stripe_value_bytes(stripe->leaf->stored);
    Coder coder = {.arena = arena,
                   .value_count = stripe_value_count(stripe),
                   .max_entries = MIN(max_entries, DICTIONARY_MAX_BYTES / sizeof(Str))};
    *out = (Coding){0};
    if (!coder.value_count || stripe->leaf->stored == STORED_BOOLEAN) return STATUS_OK;
    const char *values = (const char *)stripe->values.block.data;
    uint32_t *codes;
    TRY(ARENA_ARRAY(arena, coder.value_count, &codes));
    TRY(resize(&coder, FIRST_SLOTS, value_bytes));
    Status status = value_bytes == 4   ? code_values(&coder, values, 4, codes)
                    : value_bytes == 8 ? code_values(&coder, values, 8, codes)
                                       : code_values(&coder, values, sizeof(Str), codes);
    if (status == STATUS_OK) *out = (Coding){coder.entries, coder.entry_count, codes};
    return status == STATUS_DONE ? STATUS_OK : status;
}
