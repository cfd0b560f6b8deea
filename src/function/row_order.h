/* function/row_order.h: putting the rows of vectors in order, for functions that sort within a list or a group.
 *
 * A value's rank is a 64-bit summary of it: a lesser rank means an earlier value. Most ranks stand for one value only,
 * so most comparisons never look at the values. */
#pragma once

#include "vector/vector.h"

typedef struct RowOrder {
    bool descending;
    bool nulls_first;
} RowOrder;

/* Whether ranks in ascending order hold the whole value, so that word_from_rank gives it back. */
static inline bool physical_is_word(Physical physical) { return physical <= PHYSICAL_F64 && physical != PHYSICAL_I128; }

#define RANK_SIGN (UINT64_C(1) << 63)

ALWAYS_INLINE uint64_t real_rank(double real) {
    real = real_canonical(real);
    uint64_t bits = load_u64(&real);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | RANK_SIGN);
}

Value word_from_rank(const Type *type, uint64_t rank);

/* The ranks of the listed rows of a flat vector; NULL for `rows` means the first `count`. */
void ranks_of_rows(const Vector *vector, RowOrder order, const uint32_t *rows, size_t count, uint64_t *restrict out);

/* Whether all values with this rank are equal. */
ALWAYS_INLINE bool rank_decides(const Type *type, RowOrder order, uint64_t rank) {
    if (!rank || rank == UINT64_MAX || type->id == TYPE_UUID || type_is_nested(type)) return false;
    return type->physical != PHYSICAL_STRING || (uint8_t)(order.descending ? ~rank : rank) < sizeof rank;
}

typedef struct SortKeys {
    const Vector *columns; /* flat; at least one */
    const RowOrder *orders;
    uint32_t count;
} SortKeys;

/* Negative if row `a` comes before row `b`. */
int rows_compare(const SortKeys *keys, uint32_t a, uint32_t b);

/* `*out` lists all the rows of the keys, sorted within each of the ranges, which do not overlap. Ties keep their
 * order. */
MUST_USE Status rows_sort(Arena *arena, const SortKeys *keys, const ListEntry *ranges, uint32_t range_count,
                          uint32_t **out);
