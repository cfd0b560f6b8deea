/* exec/sort/entries.c: a most-significant-digit radix sort.
 *
 * Each pass starts at the first bit in which its entries differ, so shared prefixes and narrow ranges cost nothing.
 * Entries whose prefixes are equal load the next bytes of their keys. The largest bucket is sorted by the loop and
 * the others by recursion, which bounds the depth by the logarithm of the count. */
#include "exec/sort/entries.h"

#include "base/pacer.h"

#define INSERTION_MAX 16
#define DIGIT_MAX_BITS 10

ALWAYS_INLINE UInt128 prefix_of(const SortEntry *entry) { return (UInt128)entry->high << 64 | entry->low; }

ALWAYS_INLINE bool precedes(const SortEntry *a, const SortEntry *b) {
    if (LIKELY(prefix_of(a) != prefix_of(b))) return prefix_of(a) < prefix_of(b);
    return str_compare(record_key(a->record), record_key(b->record)) < 0;
}

ALWAYS_INLINE void insertion_sort(SortEntry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        SortEntry entry = entries[i];
        size_t at = i;
        for (; at > 0 && precedes(&entry, &entries[at - 1]); at--) entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* The width of the prefixes once their common start is left off. */
static uint32_t varying_bits(const SortEntry *entries, size_t count) {
    uint64_t high = 0, low = 0;
    for (size_t i = 1; i < count; i++) {
        high |= entries[i].high ^ entries[0].high;
        low |= entries[i].low ^ entries[0].low;
    }
    return high ? 64 + bit_width(high) : bit_width(low);
}

/* By the digit at `shift`. Afterwards bucket b ends at ends[b]. */
static void distribute(SortEntry *entries, SortEntry *spare, size_t count, uint32_t shift, size_t bucket_count,
                       uint32_t *ends) {
    size_t mask = bucket_count - 1;
    memset(ends, 0, bucket_count * sizeof *ends);
    for (size_t i = 0; i < count; i++) ends[(size_t)(prefix_of(&entries[i]) >> shift) & mask]++;
    for (uint32_t bucket = 0, start = 0; bucket < bucket_count; bucket++) {
        uint32_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++) spare[ends[(size_t)(prefix_of(&entries[i]) >> shift) & mask]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
}

static Status sort_from(Pacer *pacer, SortEntry *entries, SortEntry *spare, size_t count, size_t depth);

static void load_prefixes(SortEntry *entries, size_t count, size_t depth) {
    for (size_t i = 0; i < count; i++) {
        if (i + 16 < count) __builtin_prefetch(entries[i + 16].record + depth);
        entries[i] = sort_entry_at(entries[i].record, depth);
    }
}

/* Callers compare sorted entries, so the keys' true beginnings are put back afterwards. */
static Status sort_ties(Pacer *pacer, SortEntry *entries, SortEntry *spare, size_t count) {
    SortEntry beginning = entries[0];
    load_prefixes(entries, count, PREFIX_BYTES);
    TRY(sort_from(pacer, entries, spare, count, PREFIX_BYTES));
    for (size_t i = 0; i < count; i++) entries[i] = (SortEntry){beginning.high, beginning.low, entries[i].record};
    return STATUS_OK;
}

/* The entries' keys agree before `depth`, and their prefixes hold the bytes from there. */
static Status sort_from(Pacer *pacer, SortEntry *entries, SortEntry *spare, size_t count, size_t depth) {
    while (count > INSERTION_MAX) {
        TRY(pace(pacer, count * sizeof *entries));
        uint32_t bits = varying_bits(entries, count);
        if (!bits) {
            if (record_key(entries->record).len <= depth + PREFIX_BYTES) return STATUS_OK;
            if (depth == 0) return sort_ties(pacer, entries, spare, count);
            depth += PREFIX_BYTES;
            load_prefixes(entries, count, depth);
            continue;
        }
        /* About a bucket for each entry, so that little is left for insertion. */
        uint32_t ends[1u << DIGIT_MAX_BITS], digit_bits = MIN(MIN(bits, bit_width(count)), DIGIT_MAX_BITS);
        distribute(entries, spare, count, bits - digit_bits, (size_t)1 << digit_bits, ends);
        size_t largest_start = 0, largest_size = 0, unsorted_start = 0;
        for (size_t bucket = 0, start = 0; bucket < (size_t)1 << digit_bits; start = ends[bucket++]) {
            size_t size = ends[bucket] - start, other_start = start, other_size = size;
            if (size <= INSERTION_MAX) continue; /* Small neighbours are finished together. */
            insertion_sort(entries + unsorted_start, start - unsorted_start);
            unsorted_start = ends[bucket];
            if (size > largest_size) {
                other_start = largest_start, other_size = largest_size;
                largest_start = start, largest_size = size;
            }
            TRY(sort_from(pacer, entries + other_start, spare, other_size, depth));
        }
        insertion_sort(entries + unsorted_start, count - unsorted_start);
        entries += largest_start;
        count = largest_size;
    }
    insertion_sort(entries, count);
    return STATUS_OK;
}

Status sort_entries(const Budget *budget, SortEntry *entries, size_t count) {
    return sort_from(&(Pacer){.budget = budget}, entries, entries + count, count, 0);
}
