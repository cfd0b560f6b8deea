#include "function/aggregate/counts.h"

#include "base/hash.h"
#include "types/variant.h"
#include "vector/row_codec.h"
#include "vector/variant_keys.h"

/* Smaller tables are taken to be in the cache. */
#define CACHED_MAX_SLOTS 256

ALWAYS_INLINE const Slot *first_slot(const Counts *counts, uint64_t hash) {
    return &counts->slots[hash & (counts->capacity - 1)];
}

/* For a loop over a table's slots. */
ALWAYS_INLINE void prefetch_key(const Counts *counts, size_t slot) {
    if (slot + 4 * PREFETCH_PAIRS < counts->capacity) __builtin_prefetch(counts->slots[slot + 4 * PREFETCH_PAIRS].key);
}

static bool has_words(const AggregateKernel *kernel) { return physical_is_word(kernel->argument->physical); }

ALWAYS_INLINE uint64_t hash_key(const Type *type, Str bytes) {
    return hash_bytes(bytes.ptr, compared_bytes(type, bytes).len);
}

/* To hold `wanted` values at three quarters full. The earlier tables stay in the arena. */
static Status grow(Arena *arena, Counts *counts, bool of_words, size_t wanted) {
    size_t capacity = (size_t)1 << bit_width(wanted + wanted / 3);
    if (capacity > UINT32_MAX) return STATUS_MEMORY;
    Slot *slots;
    size_t step = MIN(capacity, PACE_ITEMS);
    TRY(ARENA_ARRAY(arena, capacity, &slots));
    for (size_t i = 0; i < capacity; i += step) {
        if (i) TRY(budget_check_time(arena->budget));
        memset(slots + i, 0, step * sizeof *slots);
    }
    for (size_t i = 0; i < counts->capacity; i++) {
        TRY(pace_item(arena->budget, i));
        Slot slot = counts->slots[i];
        if (!of_words) prefetch_key(counts, i);
        if (!slot.count) continue;
        size_t at = of_words ? hash_word(slot.rank) : slot.key->hash;
        while (slots[at & (capacity - 1)].count) at++;
        slots[at & (capacity - 1)] = slot;
    }
    *counts = (Counts){slots, counts->used, (uint32_t)capacity};
    return STATUS_OK;
}

ALWAYS_INLINE Status make_room(Arena *arena, Counts *counts, bool of_words, size_t wanted) {
    return LIKELY(wanted + wanted / 3 < counts->capacity) ? STATUS_OK : grow(arena, counts, of_words, MAX(wanted, 2));
}

ALWAYS_INLINE Status count_word(Arena *arena, Counts *counts, uint64_t rank, uint64_t times) {
    TRY(make_room(arena, counts, true, (size_t)counts->used + 1));
    for (size_t at = hash_word(rank);; at++) {
        Slot *slot = &counts->slots[at & (counts->capacity - 1)];
        if (slot->rank != rank && slot->count) continue;
        counts->used += !slot->count;
        *slot = (Slot){.rank = rank, .count = slot->count + times};
        return STATUS_OK;
    }
}

/* A Variant is kept as it first came, and its key decides. */
ALWAYS_INLINE bool key_matches(const Type *type, const LongKey *key, Str bytes) {
    if (LIKELY(key->len == bytes.len && bytes_equal(key->bytes, bytes.ptr, bytes.len))) return true;
    return type->id == TYPE_VARIANT && str_equal(variant_key((Str){key->bytes, key->len}), variant_key(bytes));
}

ALWAYS_INLINE Status count_bytes(Arena *arena, const Type *type, Counts *counts, Str bytes, uint64_t hash,
                                 uint64_t times) {
    TRY(make_room(arena, counts, false, (size_t)counts->used + 1));
    for (size_t at = hash;; at++) {
        Slot *slot = &counts->slots[at & (counts->capacity - 1)];
        if (!slot->count) {
            LongKey *key;
            TRY(ARENA_BYTES(arena, sizeof *key + bytes.len, &key));
            *key = (LongKey){hash, bytes.len};
            bytes_copy(key->bytes, bytes.ptr, bytes.len);
            slot->key = key;
            counts->used++;
        } else if (slot->key->hash != hash || !key_matches(type, slot->key, bytes)) {
            continue;
        }
        slot->count += times;
        return STATUS_OK;
    }
}

