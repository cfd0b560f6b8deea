/* exec/window/sort.c: a most-significant-digit radix sort of words, repeated on the next words of rows that tie.
 *
 * Each pass first looks for input that is in order already, or in reverse, as events by time usually are. */
#include "exec/window/sort.h"

#define INSERTION_MAX 24
#define DIGIT_MAX_BITS 11

typedef struct Sorter {
    const Keys *keys;
    const Budget *budget;
    uint64_t *spare_words;
    uint32_t *spare_rows;
} Sorter;

ALWAYS_INLINE void insertion_sort(uint64_t *restrict words, uint32_t *restrict rows, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t word = words[i];
        if (word >= words[i - 1]) continue;
        uint32_t row = rows[i];
        size_t at = i;
        for (; at > 0 && word < words[at - 1]; at--) words[at] = words[at - 1], rows[at] = rows[at - 1];
        words[at] = word, rows[at] = row;
    }
}

static void reverse(uint64_t *words, uint32_t *rows, size_t count) {
    for (size_t low = 0, high = count - 1; low < high; low++, high--) {
        uint64_t word = words[low];
        uint32_t row = rows[low];
        words[low] = words[high], rows[low] = rows[high];
        words[high] = word, rows[high] = row;
    }
}

static size_t tie_end(const uint64_t *words, size_t start, size_t count) {
    size_t end = start + 1;
    while (end < count && words[end] == words[start]) end++;
    return end;
}

/* Returns whether the words never fell or never rose, in which case they are now sorted. */
static bool sort_if_monotonic(uint64_t *words, uint32_t *rows, size_t count) {
    size_t at = 1;
    while (at < count && words[at] >= words[at - 1]) at++;
    if (at == count) return true;
    if (words[at - 1] != words[0]) return false;
    while (at < count && words[at] <= words[at - 1]) at++;
    if (at < count) return false;
    reverse(words, rows, count);
    for (size_t start = 0, end; start < count; start = end) {
        end = tie_end(words, start, count);
        reverse(words + start, rows + start, end - start);
    }
    return true;
}

static void radix_sort(const Sorter *sorter, uint64_t *restrict words, uint32_t *restrict rows, size_t count) {
    if (sort_if_monotonic(words, rows, count) || budget_check_time(sorter->budget) != STATUS_OK) return;
    uint64_t least = words[0], greatest = words[0];
    for (size_t i = 1; i < count; i++) least = MIN(least, words[i]), greatest = MAX(greatest, words[i]);
    /* About a bucket for each word, so that little is left for insertion. */
    uint32_t bits = bit_width(greatest - least), digit_bits = MIN(MIN(bits, bit_width(count)), DIGIT_MAX_BITS);
    uint32_t shift = bits - digit_bits, ends[1u << DIGIT_MAX_BITS], largest = 0;
    size_t bucket_count = ((greatest - least) >> shift) + 1;
    memset(ends, 0, bucket_count * sizeof *ends);
    for (size_t i = 0; i < count; i++) ends[(words[i] - least) >> shift]++;
    for (uint32_t bucket = 0, start = 0; bucket < bucket_count; bucket++) {
        uint32_t size = ends[bucket];
        largest = MAX(largest, size);
        ends[bucket] = start;
        start += size;
    }
    uint64_t *restrict spare_words = sorter->spare_words;
    uint32_t *restrict spare_rows = sorter->spare_rows;
    for (size_t i = 0; i < count; i++) {
        uint32_t at = ends[(words[i] - least) >> shift]++;
        spare_words[at] = words[i], spare_rows[at] = rows[i];
    }
    memcpy(words, spare_words, count * sizeof *words);
    memcpy(rows, spare_rows, count * sizeof *rows);
    if (!shift) return;
    size_t unsorted = 0; /* Small neighbours are finished together. */
    for (size_t bucket = 0, start = 0; largest > INSERTION_MAX && bucket < bucket_count; start = ends[bucket++]) {
        if (ends[bucket] - start <= INSERTION_MAX) continue;
        insertion_sort(words + unsorted, rows + unsorted, start - unsorted);
        radix_sort(sorter, words + start, rows + start, ends[bucket] - start);
        unsorted = ends[bucket];
    }
    insertion_sort(words + unsorted, rows + unsorted, count - unsorted);
}

/* Rows that agree on all that comes before a level's word at some depth. */
typedef struct Tie {
    const KeyLevel *level;
    size_t depth;
    uint64_t *words;
    uint32_t *rows;
    size_t count;
} Tie;

static void load_words(const Tie *tie) { level_words(tie->level, tie->depth, tie->rows, 0, tie->count, tie->words); }

/* The words are loaded. The largest of the ties that remain is sorted by the loop and the others by recursion, which
 * bounds the depth by the logarithm of the count. */
static void sort_tie(const Sorter *sorter, Tie tie) {
    const KeyLevel *end_level = sorter->keys->items + sorter->keys->count;
    for (;;) {
        if (tie.count > INSERTION_MAX)
            radix_sort(sorter, tie.words, tie.rows, tie.count);
        else
            insertion_sort(tie.words, tie.rows, tie.count);
        if ((tie.level + 1 == end_level && tie.level->kind != LEVEL_TEXT) ||
            budget_check_time(sorter->budget) != STATUS_OK)
            return;
        Tie largest = {0};
        for (size_t start = 0, end; start < tie.count; start = end) {
            end = tie_end(tie.words, start, tie.count);
            if (end - start == 1) continue;
            bool goes_on = level_goes_on(tie.level, tie.words[start]);
            Tie next = {tie.level + !goes_on, goes_on ? tie.depth + TEXT_WORD_BYTES : 0, tie.words + start,
                        tie.rows + start, end - start};
            if (next.level == end_level) continue;
            load_words(&next);
            Tie smaller = next.count > largest.count ? largest : next;
            if (next.count > largest.count) largest = next;
            if (smaller.count) sort_tie(sorter, smaller);
        }
        if (!largest.count) return;
        tie = largest;
    }
}

Status sort_groups(const Keys *keys, const Layout *layout, Arena *scratch, const uint32_t *ends, uint32_t group_count,
                   uint32_t *rows) {
    if (!keys->count || !group_count) return STATUS_OK;
    uint32_t count = ends[group_count - 1], largest = ends[0];
    for (uint32_t i = 1; i < group_count; i++) largest = MAX(largest, ends[i] - ends[i - 1]);
    Sorter sorter = {.keys = keys, .budget = layout->budget};
    uint64_t *words;
    TRY(ARENA_ARRAY(scratch, count, &words));
    TRY(ARENA_ARRAY(scratch, largest, &sorter.spare_words));
    TRY(ARENA_ARRAY(scratch, largest, &sorter.spare_rows));
    level_words(keys->items, 0, rows, 0, count, words);
    for (uint32_t i = 0, start = 0; i < group_count; start = ends[i++])
        if (ends[i] - start > 1) sort_tie(&sorter, (Tie){keys->items, 0, words + start, rows + start, ends[i] - start});
    return layout_check_interrupt(layout);
}
