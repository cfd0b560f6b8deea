#include "exec/aggregate/direct.h"

#include "base/cpu.h"
#include "vector/selection.h"

#define MAX_CELLS (1u << 18)
#define MAX_CONSTANT_BYTES 128

/* Group numbers never reach the top bit. */
#define EMPTY UINT32_MAX
#define CLAIMED (UINT32_MAX - 1)
#define NOT_A_GROUP (1u << 31)

/* The index is judged every TRIAL_ROWS, and rests if more than every other row was a miss or its equivalent. */
#define TRIAL_ROWS (1u << 17)
#define REST_ROWS (1u << 21)
#define CELLS_CLEARED_PER_MISS 64

struct Axis {
    VectorKind kind;
    uint32_t size;
    uint64_t dictionary_id;
    int64_t base; /* integers, flat: positions count from here, and the last is NULL's */
    struct {      /* a constant, on an axis of one position */
        bool is_null;
        size_t len;
        char bytes[MAX_CONSTANT_BYTES];
    } constant;
};

Status direct_index_init(Arena *arena, uint32_t key_count, size_t max_bytes, DirectIndex *out) {
    *out = (DirectIndex){.axis_count = key_count, .max_cells = MIN(max_bytes / sizeof(uint32_t), MAX_CELLS)};
    TRY(ARENA_ZEROS(arena, key_count, &out->axes));
    return arena_new_block(arena, &out->cells);
}

/* Only identity matters here, so unsigned integers are read as signed. */
#define WIDTH_CASES(loop, ...)                                                                                         \
    case 1: loop(PHYSICAL_I8, __VA_ARGS__); break;                                                                     \
    case 2: loop(PHYSICAL_I16, __VA_ARGS__); break;                                                                    \
    case 4: loop(PHYSICAL_I32, __VA_ARGS__); break;                                                                    \
    default: loop(PHYSICAL_I64, __VA_ARGS__); break

typedef struct Range {
    int64_t min, max;
} Range;

ALWAYS_INLINE void range_loop(Physical physical, const Vector *key, size_t first_valid, Range *out) {
    const uint8_t *valid = key->valid;
    const void *data = key->data;
    int64_t some = (int64_t)integer_load(physical, data, first_valid), min = some, max = some;
    for (size_t i = 0, count = key->count; i < count; i++) {
        int64_t value = (int64_t)integer_load(physical, data, i);
        if (valid) value = valid[i] ? value : some;
        min = MIN(min, value);
        max = MAX(max, value);
    }
    *out = (Range){min, max};
}

ALWAYS_INLINE void position_loop(Physical physical, const Vector *key, const Axis *axis, uint32_t *restrict cells) {
    const uint8_t *valid = key->valid;
    const void *data = key->data;
    uint32_t size = axis->size, base = (uint32_t)axis->base;
    for (size_t i = 0, count = key->count; i < count; i++) {
        uint32_t position = (uint32_t)integer_load(physical, data, i) - base;
        if (valid) position = valid[i] ? position : size - 1;
        cells[i] = cells[i] * size + position;
    }
}

/* Each of these sets an axis's size to 0 if the column cannot have one, and returns whether the axis changed. */

ALWAYS_INLINE bool fit_integers(Axis *axis, const Vector *key) {
    const uint8_t *first_valid = key->valid ? memchr(key->valid, 1, key->count) : NULL;
    bool had_range = axis->kind == VECTOR_FLAT && axis->size;
    if (had_range && key->valid && !first_valid) return false;
    Range seen;
    switch (physical_bytes(key->type->physical)) {
        WIDTH_CASES(range_loop, key, first_valid ? (size_t)(first_valid - key->valid) : 0, &seen);
    }
    if (had_range) {
        Range both = {MIN(seen.min, axis->base), MAX(seen.max, axis->base + (axis->size - 2))};
        if (both.min == axis->base && both.max == axis->base + (axis->size - 2)) return false;
        if ((uint64_t)both.max - (uint64_t)both.min < MAX_CELLS - 2) seen = both;
    }
    uint64_t span = (uint64_t)seen.max - (uint64_t)seen.min;
    axis->base = seen.min;
    axis->size = span < MAX_CELLS - 2 ? (uint32_t)span + 2 : 0;
    return true;
}

static bool fit_constant(Axis *axis, const Vector *key) {
    bool is_null = vector_is_null(key, 0);
    Str bytes = {key->data, physical_bytes(key->type->physical)};
    if (key->type->physical == PHYSICAL_STRING) bytes = *(const Str *)key->data;
    if (axis->kind == VECTOR_CONSTANT && axis->size && axis->constant.is_null == is_null &&
        str_equal(bytes, (Str){axis->constant.bytes, axis->constant.len}))
        return false;
    axis->size = bytes.len <= MAX_CONSTANT_BYTES;
    axis->constant.is_null = is_null;
    axis->constant.len = axis->size ? bytes.len : 0;
    bytes_copy(axis->constant.bytes, bytes.ptr, axis->constant.len);
    return true;
}

static bool fit_dictionary(Axis *axis, const Dictionary *dictionary) {
    if (axis->kind == VECTOR_DICTIONARY && axis->size && axis->dictionary_id == dictionary->id) return false;
    axis->dictionary_id = dictionary->id;
    axis->size = dictionary->values.count;
    return true;
}

static bool can_be_axis(const Vector *key) {
    Physical physical = key->type->physical;
    if (key->kind == VECTOR_FLAT) return physical_is_integer(physical) && physical != PHYSICAL_I128;
    return !type_is_nested(key->type);
}