static Status update_words(const AggregateUpdate *update) {
    uint64_t *ranks;
    TRY(update_ranks(update, &ranks));
    for (size_t i = 0; i < update->pair_count; i++) {
        size_t later = MIN(i + 2 * PREFETCH_PAIRS, update->pair_count - 1);
        const Counts *ahead = pair_state(update, later);
        if (ahead->capacity > CACHED_MAX_SLOTS) __builtin_prefetch(first_slot(ahead, hash_word(ranks[later])));
        TRY(count_word(update->arena, pair_state(update, i), ranks[i], 1));
    }
    return STATUS_OK;
}

static Status key_bytes(const AggregateUpdate *update, uint32_t row, bool has_variants, Str *out) {
    if (update->args->type->physical == PHYSICAL_STRING) {
        *out = ((const Str *)update->args->data)[row];
        return STATUS_OK;
    }
    uint8_t *room;
    Vector value = *update->args;
    if (has_variants) { /* Row by row, since a window may take a few rows of very many. */
        TRY(vector_slice(update->scratch, &value, row, 1, &value));
        TRY(vector_variant_keys(update->scratch, &value, &value));
        row = 0;
    }
    TRY(ARENA_ARRAY(update->scratch, row_measure_one(&value, row), &room));
    *out = (Str){(char *)room, (size_t)(row_encode_one(&value, row, ROW_CANONICAL, room) - room)};
    return STATUS_OK;
}

