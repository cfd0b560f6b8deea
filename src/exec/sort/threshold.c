/* exec/sort/threshold.c: the keys are compared in turn, each only on the rows that tied on those before it. */
#include "exec/sort/threshold.h"

#include "expr/compare.h"
#include "vector/selection.h"

/* The mask of the rows whose key sorts before `bound`, or with `or_equal` not after it. */
static Status find_earlier(Arena *scratch, const SortKey *order, const Vector *key, const Value *bound, bool or_equal,
                           const uint8_t **out) {
    CompareOp op = or_equal ? COMPARE_LESS_EQUAL : COMPARE_LESS;
    Vector constant, compared;
    const uint8_t *valid;
    TRY(vector_constant(scratch, bound, key->count, &constant));
    TRY(compare_vectors(scratch, order->descending ? compare_op_mirror(op) : op, key, &constant, &compared));
    TRY(vector_validity(scratch, key, &valid));
    uint8_t *earlier = compared.data;
    uint8_t null_is_earlier = bound->is_null ? or_equal : order->nulls_first;
    if (bound->is_null) memset(earlier, !order->nulls_first, key->count);
    for (size_t i = 0, count = key->count; valid && i < count; i++)
        earlier[i] = valid[i] ? earlier[i] : null_is_earlier;
    *out = earlier;
    return STATUS_OK;
}

Status threshold_select(Arena *scratch, const SortKey *orders, const Value *threshold, const Vector *keys,
                        uint32_t key_count, uint32_t **rows, uint32_t *count) {
    uint32_t row_count = keys->count, tied_count = row_count, *tied = NULL;
    uint8_t *wins;
    TRY(ARENA_ZEROS(scratch, row_count, &wins));
    for (uint32_t k = 0; k < key_count && tied_count; k++) {
        Vector key = keys[k];
        const uint8_t *mask;
        uint32_t *close;
        if (tied) TRY(vector_take(scratch, &key, tied, tied_count, &key));
        TRY(find_earlier(scratch, &orders[k], &key, &threshold[k], true, &mask));
        TRY(ARENA_ARRAY(scratch, tied_count, &close));
        uint32_t close_count = selection_from_mask(mask, tied_count, close);
        if (!close_count) break;
        if (close_count < tied_count) TRY(vector_take(scratch, &key, close, close_count, &key));
        TRY(find_earlier(scratch, &orders[k], &key, &threshold[k], false, &mask));
        tied_count = 0;
        for (uint32_t i = 0; i < close_count; i++) {
            uint32_t row = tied ? tied[close[i]] : close[i];
            wins[row] = mask[i];
            close[tied_count] = row;
            tied_count += !mask[i];
        }
        tied = close;
    }
    TRY(ARENA_ARRAY(scratch, row_count, rows));
    *count = selection_from_mask(wins, row_count, *rows);
    return STATUS_OK;
}
