#include "function/row_order.h"

#include "base/pacer.h"
#include "types/decimal.h"
#include "types/variant.h"

#define INSERTION_MAX_ROWS 24
#define RADIX_MAX_BITS 10

Value word_from_rank(const Type *type, uint64_t rank) {
    if (type->physical == PHYSICAL_U64) return value_integer(type, rank);
    if (!type_is_float(type)) return value_integer(type, (int64_t)(rank ^ RANK_SIGN));
    Value value = {.type = type};
    store_u64(&value.real, rank & RANK_SIGN ? rank ^ RANK_SIGN : ~rank);
    return value;
}

ALWAYS_INLINE uint64_t clamped_rank(Int128 value) {
    return fits_int64(value) ? (uint64_t)value ^ RANK_SIGN : value < 0 ? 0 : UINT64_MAX;
}

/* Seven bytes, then the length up to eight. */
ALWAYS_INLINE uint64_t string_rank(Str text) {
    if (text.len >= 8) return (__builtin_bswap64(load_u64(text.ptr)) & ~UINT64_C(0xFF)) | 8;
    uint64_t rank = text.len;
    for (size_t i = 0; i < text.len; i++) rank |= (uint64_t)(uint8_t)text.ptr[i] << (56 - 8 * i);
    return rank;
}

ALWAYS_INLINE uint64_t rank_at(Physical physical, const Vector *vector, const void *data, size_t row) {
    if (physical == PHYSICAL_STRING) return string_rank(compared_bytes(vector->type, ((const Str *)data)[row]));
    if (physical == PHYSICAL_INTERVAL) return clamped_rank(interval_micros(((const Interval *)data)[row]));
    if (!physical_is_integer(physical)) return real_rank(real_load(physical, data, row));
    Int128 value = integer_load(physical, data, row);
    if (physical == PHYSICAL_I128) return clamped_rank(vector->type->id == TYPE_UUID ? value >> 64 : value);
    return (uint64_t)value ^ (physical == PHYSICAL_U64 ? 0 : RANK_SIGN);
}

ALWAYS_INLINE void rank_loop(Physical physical, const Vector *vector, uint64_t flip, const uint32_t *rows, size_t count,
                             uint64_t *restrict out) {
    const void *data = vector->data;
    if (rows)
        for (size_t i = 0; i < count; i++) out[i] = rank_at(physical, vector, data, rows[i]) ^ flip;
    else
        for (size_t i = 0; i < count; i++) out[i] = rank_at(physical, vector, data, i) ^ flip;
}

void ranks_of_rows(const Vector *vector, RowOrder order, const uint32_t *rows, size_t count, uint64_t *restrict out) {
    uint64_t flip = order.descending ? UINT64_MAX : 0, of_null = order.nulls_first ? 0 : UINT64_MAX;
    switch (vector->type->physical) {
        INTEGER_CASES(rank_loop, vector, flip, rows, count, out);
        FLOAT_CASES(rank_loop, vector, flip, rows, count, out);
        PHYSICAL_CASE(PHYSICAL_STRING, rank_loop, vector, flip, rows, count, out);
        PHYSICAL_CASE(PHYSICAL_INTERVAL, rank_loop, vector, flip, rows, count, out);
    default:
        for (size_t i = 0; i < count; i++) out[i] = 1;
    }
    for (size_t i = 0; vector->valid && i < count; i++) out[i] = vector->valid[rows ? rows[i] : i] ? out[i] : of_null;
}

/* As value_compare, for two rows of a vector of any kind. */
static int compare_values(const Vector *vector, uint32_t a, uint32_t b) {
    bool a_is_null = vector_is_null(vector, a), b_is_null = vector_is_null(vector, b);
    if (a_is_null || b_is_null) return a_is_null - b_is_null;
    a = vector_slot(vector, a);
    b = vector_slot(vector, b);
    vector = vector_storage(vector);
    const Type *type = vector->type;
    int order = 0;
    if (type->physical == PHYSICAL_STRING)
        return compare_strings(type, ((Str *)vector->data)[a], ((Str *)vector->data)[b]);
    if (type->physical == PHYSICAL_STRUCT) {
        for (uint32_t i = 0; i < type->field_count && !order; i++) order = compare_values(&vector->children[i], a, b);
        return order;
    }
    if (type->physical == PHYSICAL_LIST) {
        ListEntry left = ((ListEntry *)vector->data)[a], right = ((ListEntry *)vector->data)[b];
        for (uint32_t i = 0; i < MIN(left.length, right.length) && !order; i++)
            order = compare_values(vector->children, left.offset + i, right.offset + i);
        return order ? order : (left.length > right.length) - (left.length < right.length);
    }
    Value left = value_load(type, vector->data, a), right = value_load(type, vector->data, b);
    return value_compare(&left, &right);
}

