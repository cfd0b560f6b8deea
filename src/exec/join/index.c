#include "exec/join/index.h"

#include "base/cpu.h"
#include "base/hash.h"
#include "vector/hash.h"
#include "vector/selection.h"

#define SLICE_BATCHES 8
#define PREFETCH_DISTANCE 48
#define CACHED_BUCKETS 4096

/* An array is chosen while it is small, or no larger than this many words a row. */
#define DENSE_MIN_WORDS ((uint64_t)1 << 18)
#define DENSE_WORDS_PER_ROW 12
#define DENSE_ROOM_SHARE 32

/* The values that a key may take, with NULL as the last if it matches. 0 if there are too many. */
static uint64_t span_of(const JoinKey *key, OrdinalRange range) {
    if (range.min > range.max) return 1;
    return range.max - range.min < UINT64_MAX - 2 ? range.max - range.min + 1 + key->nulls_match : 0;
}

JoinIndex join_index_of(const JoinShape *shape, const OrdinalRange *ranges) {
    uint64_t product = 1;
    for (uint32_t i = 0; i < shape->key_count; i++) {
        const JoinKey *key = &shape->join->keys.items[i];
        uint64_t span = type_is_narrow_integer(key->left->type) ? span_of(key, ranges[i]) : 0;
        if (__builtin_mul_overflow(product, span, &product)) product = 0;
    }
    return (JoinIndex){.shape = shape, .ranges = product + 1 > 1 ? ranges : NULL, .word_count = product + 1};
}

Status join_index_allocate(JoinIndex *index, Arena *arena, uint32_t row_count) {
    Block *slots, *next;
    TRY(arena_new_block(arena, &slots));
    TRY(arena_new_block(arena, &next));
    TRY(block_reserve(arena->budget, next, ((size_t)row_count + 1) * sizeof *index->next, 0));
    index->next = (uint32_t *)next->data;
    index->next[0] = 0;
    /* Tiny batches get short hashes, so that collisions are met on small inputs. */
    index->hash_mask = index->shape->batch_rows > 4 ? UINT64_MAX : (UINT64_C(2) << bit_width(row_count)) - 1;
    uint64_t dense_words =
        MAX(DENSE_MIN_WORDS * index->shape->batch_rows / BATCH_MAX_ROWS, (uint64_t)row_count * DENSE_WORDS_PER_ROW);
    /* An array that is larger than the buckets would be is for when there is room to spare. */
    dense_words = MIN(dense_words, MAX((uint64_t)row_count * (INDEX_BYTES_PER_ROW / sizeof(uint32_t) - 1),
                                       budget_room(arena->budget) / DENSE_ROOM_SHARE / sizeof(uint32_t)));
    bool is_dense = index->ranges && index->word_count <= MIN(dense_words, UINT32_MAX);
    /* Where the table stays in cache, overflow costs more than room does. Beyond, about one bucket in eight is full. */
    uint64_t bucket_count = MAX(MIN(row_count, CACHED_BUCKETS), (uint64_t)row_count * 5 / 13) + 1;
    index->capacity = is_dense ? index->word_count : bucket_count;
    TRY(block_reserve(arena->budget, slots, index->capacity * (is_dense ? sizeof(uint32_t) : sizeof(Bucket)), 0));
    if (is_dense)
        index->heads = (_Atomic uint32_t *)slots->data;
    else
        index->buckets = (Bucket *)slots->data;
    return STATUS_OK;
}

static uint64_t slice_length(const JoinIndex *index) { return (uint64_t)index->shape->batch_rows * SLICE_BATCHES; }

uint64_t join_index_slice_count(const JoinIndex *index) {
    return (index->capacity + slice_length(index) - 1) / slice_length(index);
}

void join_index_clear(JoinIndex *index, uint64_t slice) {
    uint64_t first = slice * slice_length(index), count = MIN(slice_length(index), index->capacity - first);
    if (index->heads)
        memset((void *)(index->heads + first), 0, count * sizeof *index->heads);
    else
        memset((void *)(index->buckets + first), 0, count * sizeof *index->buckets);
}

Status join_index_chains(const JoinIndex *index, Arena *arena, uint64_t slice, uint32_t **heads, uint32_t *count) {
    uint64_t first = slice * slice_length(index), end = MIN(first + slice_length(index), index->capacity);
    size_t width = index->heads ? 1 : BUCKET_ENTRIES;
    TRY(ARENA_ARRAY(arena, (end - first) * width, heads));
    *count = 0;
    for (uint64_t i = first; i < end; i++) {
        const _Atomic uint32_t *own = index->heads ? &index->heads[i] : index->buckets[i].heads;
        for (size_t j = 0; j < width; j++) {
            (*heads)[*count] = own[j];
            *count += (*heads)[*count] != 0;
        }
    }
    return STATUS_OK;
}

