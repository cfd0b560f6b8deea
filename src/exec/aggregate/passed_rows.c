#include "exec/aggregate/passed_rows.h"

#include "vector/row_codec.h"

bool passed_rows_fit(const Grouping *grouping, const Vector *inputs) {
    for (uint32_t i = 0; i < grouping->row_fields.count; i++) {
        const Vector *storage = vector_storage(&inputs[i]);
        size_t stored_count = storage->kind == VECTOR_CONSTANT ? 1 : storage->count;
        const RowField *field = &grouping->row_fields.items[i];
        if (field->is_in_tail || field->has_validity) continue;
        if (storage->valid && memchr(storage->valid, 0, stored_count)) return false;
    }
    return true;
}

/* A field that is narrower than its column's values holds their low bytes. */
ALWAYS_INLINE void move_loop(size_t bytes, size_t value_bytes, bool to_records, uint8_t *column,
                             uint8_t *const *payloads, size_t offset, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint8_t *field = payloads[i] + offset, *value = column + i * value_bytes;
        if (!to_records && bytes < value_bytes) memset(value, 0, value_bytes);
        memcpy(to_records ? field : value, to_records ? value : field, bytes);
    }
}

ALWAYS_INLINE void move_column(bool to_records, size_t bytes, void *column, uint8_t *const *payloads, size_t offset,
                               size_t count) {
    switch (bytes) {
    case 1: move_loop(1, 1, to_records, column, payloads, offset, count); break;
    case 2: move_loop(2, 2, to_records, column, payloads, offset, count); break;
    case 4: move_loop(4, 4, to_records, column, payloads, offset, count); break;
    case 8: move_loop(8, 8, to_records, column, payloads, offset, count); break;
    default: move_loop(16, 16, to_records, column, payloads, offset, count); break;
    }
}

ALWAYS_INLINE void move_field(bool to_records, const RowField *field, void *column, uint8_t *const *payloads,
                              size_t count) {
    size_t offset = field->offset;
    switch (field->bytes < physical_bytes(field->type->physical) ? field->bytes : 0) {
    case 1: move_loop(1, 8, to_records, column, payloads, offset, count); break;
    case 2: move_loop(2, 8, to_records, column, payloads, offset, count); break;
    case 4: move_loop(4, 8, to_records, column, payloads, offset, count); break;
    default: move_column(to_records, field->bytes, column, payloads, offset, count); break;
    }
}

static Status measure_tails(const Grouping *grouping, const Workspace *workspace, const Vector *inputs, uint32_t count,
                            size_t **sizes) {
    TRY(ARENA_ZEROS(workspace->scratch, count, sizes));
    for (uint32_t i = 0; i < grouping->row_fields.count; i++)
        if (grouping->row_fields.items[i].is_in_tail) row_measure(&inputs[i], *sizes);
    for (size_t i = 0; i < count; i++)
        if ((*sizes)[i] > UINT32_MAX)
            return error_set(workspace->error, STATUS_LIMIT, "a row's aggregate arguments are larger than 4 GB");
    return STATUS_OK;
}

Status passed_rows_write(const Grouping *grouping, const Workspace *workspace, const KeyBatch *keys,
                         const Vector *inputs, Partitions *rows) {
    Arena *scratch = workspace->scratch;
    uint32_t count = keys->count;
    size_t *tail_sizes = NULL;
    uint8_t **payloads;
    if (grouping->rows_have_tails) TRY(measure_tails(grouping, workspace, inputs, count, &tail_sizes));
    TRY(ARENA_ARRAY(scratch, count, &payloads));
    TRY(partitions_add(rows, keys, tail_sizes, payloads));
    for (uint32_t i = 0; i < grouping->row_fields.count; i++) {
        const RowField *field = &grouping->row_fields.items[i];
        if (field->is_in_tail) continue;
        Vector flat;
        TRY(vector_flatten(scratch, &inputs[i], &flat));
        move_field(true, field, flat.data, payloads, count);
        if (!field->has_validity) continue;
        if (!flat.valid) TRY(vector_own_validity(scratch, &flat));
        move_column(true, 1, flat.valid, payloads, field->offset + field->bytes, count);
    }
    for (size_t i = 0; grouping->rows_have_tails && i < count; i++) payloads[i] += grouping->row_bytes;
    for (uint32_t i = 0; i < grouping->row_fields.count; i++)
        if (grouping->row_fields.items[i].is_in_tail) row_encode(&inputs[i], ROW_EXACT, payloads);
    return partitions_commit(rows);
}

Status passed_rows_read(const Grouping *grouping, Arena *scratch, const uint8_t **payloads, uint32_t count,
                        const Vector **inputs) {
    Vector *vectors;
    TRY(ARENA_ARRAY(scratch, grouping->row_fields.count, &vectors));
    *inputs = vectors;
    for (uint32_t i = 0; i < grouping->row_fields.count; i++) {
        const RowField *field = &grouping->row_fields.items[i];
        if (field->is_in_tail) continue;
        TRY(vector_new(scratch, field->type, count, &vectors[i]));
        move_field(false, field, vectors[i].data, (uint8_t *const *)payloads, count);
        if (!field->has_validity) continue;
        TRY(ARENA_ARRAY(scratch, count, &vectors[i].valid));
        move_column(false, 1, vectors[i].valid, (uint8_t *const *)payloads, field->offset + field->bytes, count);
    }
    if (!grouping->rows_have_tails) return STATUS_OK;
    for (size_t i = 0; i < count; i++) payloads[i] += grouping->row_bytes;
    for (uint32_t i = 0; i < grouping->row_fields.count; i++) {
        const RowField *field = &grouping->row_fields.items[i];
        if (field->is_in_tail) TRY(row_decode(scratch, field->type, payloads, count, &vectors[i]));
    }
    return STATUS_OK;
}
