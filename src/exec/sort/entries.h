/* exec/sort/entries.h: rows as records, and sorting the small entries that point at them. */
#pragma once

#include "base/str.h"

/* A record is the length of its key in 4 bytes, the key, and the payload; it holds no pointers. */
#define RECORD_HEADER_BYTES 4

static inline Str record_key(const uint8_t *record) {
    return (Str){(const char *)record + RECORD_HEADER_BYTES, load_u32(record)};
}

static inline const uint8_t *record_payload(const uint8_t *record) {
    return record + RECORD_HEADER_BYTES + load_u32(record);
}

/* Most comparisons are settled by the key's first 16 bytes, which are kept here as numbers. */
typedef struct SortEntry {
    uint64_t high, low;
    const uint8_t *record;
} SortEntry;

#define PREFIX_BYTES 16

/* The entry for the key's bytes from `depth` on. PREFIX_BYTES past the key's end must be readable. */
static inline SortEntry sort_entry_at(const uint8_t *record, size_t depth) {
    Str key = record_key(record);
    size_t left = key.len - depth;
    const char *at = key.ptr + depth;
    UInt128 prefix = (UInt128)__builtin_bswap64(load_u64(at)) << 64 | __builtin_bswap64(load_u64(at + 8));
    if (left < PREFIX_BYTES) prefix &= ~(~(UInt128)0 >> 8 * left);
    return (SortEntry){(uint64_t)(prefix >> 64), (uint64_t)prefix, record};
}

static inline int sort_entry_compare(const SortEntry *a, const SortEntry *b) {
    if (a->high != b->high) return a->high < b->high ? -1 : 1;
    if (a->low != b->low) return a->low < b->low ? -1 : 1;
    return str_compare(record_key(a->record), record_key(b->record));
}

/* Stable. `spare` has room for as many entries. */
void sort_entries(SortEntry *entries, SortEntry *spare, size_t count);
