#include "exec/window/keys.h"

#include "base/hash.h"

#define PREFETCH_DISTANCE 64
#define TEXT_PREFETCH_DISTANCE 24
#define TABLE_FIRST_SLOTS (1u << 15)

static bool reaches_null_word(const Type *type) { return type->physical > PHYSICAL_I32 && !type_is_float(type); }

Status keys_add(Arena *arena, Keys *keys, const Vector *lanes, const uint32_t *which, const SortKey *order,
                uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const Vector *lane = &lanes[which[i]];
        bool descending = order && order[i].descending, nulls_first = order && order[i].nulls_first;
        KeyLevel value = {LEVEL_NUMBER, lane, descending ? UINT64_MAX : 0, nulls_first ? 0 : UINT64_MAX};
        KeyLevel validity = {LEVEL_VALIDITY, lane, .flip = nulls_first ? 0 : 1};
        if (lane->type->physical == PHYSICAL_STRING) { /* A NULL is stored as empty text. */
            value.kind = LEVEL_TEXT;
            if (lane->valid) TRY(LIST_PUSH(arena, keys, validity));
            TRY(LIST_PUSH(arena, keys, value));
            continue;
        }
        if (physical_bytes(lane->type->physical) > sizeof(uint64_t))
            TRY(LIST_PUSH(arena, keys, (KeyLevel){LEVEL_HIGH_HALF, lane, value.flip, value.null_word}));
        TRY(LIST_PUSH(arena, keys, value));
        if (lane->valid && reaches_null_word(lane->type)) TRY(LIST_PUSH(arena, keys, validity));
    }
    return STATUS_OK;
}

typedef struct WordRequest {
    const KeyLevel *level;
    size_t depth;
    const uint32_t *rows;
    size_t first, count;
} WordRequest;

/* Text is its next bytes, padded with zeros, and then how many are left, as far as one more than it holds. */
ALWAYS_INLINE uint64_t word_of(Physical physical, const void *data, size_t row, size_t depth, bool is_high) {
    if (physical == PHYSICAL_STRING) {
        Str text = ((const Str *)data)[row];
        size_t left = text.len - depth;
        uint64_t bytes = __builtin_bswap64(load_u64(text.ptr + depth));
        return (bytes & ~(UINT64_MAX >> 8 * MIN(left, TEXT_WORD_BYTES))) | MIN(left, TEXT_WORD_BYTES + 1);
    }
    Int128 ordinal = ordinal_load(physical, data, row);
    if (physical_bytes(physical) > sizeof(uint64_t))
        return is_high ? (uint64_t)((UInt128)ordinal >> 64) ^ WORD_SIGN : (uint64_t)ordinal;
    return physical >= PHYSICAL_U8 && physical <= PHYSICAL_U64 ? (uint64_t)ordinal : (uint64_t)ordinal ^ WORD_SIGN;
}

ALWAYS_INLINE void words_loop(Physical physical, WordRequest request, const void *data, uint64_t *restrict out) {
    uint64_t flip = request.level->flip;
    bool is_high = request.level->kind == LEVEL_HIGH_HALF;
    if (request.rows)
        for (size_t i = 0; i < request.count; i++) {
            size_t later = request.rows[MIN(i + PREFETCH_DISTANCE, request.count - 1)];
            __builtin_prefetch((const uint8_t *)data + later * physical_bytes(physical));
            out[i] = word_of(physical, data, request.rows[i], request.depth, is_high) ^ flip;
        }
    else
        for (size_t i = 0; i < request.count; i++)
            out[i] = word_of(physical, data, request.first + i, request.depth, is_high) ^ flip;
}

void level_words(const KeyLevel *level, size_t depth, const uint32_t *rows, uint32_t first, uint32_t count,
                 uint64_t *out) {
    WordRequest request = {level, depth, rows, first, count};
    const Vector *lane = level->lane;
    const void *data = level->kind == LEVEL_VALIDITY ? lane->valid : lane->data;
    switch (level->kind == LEVEL_VALIDITY ? PHYSICAL_U8 : lane->type->physical) {
        INTEGER_CASES(words_loop, request, data, out);
        FLOAT_CASES(words_loop, request, data, out);
        PHYSICAL_CASE(PHYSICAL_INTERVAL, words_loop, request, data, out);
        PHYSICAL_CASE(PHYSICAL_STRING, words_loop, request, data, out);
    default: UNREACHABLE();
    }
    if (!lane->valid || level->kind >= LEVEL_TEXT) return;
    const uint8_t *valid = lane->valid;
    for (uint64_t i = 0, null_word = level->null_word; i < count; i++) {
        uint64_t is_valid = -(uint64_t)valid[rows ? rows[i] : first + i];
        out[i] = (out[i] & is_valid) | (null_word & ~is_valid);
    }
}