static Status update_long_keys(const AggregateUpdate *update) {
    size_t count = update->pair_count;
    bool has_variants = type_contains(update->args->type, TYPE_VARIANT);
    Str *keys;
    uint64_t *hashes;
    TRY(ARENA_ARRAY(update->scratch, count, &keys));
    TRY(ARENA_ARRAY(update->scratch, count, &hashes));
    for (size_t i = 0; i < count; i++) {
        TRY(key_bytes(update, pair_row(update, i), has_variants, &keys[i]));
        hashes[i] = hash_key(update->args->type, keys[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * PREFETCH_PAIRS < count) {
            const Counts *far = pair_state(update, i + 2 * PREFETCH_PAIRS),
                         *near = pair_state(update, i + PREFETCH_PAIRS);
            if (far->capacity > CACHED_MAX_SLOTS) __builtin_prefetch(first_slot(far, hashes[i + 2 * PREFETCH_PAIRS]));
            if (near->capacity > CACHED_MAX_SLOTS)
                __builtin_prefetch(first_slot(near, hashes[i + PREFETCH_PAIRS])->key);
        }
        TRY(count_bytes(update->arena, update->args->type, pair_state(update, i), keys[i], hashes[i], 1));
    }
    return STATUS_OK;
}

Status counts_update(const AggregateUpdate *update) {
    AggregateUpdate dense;
    TRY(update_without_nulls(update, &dense));
    return has_words(dense.kernel) ? update_words(&dense) : update_long_keys(&dense);
}

/* Room comes first: a small table that takes a large one's values in the order of their hashes would cluster. */
Status counts_combine(const AggregateCombine *combine) {
    bool of_words = has_words(combine->kernel);
    Pacer pacer = {combine->arena->budget, 0};
    for (size_t i = 0; i < combine->pair_count; i++) {
        const Counts *source = combine_source(combine, i);
        Counts *target = combine_target(combine, i);
        if (!source->used) continue;
        TRY(make_room(combine->arena, target, of_words, (size_t)source->used + target->used));
        for (const Slot *slot = source->slots; slot < source->slots + source->capacity; slot++) {
            if (!of_words) prefetch_key(source, (size_t)(slot - source->slots));
            if (!slot->count) continue;
            TRY(pace(&pacer, sizeof *slot));
            TRY(of_words ? count_word(combine->arena, target, slot->rank, slot->count)
                         : count_bytes(combine->arena, combine->kernel->argument, target,
                                       (Str){slot->key->bytes, slot->key->len}, slot->key->hash, slot->count));
        }
    }
    return STATUS_OK;
}

static uint32_t count_taken(const Slot *slots, size_t slot_count) {
    uint32_t count = 0;
    for (size_t i = 0; i < slot_count; i++) count += slots[i].count != 0;
    return count;
}

/* The form is `used`, and then for each value its count, and its rank or its length and bytes. Of a divided state's
 * part, `used` counts the later parts too, so that room is made for all. */
static size_t measure_counts(const AggregateKernel *kernel, const void *state) {
    const Counts *counts = state;
    size_t bytes = 2 * sizeof(uint64_t) * count_taken(counts->slots, counts->capacity);
    for (size_t i = 0, end = has_words(kernel) ? 0 : counts->capacity; i < end; i++) {
        prefetch_key(counts, i);
        if (counts->slots[i].count) bytes += counts->slots[i].key->len;
    }
    return bytes ? sizeof counts->used + bytes : 0;
}

/* Without a branch: a free slot is written too, and then written over. So the last slot must be a taken one. */
static uint8_t *write_words(const Slot *slot, const Slot *end, uint8_t *at) {
    for (; slot < end; slot++) {
        store_u64(at, slot->count);
        store_u64(at + sizeof(uint64_t), slot->rank);
        at += 2 * sizeof(uint64_t) * (slot->count != 0);
    }
    return at;
}

static uint8_t *write_counts(const AggregateKernel *kernel, const void *state, uint8_t *at) {
    const Counts *counts = state;
    const Slot *end = counts->slots + counts->capacity;
    while (!end[-1].count) end--;
    store_u32(at, counts->used);
    at += sizeof counts->used;
    if (has_words(kernel)) return write_words(counts->slots, end, at);
    for (const Slot *slot = counts->slots; slot < end; slot++) {
        if (!slot->count) continue;
        store_u64(at, slot->count);
        store_u64(at + sizeof(uint64_t), slot->key->len);
        bytes_copy(at + 2 * sizeof(uint64_t), slot->key->bytes, slot->key->len);
        at += 2 * sizeof(uint64_t) + slot->key->len;
    }
    return at;
}

static Status absorb_counts(const AggregateCombine *combine, Str form, void *state) {
    const Type *type = combine->kernel->argument;
    bool of_words = has_words(combine->kernel);
    Counts *target = state;
    TRY(make_room(combine->arena, target, of_words, (size_t)load_u32(form.ptr) + target->used));
    for (const char *at = form.ptr + sizeof target->used; at < form.ptr + form.len;) {
        uint64_t times = load_u64(at), word = load_u64(at + sizeof times);
        Str bytes = {at + 2 * sizeof(uint64_t), of_words ? 0 : word};
        at = bytes.ptr + bytes.len;
        TRY(of_words ? count_word(combine->arena, target, word, times)
                     : count_bytes(combine->arena, type, target, bytes, hash_key(type, bytes), times));
    }
    return STATUS_OK;
}

static bool divide_counts(void *state, size_t max_bytes, void *part) {
    Counts *counts = state;
    size_t slot_count = max_bytes / (4 * sizeof(Slot)) + 1; /* Long keys take more than their slots. */
    if (counts->capacity <= slot_count) return false;
    *(Counts *)part = (Counts){counts->slots, counts->used, (uint32_t)slot_count};
    counts->used -= count_taken(counts->slots, slot_count);
    counts->slots += slot_count;
    counts->capacity -= (uint32_t)slot_count;
    return true;
}

const StateCodec counts_codec = {measure_counts, write_counts, absorb_counts, .divide = divide_counts};
