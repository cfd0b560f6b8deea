/* exec/sort/entries.h: sorting records through small entries that point at them. */
#pragma once

#include "exec/sort/record.h"

/* Most comparisons are settled by the key's first 16 bytes, which are kept here as numbers. */
typedef struct SortEntry {
    uint64_t high, low;
    const uint8_t *record;
} SortEntry;

#define PREFIX_BYTES RECORD_PADDING_BYTES

/* The entry for the key's bytes from `depth` on. */
static inline SortEntry sort_entry_at(const uint8_t *record, size_t depth) {
    Str key = record_key(record);
    size_t left = key.len - depth;
    const char *at = key.ptr + depth;
    UInt128 prefix = (UInt128)__builtin_bswap64(load_u64(at)) << 64 | __builtin_bswap64(load_u64(at + 8));
    if (left < PREFIX_BYTES) prefix &= ~(~(UInt128)0 >> 8 * left);
    return (SortEntry){(uint64_t)(prefix >> 64), (uint64_t)prefix, record};
}

/* Make room in a block of `count` entries for `more`, and for sorting them all. */
MUST_USE static inline Status sort_entries_reserve(Budget *budget, Block *block, size_t count, size_t more) {
    size_t bytes = 2 * (count + more) * sizeof(SortEntry);
    if (LIKELY(bytes <= block->bytes)) return STATUS_OK;
    if (count + more > UINT32_MAX) return STATUS_MEMORY;
    return block_reserve(budget, block, MAX(bytes, 2 * block->bytes), count * sizeof(SortEntry));
}

/* Stable. Uses as much room again after the entries. */
MUST_USE Status sort_entries(const Budget *budget, SortEntry *entries, size_t count);
