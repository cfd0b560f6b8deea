#include "exec/aggregate/key_words.h"

#include "base/cpu.h"

typedef struct Putting {
    uint64_t *words;
    size_t count;
    uint32_t shift;
    const void *values;
    uint64_t base;
    const uint8_t *valid;
} Putting;

ALWAYS_INLINE uint64_t put_loop(Physical physical, bool has_nulls, Putting putting) {
    uint64_t *restrict words = putting.words, seen = 0;
    for (size_t i = 0; i < putting.count; i++) {
        uint64_t field = (uint64_t)integer_load(physical, putting.values, i) - putting.base;
        if (has_nulls) field &= -(uint64_t)putting.valid[i];
        seen |= field;
        words[i] |= field << putting.shift;
    }
    return seen;
}

ALWAYS_INLINE void put_typed(Physical physical, Putting putting, uint64_t *seen) {
    assert(physical != PHYSICAL_I128);
    *seen = putting.valid ? put_loop(physical, true, putting) : put_loop(physical, false, putting);
}

/* Returns the bits that any field had. */
ALWAYS_INLINE uint64_t put_any(Physical physical, Putting putting) {
    uint64_t seen;
    switch (physical) {
        INTEGER_CASES(put_typed, putting, &seen);
    default: UNREACHABLE();
    }
    return seen;
}

TARGET_AVX2 static uint64_t put_avx2(Physical physical, Putting putting) { return put_any(physical, putting); }

bool key_words_put(const KeyWords *keys, BitField field, Physical physical, const void *values, uint64_t base,
                   const uint8_t *valid) {
    Putting putting = {keys->words + field.word * keys->row_count, keys->row_count, field.shift, values, base, valid};
    return bit_width(cpu_has_avx2() ? put_avx2(physical, putting) : put_any(physical, putting)) <= field.width;
}

ALWAYS_INLINE void get_loop(Physical physical, const KeyWords *keys, BitField field, uint64_t base,
                            void *restrict values) {
    const uint64_t *words = keys->words + field.word * keys->row_count;
    uint64_t mask = field.width ? UINT64_MAX >> (64 - field.width) : 0;
    for (size_t i = 0, count = keys->row_count; i < count; i++)
        integer_store(physical, values, i, base + (words[i] >> field.shift & mask));
}

ALWAYS_INLINE void get_any(const KeyWords *keys, BitField field, size_t value_bytes, uint64_t base, void *values) {
    switch (value_bytes) {
    case 1: get_loop(PHYSICAL_U8, keys, field, base, values); break;
    case 2: get_loop(PHYSICAL_U16, keys, field, base, values); break;
    case 4: get_loop(PHYSICAL_U32, keys, field, base, values); break;
    default: get_loop(PHYSICAL_U64, keys, field, base, values); break;
    }
}

TARGET_AVX2 static void get_avx2(const KeyWords *keys, BitField field, size_t value_bytes, uint64_t base,
                                 void *values) {
    get_any(keys, field, value_bytes, base, values);
}

void key_words_get(const KeyWords *keys, BitField field, size_t value_bytes, uint64_t base, void *values) {
    if (cpu_has_avx2())
        get_avx2(keys, field, value_bytes, base, values);
    else
        get_any(keys, field, value_bytes, base, values);
}

ALWAYS_INLINE void to_rows_loop(size_t word_count, const KeyWords *keys, uint64_t *restrict rows) {
    const uint64_t *words = keys->words;
    for (size_t i = 0, count = keys->row_count; i < count; i++)
        for (size_t word = 0; word < word_count; word++) rows[i * word_count + word] = words[word * count + i];
}

Status key_words_to_rows(Arena *arena, const KeyWords *keys, const uint64_t **out) {
    uint64_t *rows = keys->words;
    if (keys->word_count > 1) TRY(ARENA_ARRAY(arena, keys->word_count * keys->row_count, &rows));
    if (keys->word_count == 2) to_rows_loop(2, keys, rows);
    if (keys->word_count > 2) to_rows_loop(keys->word_count, keys, rows);
    *out = rows;
    return STATUS_OK;
}

void key_words_from_rows(const uint8_t *rows, size_t stride, const KeyWords *keys) {
    size_t count = keys->row_count;
    for (size_t word = 0; word < keys->word_count; word++) {
        uint64_t *restrict words = keys->words + word * count;
        const uint8_t *first = rows + word * sizeof *words;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) words[i] = load_u64(first + i * stride);
    }
}