static bool has_codes_as_cells(const DirectIndex *index, const Vector *keys) {
    return index->axis_count == 1 && keys->kind == VECTOR_DICTIONARY;
}

/* Fit the axes to the batch, and write each row's cell if need be. Returns the number of cells, or 0 if there are too
 * many. */
ALWAYS_INLINE size_t locate_body(DirectIndex *index, const Vector *keys, size_t count, uint32_t *restrict cells) {
    size_t cell_count = 1;
    for (uint32_t k = 0; k < index->axis_count; k++) {
        Axis *axis = &index->axes[k];
        const Vector *key = &keys[k];
        bool changed = key->kind == VECTOR_FLAT       ? fit_integers(axis, key)
                       : key->kind == VECTOR_CONSTANT ? fit_constant(axis, key)
                                                      : fit_dictionary(axis, key->dictionary);
        axis->kind = key->kind;
        index->is_valid &= !changed;
        cell_count *= axis->size;
        if (!cell_count || cell_count > index->max_cells) return 0;
    }
    if (has_codes_as_cells(index, keys)) return cell_count;
    memset(cells, 0, count * sizeof *cells);
    for (uint32_t k = 0; k < index->axis_count; k++) {
        if (keys[k].kind == VECTOR_DICTIONARY) {
            const uint32_t *codes = keys[k].codes, size = index->axes[k].size;
            for (size_t i = 0; i < count; i++) cells[i] = cells[i] * size + codes[i];
        } else if (keys[k].kind == VECTOR_FLAT) {
            switch (physical_bytes(keys[k].type->physical)) {
                WIDTH_CASES(position_loop, &keys[k], &index->axes[k], cells);
            }
        }
    }
    return cell_count;
}

static size_t locate_portable(DirectIndex *index, const Vector *keys, size_t count, uint32_t *cells) {
    return locate_body(index, keys, count, cells);
}

TARGET_AVX2 static size_t locate_avx2(DirectIndex *index, const Vector *keys, size_t count, uint32_t *cells) {
    return locate_body(index, keys, count, cells);
}

static void judge(DirectIndex *index, uint32_t rows, size_t cost) {
    index->rows += rows;
    index->cost += cost;
    if (index->rows < TRIAL_ROWS) return;
    if (index->cost > index->rows / 2) {
        index->rest_rows = REST_ROWS;
        for (uint32_t k = 0; k < index->axis_count; k++) index->axes[k].size = 0;
    }
    index->rows = index->cost = 0;
}

/* Once the index is warm, few rows of a batch are unknown, and only those are visited again. */
static Status claim_misses(Arena *scratch, uint32_t *known, const uint32_t *groups, uint32_t count,
                           DirectLookup *lookup) {
    uint8_t *restrict is_unknown;
    uint32_t *unknown, *misses, miss_count = 0;
    TRY(ARENA_ARRAY(scratch, count, &is_unknown));
    TRY(ARENA_ARRAY(scratch, count, &unknown));
    TRY(ARENA_ARRAY(scratch, count, &misses));
    for (size_t i = 0; i < count; i++) is_unknown[i] = groups[i] >= NOT_A_GROUP;
    uint32_t unknown_count = selection_from_mask(is_unknown, count, unknown);
    for (size_t i = 0; i < unknown_count; i++) {
        uint32_t *cell = &known[lookup->cells[unknown[i]]];
        misses[miss_count] = unknown[i];
        miss_count += *cell == EMPTY;
        *cell = CLAIMED;
    }
    *lookup = (DirectLookup){lookup->cells, unknown, misses, unknown_count, miss_count};
    return STATUS_OK;
}

Status direct_index_look_up(DirectIndex *index, Arena *scratch, const Vector *keys, uint32_t count, uint32_t *groups,
                            DirectLookup *out) {
    *out = (DirectLookup){0};
    if (index->rest_rows) {
        index->rest_rows -= MIN(index->rest_rows, count);
        return STATUS_OK;
    }
    for (uint32_t k = 0; k < index->axis_count; k++)
        if (!can_be_axis(&keys[k])) return STATUS_OK;
    uint32_t *cells;
    TRY(ARENA_ARRAY(scratch, count, &cells));
    size_t cell_count = (cpu_has_avx2() ? locate_avx2 : locate_portable)(index, keys, count, cells);
    if (!cell_count) {
        judge(index, count, count);
        return STATUS_OK;
    }
    size_t cleared_count = index->is_valid ? 0 : cell_count;
    TRY(block_reserve(scratch->budget, index->cells, cell_count * sizeof(uint32_t), 0));
    uint32_t *known = memset(index->cells->data, 0xFF, cleared_count * sizeof(uint32_t)), seen = 0;
    index->is_valid = true;
    out->cells = has_codes_as_cells(index, keys) ? keys->codes : cells;
    selection_gather(known, sizeof *known, out->cells, count, groups);
    for (size_t i = 0; i < count; i++) seen |= groups[i];
    if (seen & NOT_A_GROUP) TRY(claim_misses(scratch, known, groups, count, out));
    judge(index, count, out->miss_count + cleared_count / CELLS_CLEARED_PER_MISS);
    return STATUS_OK;
}

void direct_index_learn(DirectIndex *index, const DirectLookup *lookup, const uint32_t *missing_groups,
                        uint32_t *groups) {
    uint32_t *known = (uint32_t *)index->cells->data;
    for (uint32_t i = 0; i < lookup->miss_count; i++) known[lookup->cells[lookup->misses[i]]] = missing_groups[i];
    const uint32_t *unknown = lookup->unknown, *cells = lookup->cells;
    for (size_t i = 0, count = lookup->unknown_count; i < count; i++) groups[unknown[i]] = known[cells[unknown[i]]];
}
