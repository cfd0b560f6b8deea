#include "exec/aggregate/interner.h"

#include <pthread.h>

#include "vector/selection.h"

#define NULL_KEY STR("\xFF")

struct Interner {
    Arena *arena;
    pthread_mutex_t lock;
    GroupTable table; /* has no states, so its entries are an array of Str */
    size_t max_bytes;
    Dictionary sealed; /* has an id from then on */
};

Status text_keys_encode(Arena *arena, const Vector *texts, KeyBatch *out) {
    Vector flat;
    TRY(vector_flatten(arena, texts, &flat));
    Str *keys = flat.data;
    if (flat.valid) TRY(ARENA_COPY(arena, flat.data, flat.count, &keys));
    for (size_t i = 0; flat.valid && i < flat.count; i++)
        if (!flat.valid[i]) keys[i] = NULL_KEY;
    *out = (KeyBatch){.count = flat.count, .keys = keys};
    return key_batch_hash(arena, out);
}

Status text_keys_decode(Arena *arena, Vector *texts) {
    Str *keys = texts->data;
    for (size_t i = 0, count = texts->count; i < count; i++) {
        if (LIKELY(keys[i].len != 1 || keys[i].ptr[0] != NULL_KEY.ptr[0])) continue;
        if (!texts->valid) TRY(vector_own_validity(arena, texts));
        texts->valid[i] = 0;
        keys[i].len = 0;
    }
    return STATUS_OK;
}

Status interner_new(Arena *arena, Interner **out) {
    TRY(ARENA_NEW(arena, out));
    **out = (Interner){.arena = arena, .lock = PTHREAD_MUTEX_INITIALIZER, .max_bytes = SIZE_MAX};
    return group_table_init(arena, 0, 0, &(*out)->table);
}

void interner_set_limit(Interner *interner, size_t max_bytes) { interner->max_bytes = max_bytes; }

size_t interner_bytes(const Interner *interner) { return group_table_used_bytes(&interner->table); }

static Status number_rows(Interner *interner, Arena *scratch, const Vector *texts, uint32_t *numbers) {
    KeyBatch keys;
    TRY(text_keys_encode(scratch, texts, &keys));
    pthread_mutex_lock(&interner->lock);
    bool is_full = interner->sealed.id || interner_bytes(interner) > interner->max_bytes;
    Status status = is_full ? STATUS_DONE : group_table_find_or_add(&interner->table, &keys, numbers);
    pthread_mutex_unlock(&interner->lock);
    return status;
}

Status interner_number(Interner *interner, InternCache *cache, Arena *scratch, const Vector *texts, uint32_t *numbers) {
    if (texts->kind == VECTOR_CONSTANT) {
        Vector one = *texts;
        one.count = 1;
        TRY(number_rows(interner, scratch, &one, numbers));
        for (size_t i = 1; i < texts->count; i++) numbers[i] = numbers[0];
        return STATUS_OK;
    }
    if (texts->kind == VECTOR_FLAT) return number_rows(interner, scratch, texts, numbers);
    const Dictionary *dictionary = texts->dictionary;
    if (cache->dictionary_id != dictionary->id)
        *cache = (InternCache){.dictionary_id = dictionary->id, .numbers = cache->numbers};
    cache->rows_seen += texts->count;
    if (!cache->is_filled) {
        if (!dictionary_pays(dictionary, cache->rows_seen)) return number_rows(interner, scratch, texts, numbers);
        TRY(block_reserve(scratch->budget, cache->numbers, dictionary->values.count * sizeof *numbers, 0));
        TRY(number_rows(interner, scratch, &dictionary->values, (uint32_t *)cache->numbers->data));
        cache->is_filled = true;
    }
    selection_gather(cache->numbers->data, sizeof *numbers, texts->codes, texts->count, numbers);
    return STATUS_OK;
}

Vector interner_keys_from(const Interner *interner, uint32_t first) {
    Vector keys = {.type = type_of(TYPE_VARCHAR), .kind = VECTOR_FLAT, .count = interner->table.count - first};
    if (keys.count) keys.data = group_table_entry(&interner->table, first);
    return keys;
}

Status interner_seal(Interner *interner, const Dictionary **out) {
    Dictionary *sealed = &interner->sealed;
    pthread_mutex_lock(&interner->lock);
    *sealed = (Dictionary){.id = dictionary_new_id(), .row_count = UINT64_MAX};
    pthread_mutex_unlock(&interner->lock);
    sealed->values = (Vector){.type = type_of(TYPE_VARCHAR), .kind = VECTOR_FLAT, .count = interner->table.count};
    sealed->values.data = interner->table.entries->data;
    TRY(text_keys_decode(interner->arena, &sealed->values));
    *out = sealed;
    return STATUS_OK;
}