/* One key's part in a packed word. */
typedef struct Digit {
    Ordinals ordinals;
    uint64_t min, value_count, span;
    bool nulls_match;
} Digit;

/* Appends a digit to each word, which counts from 1. Without `earlier` this is the first. */
ALWAYS_INLINE void pack_loop(bool has_nulls, const Digit *digit, const uint64_t *earlier, size_t count) {
    uint64_t *restrict words = digit->ordinals.words;
    const uint8_t *valid = digit->ordinals.valid;
    uint64_t min = digit->min, value_count = digit->value_count, span = digit->span;
    uint64_t null_digit = digit->nulls_match ? span : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = words[i] - min, own = offset < value_count ? offset + 1 : 0;
        words[i] = !has_nulls || valid[i] ? own : null_digit;
    }
    for (size_t i = 0; earlier && i < count; i++)
        words[i] = earlier[i] && words[i] ? (earlier[i] - 1) * span + words[i] : 0;
}

ALWAYS_INLINE void pack(const Digit *digit, const uint64_t *earlier, size_t count) {
    if (digit->ordinals.valid)
        pack_loop(true, digit, earlier, count);
    else
        pack_loop(false, digit, earlier, count);
}
static void pack_portable(const Digit *digit, const uint64_t *earlier, size_t count) { pack(digit, earlier, count); }
TARGET_AVX2 static void pack_avx2(const Digit *digit, const uint64_t *earlier, size_t count) {
    pack(digit, earlier, count);
}

static Status packed_words(const JoinIndex *index, Arena *scratch, const Vector *keys, uint32_t count, uint64_t **out) {
    *out = NULL;
    for (uint32_t i = 0; i < index->shape->key_count; i++) {
        const JoinKey *key = &index->shape->join->keys.items[i];
        OrdinalRange range = index->ranges[i];
        Digit digit = {.min = range.min,
                       .value_count = range.min > range.max ? 0 : range.max - range.min + 1,
                       .span = span_of(key, range),
                       .nulls_match = key->nulls_match};
        TRY(ordinals_of(scratch, &keys[i], &digit.ordinals));
        (cpu_has_avx2() ? pack_avx2 : pack_portable)(&digit, *out, count);
        *out = digit.ordinals.words;
    }
    if (*out) return STATUS_OK;
    TRY(ARENA_ARRAY(scratch, count, out));
    for (size_t i = 0; i < count; i++) (*out)[i] = 1;
    return STATUS_OK;
}

static Status words_of(const JoinIndex *index, Arena *scratch, const Vector *keys, uint32_t count, uint64_t **out) {
    if (index->ranges) return packed_words(index, scratch, keys, count, out);
    TRY(vectors_hash(scratch, keys, index->shape->key_count, count, out));
    uint64_t *words = *out;
    for (size_t i = 0; i < count; i++) words[i] = (words[i] & index->hash_mask) | 1;
    for (uint32_t k = 0; k < index->shape->key_count; k++) {
        const uint8_t *valid = NULL;
        if (!index->shape->join->keys.items[k].nulls_match) TRY(vector_validity(scratch, &keys[k], &valid));
        for (size_t i = 0; valid && i < count; i++) words[i] &= -(uint64_t)valid[i];
    }
    return STATUS_OK;
}

/* Where each word's search begins. The array has a margin on both sides, for prefetching. */
static Status homes_of(const JoinIndex *index, Arena *scratch, const uint64_t *words, uint32_t count, uint32_t **out) {
    uint32_t *homes;
    TRY(ARENA_ARRAY(scratch, count + 2 * PREFETCH_DISTANCE, &homes));
    memset(homes, 0, PREFETCH_DISTANCE * sizeof *homes);
    *out = homes += PREFETCH_DISTANCE;
    memset(homes + count, 0, PREFETCH_DISTANCE * sizeof *homes);
    uint64_t capacity = index->capacity;
    if (index->heads)
        for (size_t i = 0; i < count; i++) homes[i] = (uint32_t)words[i];
    else
        for (size_t i = 0; i < count; i++) homes[i] = (uint32_t)((hash_word(words[i]) >> 32) * capacity >> 32);
    return STATUS_OK;
}

