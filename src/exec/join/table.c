#include "exec/join/table.h"

#include "expr/compare.h"
#include "vector/selection.h"

#define CHECK_BATCHES 16

/* Shorter chains are faster to test row by row than to sort. */
#define ORDER_MIN_CHAIN_BATCH_SHARE 64

Status join_table_new(Arena *arena, const JoinShape *shape, uint32_t slot_count, JoinTable **out) {
    TRY(ARENA_NEW(arena, out));
    JoinTable *table = *out;
    table->shape = shape;
    size_t range_count = (size_t)slot_count * shape->key_count;
    TRY(ARENA_ARRAY(arena, range_count, &table->ranges));
    for (size_t i = 0; i < range_count; i++) table->ranges[i] = ORDINAL_RANGE_EMPTY;
    TRY(arena_new_child(arena, &table->arena));
    return build_rows_init(table->arena, shape, slot_count, &table->rows);
}

Status join_drop_null_keys(const JoinShape *shape, Arena *scratch, Batch *batch) {
    const Join *join = shape->join;
    const uint8_t *usable = NULL;
    for (uint32_t i = 0; i < join->keys.count && !join_keeps_right(join->kind); i++) {
        const uint8_t *valid = NULL;
        if (!join->keys.items[i].nulls_match) TRY(vector_validity(scratch, &batch->columns[i], &valid));
        TRY(mask_and(scratch, usable, valid, batch->row_count, &usable));
    }
    if (!usable) return STATUS_OK;
    uint32_t *rows;
    TRY(ARENA_ARRAY(scratch, batch->row_count, &rows));
    uint32_t count = selection_from_mask(usable, batch->row_count, rows);
    return count == batch->row_count ? STATUS_OK : batch_take(scratch, batch, rows, count, batch);
}

uint64_t join_index_bytes(const JoinShape *shape, uint64_t row_count) {
    size_t row_bytes = shape->key_count ? INDEX_BYTES_PER_ROW : shape->inequality_count ? sizeof(uint32_t) : 0;
    return row_count * (row_bytes + join_order_row_bytes(shape) + 1);
}

Status join_table_add(JoinTable *table, uint32_t slot, Arena *scratch, const Batch *batch, RowBytes *out) {
    for (uint32_t i = 0; i < table->shape->key_count; i++) {
        if (!type_is_narrow_integer(batch->columns[i].type)) continue;
        OrdinalRange *range = &table->ranges[(size_t)slot * table->shape->key_count + i];
        Ordinals ordinals;
        TRY(ordinals_of(scratch, &batch->columns[i], &ordinals));
        *range = ordinal_range_union(*range, ordinals_range(&ordinals, batch->row_count));
    }
    return build_rows_add(&table->rows, slot, scratch, batch, out);
}

static bool is_worth_ordering(const JoinTable *table, uint32_t chain_count) {
    const JoinShape *shape = table->shape;
    uint64_t long_chains_rows = (uint64_t)chain_count * (shape->batch_rows / ORDER_MIN_CHAIN_BATCH_SHARE + 2);
    return shape->join->nearest || (shape->inequality_count && table->rows.count >= long_chains_rows);
}

static Status lay_out(JoinTable *table, Error *error) {
    const JoinShape *shape = table->shape;
    for (size_t i = shape->key_count; i < (size_t)table->rows.share_count * shape->key_count; i++) {
        OrdinalRange *whole = &table->ranges[i % shape->key_count];
        *whole = ordinal_range_union(*whole, table->ranges[i]);
    }
    table->index = join_index_of(shape, table->ranges);
    TRY(build_rows_lay_out(&table->rows, error, !join_index_is_exact(&table->index)));
    if (join_tracks_right(shape->join->kind))
        TRY(ARENA_ZEROS(table->arena, (size_t)table->rows.count + 1, &table->found));
    table->is_indexed = shape->key_count || is_worth_ordering(table, 1);
    return table->is_indexed ? join_index_allocate(&table->index, table->arena, table->rows.count) : STATUS_OK;
}

static uint32_t rows_per_check(const JoinTable *table) { return table->shape->batch_rows * CHECK_BATCHES; }

Status join_table_begin(JoinTable *table, TableStep step, Error *error, uint64_t *job_count) {
    const JoinIndex *index = &table->index;
    *job_count = 0;
    switch (step) {
    case STEP_CLEAR:
        TRY(lay_out(table, error));
        *job_count = join_index_slice_count(index);
        return STATUS_OK;
    case STEP_INSERT: *job_count = table->rows.segments.count; return STATUS_OK;
    case STEP_CHECK:
        if (!join_index_is_exact(index) && !join_index_is_unique(index))
            *job_count = (table->rows.count - 1) / rows_per_check(table) + 1;
        return STATUS_OK;
    default:
        if (!table->is_indexed || !is_worth_ordering(table, index->chain_count)) return STATUS_OK;
        *job_count = join_index_slice_count(index);
        return join_order_new(table->arena, &table->rows, index, &table->order);
    }
}

static Status insert_segment(JoinTable *table, Arena *scratch, const Segment *segment) {
    for (const Piece *piece = segment->first; piece; piece = piece->next) {
        arena_reset(scratch);
        TRY(build_rows_place(&table->rows, scratch, piece));
        if (table->is_indexed)
            TRY(join_index_insert(&table->index, scratch, piece->batch.columns, piece->first_row,
                                  piece->batch.row_count));
    }
    arena_destroy(segment->arena);
    return STATUS_OK;
}

/* If every row has the key of the next in its chain, a probe need only compare with the first. */
static Status check_chains(JoinTable *table, Arena *scratch, uint64_t job) {
    uint32_t first = (uint32_t)job * rows_per_check(table) + 1, count = 0, *rows, *nexts;
    uint32_t end = MIN(first + rows_per_check(table), table->rows.count + 1);
    TRY(ARENA_ARRAY(scratch, end - first, &rows));
    TRY(ARENA_ARRAY(scratch, end - first, &nexts));
    for (uint32_t row = first; row < end; row++) {
        rows[count] = row;
        nexts[count] = table->index.next[row];
        count += nexts[count] != 0;
    }
    if (!count) return STATUS_OK;
    const uint8_t *equal;
    TRY(join_table_compare(table, scratch, table->rows.columns, rows, nexts, count, &equal));
    if (mask_count(equal, count) < count) table->has_collisions = true;
    return STATUS_OK;
}

Status join_table_run(JoinTable *table, TableStep step, Arena *scratch, uint64_t job) {
    switch (step) {
    case STEP_CLEAR: join_index_clear(&table->index, job); return STATUS_OK;
    case STEP_INSERT: return insert_segment(table, scratch, table->rows.segments.items[job]);
    case STEP_CHECK: return check_chains(table, scratch, job);
    default: return join_order_sort(table->order, scratch, job);
    }
}

Status join_table_compare(const JoinTable *table, Arena *scratch, const Vector *keys, const uint32_t *left_rows,
                          const uint32_t *right_rows, uint32_t count, const uint8_t **out) {
    *out = NULL;
    for (uint32_t i = 0; i < table->shape->key_count; i++) {
        Vector left = keys[i], right, equal;
        if (left_rows) TRY(vector_take(scratch, &left, left_rows, count, &left));
        TRY(vector_take(scratch, &table->rows.columns[i], right_rows, count, &right));
        TRY(compare_vectors(scratch, COMPARE_NOT_DISTINCT, &left, &right, &equal));
        TRY(mask_and(scratch, *out, equal.data, count, out));
    }
    return STATUS_OK;
}
