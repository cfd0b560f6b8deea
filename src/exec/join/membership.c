#include "exec/join/membership.h"

#include "base/cpu.h"
#include "base/hash.h"
#include "vector/hash.h"
#include "vector/selection.h"

#define BLOOM_BITS_PER_ROW 16 /* With three bits set in one word, about 1 stranger in 100 passes. */
#define PREFETCHED_WORDS 128
#define BITMAP_MIN_BITS ((uint64_t)1 << 23)

/* After a run of batches that were hardly thinned, only one batch in so many is tested, until one is. */
#define IDLE_BATCHES 16
#define RETRY_BATCHES 32

struct Membership {
    bool is_bitmap;
    uint64_t min, span; /* of a bitmap's words */
    uint64_t *blocks;
    uint64_t block_count;
};

/* One scan's use of it. */
typedef struct Tester {
    const Membership *members;
    _Atomic uint32_t idle_batches;
} Tester;

Status membership_words(Arena *arena, const Vector *flat, uint64_t **out) {
    if (!type_is_narrow_integer(flat->type)) return vectors_hash(arena, flat, 1, flat->count, out);
    Ordinals ordinals;
    TRY(ordinals_of(arena, flat, &ordinals));
    *out = ordinals.words;
    return STATUS_OK;
}

ALWAYS_INLINE uint64_t bloom_block(uint64_t hash, uint64_t block_count) { return (hash >> 32) * block_count >> 32; }

ALWAYS_INLINE uint64_t bloom_bits(uint64_t hash) {
    return UINT64_C(1) << (hash & 63) | UINT64_C(1) << (hash >> 6 & 63) | UINT64_C(1) << (hash >> 12 & 63);
}

static void insert(Membership *members, WordList list) {
    for (size_t i = 0; i < list.count; i++) {
        uint64_t offset = list.words[i] - members->min, hash = hash_word(list.words[i]);
        if (members->is_bitmap)
            members->blocks[offset / 64] |= UINT64_C(1) << offset % 64;
        else
            members->blocks[bloom_block(hash, members->block_count)] |= bloom_bits(hash);
    }
}

Status membership_new(Arena *arena, const Type *type, const WordList *lists, uint32_t list_count,
                      const Membership **out) {
    OrdinalRange range = ORDINAL_RANGE_EMPTY;
    uint64_t bloom_size = 0;
    for (const WordList *list = lists; list < lists + list_count; list++) {
        range = ordinal_range_union(range, ordinals_range(&(Ordinals){list->words, NULL}, (uint32_t)list->count));
        bloom_size += list->count * BLOOM_BITS_PER_ROW;
    }
    Membership members = {.min = range.min, .span = range.max - range.min + 1};
    members.is_bitmap = type_is_narrow_integer(type) && range.max - range.min < MAX(BITMAP_MIN_BITS, 2 * bloom_size);
    members.block_count = (members.is_bitmap ? members.span : bloom_size) / 64 + 1;
    TRY(ARENA_ZEROS(arena, members.block_count, &members.blocks));
    for (uint32_t i = 0; i < list_count; i++) insert(&members, lists[i]);
    return ARENA_COPY(arena, &members, 1, out);
}

/* The bit after a bitmap's last is clear, and stands for every word outside it. */
ALWAYS_INLINE void test_words(const Membership *members, const uint64_t *words, size_t count, uint8_t *restrict out) {
    const uint64_t *blocks = members->blocks;
    uint64_t min = members->min, span = members->span, block_count = members->block_count;
    if (members->is_bitmap) {
        for (size_t i = 0; i < count; i++) {
            uint64_t offset = MIN(words[i] - min, span);
            out[i] = blocks[offset / 64] >> offset % 64 & 1;
        }
        return;
    }
    for (size_t first = 0; first < count; first += PREFETCHED_WORDS) { /* A large filter is out of cache. */
        uint64_t hashes[PREFETCHED_WORDS];
        size_t length = MIN(PREFETCHED_WORDS, count - first);
        for (size_t i = 0; i < length; i++) {
            hashes[i] = hash_word(words[first + i]);
            __builtin_prefetch(&blocks[bloom_block(hashes[i], block_count)]);
        }
        for (size_t i = 0; i < length; i++) {
            uint64_t hash = hashes[i], block = blocks[bloom_block(hash, block_count)];
            out[first + i] = block >> (hash & 63) & block >> (hash >> 6 & 63) & block >> (hash >> 12 & 63) & 1;
        }
    }
}
static void test_portable(const Membership *members, const uint64_t *words, size_t count, uint8_t *out) {
    test_words(members, words, count, out);
}
TARGET_AVX2 static void test_avx2(const Membership *members, const uint64_t *words, size_t count, uint8_t *out) {
    test_words(members, words, count, out);
}

static Status test_values(const ScalarCall *call, Vector *out) {
    Tester *tester = (Tester *)call->data;
    uint32_t count = call->row_count, idle_batches = atomic_load_explicit(&tester->idle_batches, memory_order_relaxed);
    bool thins = false;
    if (idle_batches < IDLE_BATCHES || idle_batches % RETRY_BATCHES == 0) {
        uint64_t *words;
        TRY(membership_words(call->arena, call->args, &words));
        (cpu_has_avx2() ? test_avx2 : test_portable)(tester->members, words, count, out->data);
        thins = mask_count(out->data, count) <= count / 4 * 3;
    } else {
        memset(out->data, 1, count);
    }
    if (idle_batches || !thins)
        atomic_store_explicit(&tester->idle_batches, thins ? 0 : idle_batches + 1, memory_order_relaxed);
    return STATUS_OK;
}

Status membership_condition(Arena *arena, const Membership *members, const Expr *value, const Expr **out) {
    static const ScalarFunction function = {.name = "may_join"};
    Tester *tester;
    TRY(ARENA_NEW(arena, &tester));
    tester->members = members;
    Expr call = {.kind = EXPR_CALL, .type = type_of(TYPE_BOOLEAN), .args = &value, .arg_count = 1};
    call.call =
        (BoundCall){.function = &function, .kernel = test_values, .data = tester, .flags = FUNCTION_CANNOT_FAIL};
    return expr_new(arena, &call, out);
}