static int compare_texts(const KeyLevel *level, size_t a, size_t b) {
    const Str *texts = level->lane->data;
    int order = level->flip ? str_compare(texts[b], texts[a]) : str_compare(texts[a], texts[b]);
    return (order > 0) - (order < 0);
}

int keys_compare(const Keys *keys, uint32_t a, uint32_t b) {
    int order = 0;
    for (uint32_t i = 0; !order && i < keys->count; i++) {
        const KeyLevel *level = &keys->items[i];
        uint64_t words[2];
        if (level->kind != LEVEL_TEXT) level_words(level, 0, (uint32_t[]){a, b}, 0, 2, words);
        order = level->kind == LEVEL_TEXT ? compare_texts(level, a, b) : (words[0] > words[1]) - (words[0] < words[1]);
    }
    return order;
}

void keys_compare_neighbours(const Keys *keys, const uint32_t *rows, uint32_t first, uint32_t count,
                             int8_t *restrict signs) {
    uint64_t words[BATCH_MAX_ROWS + 1];
    for (const KeyLevel *level = keys->items; level && level < keys->items + keys->count; level++) {
        if (level->kind == LEVEL_TEXT) {
            for (size_t i = 0, at = first; i < count; i++, at++)
                if (!signs[i])
                    signs[i] = (int8_t)compare_texts(level, rows ? rows[at] : at, rows ? rows[at - 1] : at - 1);
            continue;
        }
        level_words(level, 0, rows ? rows + first - 1 : NULL, first - 1, count + 1, words);
        for (size_t i = 0; i < count; i++)
            signs[i] |= (int8_t)(((words[i + 1] > words[i]) - (words[i + 1] < words[i])) & -!signs[i]);
    }
}

/* Words that are equal for equal rows: for text, its hash. */
static void level_digests(const KeyLevel *level, const uint32_t *rows, uint32_t first, uint32_t count, uint64_t *out) {
    if (level->kind != LEVEL_TEXT) {
        level_words(level, 0, rows, first, count, out);
        return;
    }
    const Str *texts = level->lane->data;
    for (size_t i = 0; i < count; i++) {
        size_t later = MIN(i + TEXT_PREFETCH_DISTANCE, count - 1);
        __builtin_prefetch(texts[rows ? rows[later] : first + later].ptr);
        Str text = texts[rows ? rows[i] : first + i];
        out[i] = hash_bytes(text.ptr, text.len);
    }
}

void keys_hash(const Keys *keys, const uint32_t *rows, uint32_t first, uint32_t count, uint64_t *hashes) {
    uint64_t digests[BATCH_MAX_ROWS];
    memset(hashes, 0, count * sizeof *hashes);
    for (uint32_t k = 0; k < keys->count; k++) {
        if (keys->items[k].kind == LEVEL_VALIDITY) continue;
        level_digests(&keys->items[k], rows, first, count, digests);
        for (size_t i = 0; i < count; i++) hashes[i] = hash_combine(hashes[i], digests[i]);
    }
}

/* What one number stands for. */
typedef struct Numbered {
    uint64_t digest;
    uint32_t earlier_number; /* from the levels before */
    uint32_t row;
} Numbered;

/* One block: the slots, each 0 or one more than a number, and then half as many entries. */
typedef struct NumberTable {
    Block block;
    uint32_t *slots;
    Numbered *entries;
    size_t mask;
    uint32_t count;
} NumberTable;

ALWAYS_INLINE uint64_t entry_hash(Numbered entry) {
    return hash_fold(entry.digest ^ 0xA4093822299F31D0,
                     0x9E3779B97F4A7C15 + entry.earlier_number * UINT64_C(0x5851F42D4C957F2E));
}

