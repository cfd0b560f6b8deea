/* exec/sort/entries.c: a most-significant-digit radix sort.
 *
 * Each pass starts at the first bit in which its entries differ, so shared prefixes and narrow ranges cost nothing.
 * Entries whose prefixes are equal load the next bytes of their keys. The largest bucket is sorted by the loop and
 * the others by recursion, which bounds the depth by the logarithm of the count. */
#include "exec/sort/entries.h"

#define INSERTION_MAX 24
#define DIGIT_BITS 8
#define BUCKET_COUNT (1u << DIGIT_BITS)

static void insertion_sort(SortEntry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        SortEntry entry = entries[i];
        size_t at = i;
        for (; at > 0 && sort_entry_compare(&entry, &entries[at - 1]) < 0; at--) entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

ALWAYS_INLINE UInt128 prefix_of(const SortEntry *entry) { return (UInt128)entry->high << 64 | entry->low; }

/* The width of the prefixes once their common start is left off. */
static uint32_t varying_bits(const SortEntry *entries, size_t count) {
    uint64_t high = 0, low = 0;
    for (size_t i = 1; i < count; i++) {
        high |= entries[i].high ^ entries[0].high;
        low |= entries[i].low ^ entries[0].low;
    }
    return high ? 64 + bit_width(high) : bit_width(low);
}

/* Afterwards bucket b ends at ends[b]. */
static void distribute(SortEntry *entries, SortEntry *spare, size_t count, uint32_t shift, size_t *ends) {
    memset(ends, 0, BUCKET_COUNT * sizeof *ends);
    for (size_t i = 0; i < count; i++) ends[(size_t)(prefix_of(&entries[i]) >> shift) % BUCKET_COUNT]++;
    for (size_t bucket = 0, start = 0; bucket < BUCKET_COUNT; bucket++) {
        size_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[(size_t)(prefix_of(&entries[i]) >> shift) % BUCKET_COUNT]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
}

static void sort_from(SortEntry *entries, SortEntry *spare, size_t count, size_t depth);

static void load_prefixes(SortEntry *entries, size_t count, size_t depth) {
    for (size_t i = 0; i < count; i++) {
        if (i + 16 < count) __builtin_prefetch(entries[i + 16].record + depth);
        entries[i] = sort_entry_at(entries[i].record, depth);
    }
}

/* Callers compare sorted entries, so the keys' true beginnings are put back afterwards. */
static void sort_ties(SortEntry *entries, SortEntry *spare, size_t count) {
    SortEntry beginning = entries[0];
    load_prefixes(entries, count, PREFIX_BYTES);
    sort_from(entries, spare, count, PREFIX_BYTES);
    for (size_t i = 0; i < count; i++) entries[i] = (SortEntry){beginning.high, beginning.low, entries[i].record};
}

/* The entries' keys agree before `depth`, and their prefixes hold the bytes from there. */
static void sort_from(SortEntry *entries, SortEntry *spare, size_t count, size_t depth) {
    while (count > INSERTION_MAX) {
        uint32_t bits = varying_bits(entries, count);
        if (!bits) {
            if (record_key(entries->record).len <= depth + PREFIX_BYTES) return;
            if (depth == 0) {
                sort_ties(entries, spare, count);
                return;
            }
            depth += PREFIX_BYTES;
            load_prefixes(entries, count, depth);
            continue;
        }
        size_t ends[BUCKET_COUNT], largest_start = 0, largest_size = 0;
        distribute(entries, spare, count, bits - MIN(bits, DIGIT_BITS), ends);
        for (size_t bucket = 0, start = 0; bucket < BUCKET_COUNT; start = ends[bucket++]) {
            size_t size = ends[bucket] - start, other_start = start, other_size = size;
            if (size > largest_size) {
                other_start = largest_start, other_size = largest_size;
                largest_start = start, largest_size = size;
            }
            if (other_size > 1) sort_from(entries + other_start, spare, other_size, depth);
        }
        entries += largest_start;
        count = largest_size;
    }
    insertion_sort(entries, count);
}

void sort_entries(SortEntry *entries, SortEntry *spare, size_t count) { sort_from(entries, spare, count, 0); }
