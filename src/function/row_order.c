#include "function/row_order.h"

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

static void sort_entries(const SortKeys *keys, Entry *entries, Entry *spare, size_t count);

static void merge_sort(const SortKeys *keys, Entry *entries, Entry *spare, size_t count) {
    if (count < 2) return;
    size_t half = count / 2;
    merge_sort(keys, entries, spare, half);
    merge_sort(keys, entries + half, spare, count - half);
    if (rows_compare(keys, entries[half - 1].row, entries[half].row) <= 0) return;
    memcpy(spare, entries, half * sizeof *spare);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        bool takes_right = right < count && rows_compare(keys, entries[right].row, spare[left].row) < 0;
        entries[to] = takes_right ? entries[right++] : spare[left++];
    }
}

/* Entries of one rank: by the values if it stands for several, else by the ranks of the next key. */
static void sort_ties(const SortKeys *keys, Entry *entries, Entry *spare, size_t count) {
    if (count <= 2 || !rank_decides(keys->columns->type, *keys->orders, entries->rank)) {
        merge_sort(keys, entries, spare, count);
    } else if (keys->count > 1) {
        SortKeys rest = {keys->columns + 1, keys->orders + 1, keys->count - 1};
        if (rest.count > INSERTION_MAX_ROWS) { /* which bounds the recursion */
            merge_sort(&rest, entries, spare, count);
            return;
        }
        for (size_t i = 0; i < count; i++)
            ranks_of_rows(rest.columns, *rest.orders, &entries[i].row, 1, &entries[i].rank);
        sort_entries(&rest, entries, spare, count);
    }
}

static void insertion_sort(const SortKeys *keys, Entry *entries, Entry *spare, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Entry entry = entries[i];
        size_t at = i;
        for (; at && entries[at - 1].rank > entry.rank; at--) entries[at] = entries[at - 1];
        entries[at] = entry;
    }
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && entries[end].rank == entries[first].rank) end++;
        if (end - first > 1) sort_ties(keys, entries + first, spare, end - first);
    }
}

/* Into `spare`, by the bits of the distance from `least` above `shift`. Not inlined: its frame does not recurse. */
NO_INLINE static void distribute(const Entry *entries, size_t count, uint64_t least, uint32_t shift, uint32_t bits,
                                 Entry *spare) {
    uint32_t starts[(1 << RADIX_MAX_BITS) + 1];
    memset(starts, 0, (((size_t)1 << bits) + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) starts[((entries[i].rank - least) >> shift) + 1]++;
    for (size_t i = 1; i < (size_t)1 << bits; i++) starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++) spare[starts[(entries[i].rank - least) >> shift]++] = entries[i];
}

/* A stable radix sort, from the highest bits in which the ranks differ. */
static void sort_entries(const SortKeys *keys, Entry *entries, Entry *spare, size_t count) {
    uint64_t least = UINT64_MAX, greatest = 0;
    bool ascends = true;
    for (size_t i = 0; count > INSERTION_MAX_ROWS && i < count; i++) {
        ascends &= entries[i].rank >= greatest;
        least = MIN(least, entries[i].rank);
        greatest = MAX(greatest, entries[i].rank);
    }
    if (ascends) {
        insertion_sort(keys, entries, spare, count);
        return;
    }
    uint32_t width = bit_width(greatest - least), bits = MIN(MIN(bit_width(count) - 1, RADIX_MAX_BITS), width);
    uint32_t shift = width - bits;
    distribute(entries, count, least, shift, bits, spare);
    memcpy(entries, spare, count * sizeof *spare);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        uint64_t bucket = (entries[first].rank - least) >> shift;
        while (end < count && (entries[end].rank - least) >> shift == bucket) end++;
        if (end - first > 1) sort_entries(keys, entries + first, spare, end - first);
    }
}

Status rows_sort(Arena *arena, const SortKeys *keys, const ListEntry *ranges, uint32_t range_count, uint32_t **out) {
    uint32_t *rows, longest = 0;
    TRY(ARENA_ARRAY(arena, keys->columns->count, &rows));
    for (uint32_t i = 0; i < keys->columns->count; i++) rows[i] = i;
    for (uint32_t i = 0; i < range_count; i++) longest = MAX(longest, ranges[i].length);
    ArenaMark mark = arena_mark(arena);
    Entry *entries, *spare;
    TRY(ARENA_ARRAY(arena, longest, &entries));
    TRY(ARENA_ARRAY(arena, longest, &spare));
    for (const ListEntry *range = ranges; range < ranges + range_count; range++) {
        if (range->length < 2) continue;
        uint32_t *sorted = rows + range->offset;
        uint64_t *ranks = (uint64_t *)spare;
        ranks_of_rows(keys->columns, *keys->orders, sorted, range->length, ranks);
        for (size_t i = 0; i < range->length; i++) entries[i] = (Entry){ranks[i], sorted[i]};
        sort_entries(keys, entries, spare, range->length);
        for (size_t i = 0; i < range->length; i++) sorted[i] = entries[i].row;
    }
    arena_rewind(arena, mark);
    *out = rows;
    return STATUS_OK;
}