static _Atomic uint32_t *claim_entry(const JoinIndex *index, uint64_t word, uint64_t position) {
    for (;; position = position + 1 == index->capacity ? 0 : position + 1) {
        Bucket *bucket = &index->buckets[position];
        size_t taken = 0; /* by other words: counted without branches, since the bucket has only just arrived */
        for (size_t i = 0, is_past = 0; i < BUCKET_ENTRIES; i++) {
            uint64_t found = atomic_load_explicit(&bucket->words[i], memory_order_relaxed);
            is_past |= !found | (found == word);
            taken += !is_past;
        }
        for (size_t i = taken; i < BUCKET_ENTRIES; i++) {
            uint64_t found = 0;
            if (atomic_compare_exchange_strong_explicit(&bucket->words[i], &found, word, memory_order_relaxed,
                                                        memory_order_relaxed) ||
                found == word)
                return &bucket->heads[i];
        }
    }
}

Status join_index_insert(JoinIndex *index, Arena *scratch, const Vector *keys, uint32_t first_row, uint32_t count) {
    uint64_t *words;
    uint32_t *homes, row_count = 0, chain_count = 0;
    TRY(words_of(index, scratch, keys, count, &words));
    TRY(homes_of(index, scratch, words, count, &homes));
    for (ptrdiff_t i = count; i--;) { /* Backwards, since a chain starts with the row that came last. */
        uint32_t ahead = homes[i - PREFETCH_DISTANCE], row = first_row + (uint32_t)i;
        __builtin_prefetch(index->heads ? (void *)&index->heads[ahead] : (void *)&index->buckets[ahead], 1);
        index->next[row] = 0;
        if (!words[i]) continue;
        _Atomic uint32_t *head = index->heads ? &index->heads[homes[i]] : claim_entry(index, words[i], homes[i]);
        index->next[row] = atomic_exchange_explicit(head, row, memory_order_relaxed);
        row_count++;
        chain_count += !index->next[row];
    }
    index->row_count += row_count;
    index->chain_count += chain_count;
    return STATUS_OK;
}

/* A bucket once insertion has ended. */
typedef struct SettledBucket {
    uint64_t words[BUCKET_ENTRIES];
    uint32_t heads[BUCKET_ENTRIES];
} SettledBucket;
static_assert(sizeof(SettledBucket) == sizeof(Bucket) && sizeof(Bucket) == 64, "they differ only in being atomic");

/* Returns whether the search goes on in the next bucket. */
ALWAYS_INLINE bool search_bucket(const SettledBucket *bucket, uint64_t word, uint32_t *head) {
    uint32_t found = 0;
    for (size_t i = 0; i < BUCKET_ENTRIES; i++) found |= bucket->heads[i] & -(uint32_t)(bucket->words[i] == word);
    *head = found;
    return !found & (bucket->words[BUCKET_ENTRIES - 1] != 0);
}

/* Each pass looks at one bucket for every row that is still open, and takes no branch on what it finds. */
static Status find_entries(const JoinIndex *index, Arena *scratch, const uint64_t *words, uint32_t *positions,
                           uint32_t count, uint32_t *restrict heads) {
    const SettledBucket *buckets = (const SettledBucket *)index->buckets;
    uint32_t *open, open_count = 0, last = (uint32_t)(index->capacity - 1);
    TRY(ARENA_ARRAY(scratch, count, &open));
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&buckets[positions[i + PREFETCH_DISTANCE]]);
        open[open_count] = i;
        open_count += search_bucket(&buckets[positions[i]], words[i], &heads[i]);
    }
    while (open_count) {
        uint32_t still_open = 0;
        for (uint32_t i = 0; i < open_count; i++) {
            uint32_t *position = &positions[open[i]];
            *position = *position == last ? 0 : *position + 1;
            __builtin_prefetch(&buckets[*position]);
        }
        for (uint32_t i = 0; i < open_count; i++) {
            uint32_t row = open[i];
            open[still_open] = row;
            still_open += search_bucket(&buckets[positions[row]], words[row], &heads[row]);
        }
        open_count = still_open;
    }
    return STATUS_OK;
}

Status join_index_find(const JoinIndex *index, Arena *scratch, const Vector *keys, uint32_t count, uint32_t *heads) {
    uint64_t *words;
    uint32_t *homes;
    TRY(words_of(index, scratch, keys, count, &words));
    TRY(homes_of(index, scratch, words, count, &homes));
    if (!index->heads) return find_entries(index, scratch, words, homes, count, heads);
    selection_gather((const void *)index->heads, sizeof *heads, homes, count, heads);
    return STATUS_OK;
}