int rows_compare(const SortKeys *keys, uint32_t a, uint32_t b) {
    for (uint32_t i = 0; i < keys->count; i++) {
        const Vector *column = &keys->columns[i];
        int order = compare_values(column, a, b);
        if (!order) continue;
        bool has_null = vector_is_null(column, a) || vector_is_null(column, b);
        return (order > 0) != (has_null ? keys->orders[i].nulls_first : keys->orders[i].descending) ? 1 : -1;
    }
    return 0;
}

typedef struct Entry {
    uint64_t rank;
    uint32_t row;
} Entry;

typedef struct Sorter {
    Entry *spare;
    Pacer pacer;
} Sorter;

static Status sort_entries(Sorter *sorter, const SortKeys *keys, Entry *entries, size_t count);

static Status copy_entries(Sorter *sorter, Entry *to, const Entry *from, size_t count) {
    for (size_t first = 0; first < count; first += PACE_ITEMS) {
        size_t bytes = MIN(count - first, PACE_ITEMS) * sizeof *to;
        TRY(pace(&sorter->pacer, bytes));
        memcpy(to + first, from + first, bytes);
    }
    return STATUS_OK;
}

static Status merge_sort(Sorter *sorter, const SortKeys *keys, Entry *entries, size_t count) {
    size_t half = count / 2;
    if (half > 1) TRY(merge_sort(sorter, keys, entries, half));
    if (count - half > 1) TRY(merge_sort(sorter, keys, entries + half, count - half));
    TRY(pace(&sorter->pacer, sizeof *entries));
    if (rows_compare(keys, entries[half - 1].row, entries[half].row) <= 0) return STATUS_OK;
    Entry *spare = sorter->spare;
    TRY(copy_entries(sorter, spare, entries, half));
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        TRY(pace_item(sorter->pacer.budget, to));
        bool takes_right = right < count && rows_compare(keys, entries[right].row, spare[left].row) < 0;
        entries[to] = takes_right ? entries[right++] : spare[left++];
    }
    return STATUS_OK;
}

/* Two or more entries of one rank: by the values if it stands for several, else by the ranks of the next key. */
static Status sort_ties(Sorter *sorter, const SortKeys *keys, Entry *entries, size_t count) {
    if (count <= 2 || !rank_decides(keys->columns->type, *keys->orders, entries->rank))
        return merge_sort(sorter, keys, entries, count);
    SortKeys rest = {keys->columns + 1, keys->orders + 1, keys->count - 1};
    if (!rest.count) return STATUS_OK;
    if (rest.count > INSERTION_MAX_ROWS)
        return merge_sort(sorter, &rest, entries, count); /* which bounds the recursion */
    for (size_t i = 0; i < count; i++) {
        TRY(pace_item(sorter->pacer.budget, i));
        ranks_of_rows(rest.columns, *rest.orders, &entries[i].row, 1, &entries[i].rank);
    }
    return sort_entries(sorter, &rest, entries, count);
}