static Status table_resize(NumberTable *table, Budget *budget, size_t slot_count) {
    NumberTable larger = {.mask = slot_count - 1, .count = table->count};
    TRY(block_alloc(budget, slot_count * (sizeof(uint32_t) + sizeof(Numbered) / 2), &larger.block));
    larger.slots = memset(larger.block.data, 0, slot_count * sizeof(uint32_t));
    larger.entries = (Numbered *)(larger.slots + slot_count);
    for (uint32_t i = 0; i < table->count; i++) {
        size_t slot = entry_hash(larger.entries[i] = table->entries[i]) & larger.mask;
        while (larger.slots[slot]) slot = (slot + 1) & larger.mask;
        larger.slots[slot] = i + 1;
    }
    block_free(&table->block);
    *table = larger;
    return STATUS_OK;
}

/* The table has room for them all. */
ALWAYS_INLINE void number_loop(NumberTable *table, const Str *texts, const uint64_t *digests, uint32_t first,
                               uint32_t count, uint32_t *restrict numbers) {
    NumberTable local = *table;
    for (uint32_t row = first; row < first + count; row++) {
        Numbered wanted = {digests[row - first], numbers[row], row};
        for (size_t slot = entry_hash(wanted) & local.mask;; slot = (slot + 1) & local.mask) {
            uint32_t number = local.slots[slot];
            if (!number) {
                local.entries[local.count] = wanted;
                numbers[row] = local.count;
                local.slots[slot] = ++local.count;
                break;
            }
            const Numbered *entry = &local.entries[number - 1];
            if (entry->digest != wanted.digest || entry->earlier_number != wanted.earlier_number) continue;
            if (texts && (texts[row].len != texts[entry->row].len ||
                          !bytes_equal(texts[row].ptr, texts[entry->row].ptr, texts[row].len)))
                continue;
            numbers[row] = number - 1;
            break;
        }
    }
    table->count = local.count;
}

static size_t greatest(const uint32_t *values, size_t count) {
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++) most = MAX(most, values[i]);
    return most;
}

/* Small codes index an array instead. `*is_done` says whether these were small enough. */
static Status number_codes(const uint32_t *codes, Budget *budget, NumberTable *table, uint32_t count,
                           uint32_t *restrict numbers, bool *is_done) {
    size_t width = greatest(codes, count) + 1, cell_count = width * (greatest(numbers, count) + 1);
    *is_done = cell_count <= count;
    if (!*is_done) return STATUS_OK;
    TRY(block_reserve(budget, &table->block, cell_count * sizeof(uint32_t), 0));
    uint32_t *restrict cells = memset(table->block.data, 0, cell_count * sizeof(uint32_t)), number_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t *cell = &cells[numbers[i] * width + codes[i]];
        if (UNLIKELY(!*cell)) *cell = ++number_count;
        numbers[i] = *cell - 1;
    }
    table->count = number_count;
    return STATUS_OK;
}

static Status number_level(const KeyLevel *level, const Layout *layout, Budget *budget, NumberTable *table,
                           uint32_t count, uint32_t *numbers) {
    uint64_t digests[BATCH_MAX_ROWS];
    bool is_done = false;
    if (level->lane->type->physical == PHYSICAL_U32 && !level->lane->valid)
        TRY(number_codes(level->lane->data, budget, table, count, numbers, &is_done));
    if (is_done) return STATUS_OK;
    table->count = 0;
    TRY(table_resize(table, budget, MIN((size_t)4 << bit_width(count), TABLE_FIRST_SLOTS)));
    for (uint32_t first = 0, step; first < count; first += step) {
        step = MIN(count - first, BATCH_MAX_ROWS);
        TRY(layout_check_interrupt(layout));
        if (table->count + step > table->mask / 2) TRY(table_resize(table, budget, 2 * (table->mask + 1)));
        level_digests(level, NULL, first, step, digests);
        if (level->kind == LEVEL_TEXT)
            number_loop(table, level->lane->data, digests, first, step, numbers);
        else
            number_loop(table, NULL, digests, first, step, numbers);
    }
    return STATUS_OK;
}

Status keys_number(const Keys *keys, const Layout *layout, Budget *budget, uint32_t count, uint32_t *numbers,
                   uint32_t *number_count) {
    NumberTable table = {0};
    Status status = STATUS_OK;
    for (uint32_t i = 0; status == STATUS_OK && i < keys->count; i++)
        status = number_level(&keys->items[i], layout, budget, &table, count, numbers);
    *number_count = table.count;
    block_free(&table.block);
    return status;
}