static void insertion_sort(Entry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Entry entry = entries[i];
        size_t at = i;
        for (; at && entries[at - 1].rank > entry.rank; at--) entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* By the bits of the distance from `least` above `shift`. Not inlined: its frame does not recurse. */
NO_INLINE static Status distribute(Sorter *sorter, Entry *entries, size_t count, uint64_t least, uint32_t shift,
                                   uint32_t bits) {
    uint32_t starts[(1 << RADIX_MAX_BITS) + 1];
    Entry *spare = sorter->spare;
    memset(starts, 0, (((size_t)1 << bits) + 1) * sizeof *starts);
    for (size_t i = 0; i < count;) {
        if (i) TRY(budget_check_time(sorter->pacer.budget));
        for (size_t end = MIN(i + PACE_ITEMS, count); i < end; i++) starts[((entries[i].rank - least) >> shift) + 1]++;
    }
    for (size_t i = 1; i < (size_t)1 << bits; i++) starts[i] += starts[i - 1];
    for (size_t i = 0; i < count;) {
        if (i) TRY(budget_check_time(sorter->pacer.budget));
        for (size_t end = MIN(i + PACE_ITEMS, count); i < end; i++)
            spare[starts[(entries[i].rank - least) >> shift]++] = entries[i];
    }
    return copy_entries(sorter, entries, spare, count);
}

/* A stable radix sort, from the highest bits in which the ranks differ. */
static Status sort_entries(Sorter *sorter, const SortKeys *keys, Entry *entries, size_t count) {
    uint64_t least = UINT64_MAX, greatest = 0;
    bool ascends = true;
    for (size_t i = 0; count > INSERTION_MAX_ROWS && i < count;) {
        if (i) TRY(budget_check_time(sorter->pacer.budget));
        for (size_t end = MIN(i + PACE_ITEMS, count); i < end; i++) {
            ascends &= entries[i].rank >= greatest;
            least = MIN(least, entries[i].rank);
            greatest = MAX(greatest, entries[i].rank);
        }
    }
    uint32_t shift = 0;
    if (count <= INSERTION_MAX_ROWS) insertion_sort(entries, count);
    if (!ascends) {
        uint32_t width = bit_width(greatest - least), bits = MIN(MIN(bit_width(count) - 1, RADIX_MAX_BITS), width);
        shift = width - bits;
        TRY(distribute(sorter, entries, count, least, shift, bits));
    }
    for (size_t first = 0, end = 1; first < count; first = end++) {
        uint64_t bucket = (entries[first].rank - least) >> shift;
        for (; end < count && (entries[end].rank - least) >> shift == bucket; end++)
            TRY(pace_item(sorter->pacer.budget, end));
        TRY(pace_item(sorter->pacer.budget, end));
        if (end - first > 1) TRY((shift ? sort_entries : sort_ties)(sorter, keys, entries + first, end - first));
    }
    return STATUS_OK;
}

static Status sort_range(Sorter *sorter, const SortKeys *keys, Entry *entries, uint32_t *rows, size_t count) {
    uint64_t *ranks = (uint64_t *)sorter->spare;
    for (size_t first = 0; first < count; first += PACE_ITEMS) {
        size_t step = MIN(count - first, PACE_ITEMS);
        TRY(pace(&sorter->pacer, step * sizeof *entries));
        ranks_of_rows(keys->columns, *keys->orders, rows + first, step, ranks);
        for (size_t i = 0; i < step; i++) entries[first + i] = (Entry){ranks[i], rows[first + i]};
    }
    TRY(sort_entries(sorter, keys, entries, count));
    for (size_t i = 0; i < count;) {
        if (i) TRY(budget_check_time(sorter->pacer.budget));
        for (size_t end = MIN(i + PACE_ITEMS, count); i < end; i++) rows[i] = entries[i].row;
    }
    return STATUS_OK;
}

Status rows_sort(Arena *arena, const SortKeys *keys, const ListEntry *ranges, uint32_t range_count, uint32_t **out) {
    uint32_t *rows, longest = 0;
    TRY(ARENA_ARRAY(arena, keys->columns->count, &rows));
    for (size_t i = 0, count = keys->columns->count; i < count;) {
        if (i) TRY(budget_check_time(arena->budget));
        for (size_t end = MIN(i + PACE_ITEMS, count); i < end; i++) rows[i] = (uint32_t)i;
    }
    for (uint32_t i = 0; i < range_count; i++) longest = MAX(longest, ranges[i].length);
    ArenaMark mark = arena_mark(arena);
    Sorter sorter = {.pacer = {arena->budget, 0}};
    Entry *entries;
    TRY(ARENA_ARRAY(arena, longest, &entries));
    TRY(ARENA_ARRAY(arena, longest, &sorter.spare));
    for (const ListEntry *range = ranges; range < ranges + range_count; range++)
        if (range->length > 1) TRY(sort_range(&sorter, keys, entries, rows + range->offset, range->length));
    arena_rewind(arena, mark);
    *out = rows;
    return STATUS_OK;
}
