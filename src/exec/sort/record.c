#include "exec/sort/record.h"

#include "base/hash.h"
#include "base/index.h"
#include "exec/sort/key.h"
#include "vector/row_codec.h"

static const Type *field_type(const RecordLayout *layout, uint32_t field) {
    const Plan *node = layout->node;
    uint32_t source = layout->sources.items[field], key_count = node->sort.key_count;
    return source < key_count ? node->sort.keys[source].expr->type : node->columns[source - key_count].type;
}

/* The key that is this very column and reads back exactly; `decoded_count` if there is none. */
static uint32_t find_key(const RecordLayout *layout, const HashIndex *keys, const Column *column) {
    for (uint32_t cursor = 0, i; (i = hash_index_next(keys, hash_word(column->id), &cursor)) != INDEX_NONE;)
        if (layout->node->sort.keys[i].expr->column.id == column->id) return i;
    return layout->decoded_count;
}

Status record_layout_init(Arena *arena, const Plan *node, RecordLayout *out) {
    *out = (RecordLayout){.node = node};
    uint32_t key_count = node->sort.key_count;
    while (out->decoded_count < key_count && sort_key_can_decode(node->sort.keys[out->decoded_count].expr->type))
        out->decoded_count++;
    for (uint32_t i = 0; i < (node->sort.keep_rows == NO_LIMIT ? out->decoded_count : key_count); i++)
        TRY(LIST_PUSH(arena, &out->sources, i));
    HashIndex keys = {0};
    for (uint32_t i = 0; i < out->decoded_count; i++) {
        const Expr *key = node->sort.keys[i].expr;
        if (key->kind == EXPR_COLUMN && !type_is_float(key->type))
            TRY(hash_index_add(arena, &keys, hash_word(key->column.id), i));
    }
    TRY(ARENA_ARRAY(arena, node->column_count, &out->column_fields));
    for (uint32_t i = 0; i < node->column_count; i++) {
        out->column_fields[i] = find_key(out, &keys, &node->columns[i]);
        if (out->column_fields[i] < out->decoded_count) continue;
        out->column_fields[i] = out->sources.count;
        TRY(LIST_PUSH(arena, &out->sources, key_count + i));
    }
    return STATUS_OK;
}

Status records_encode(const RecordLayout *layout, Arena *arena, Arena *scratch, Error *error, const Batch *rows,
                      uint8_t ***out) {
    const Plan *node = layout->node;
    size_t count = rows->row_count, total_bytes = RECORD_PADDING_BYTES, *key_sizes, *sizes;
    TRY(ARENA_ZEROS(scratch, count, &key_sizes));
    for (uint32_t i = 0; i < node->sort.key_count; i++) sort_key_measure(&rows->columns[i], key_sizes);
    TRY(ARENA_COPY(scratch, key_sizes, count, &sizes));
    for (uint32_t i = layout->decoded_count; i < layout->sources.count; i++)
        row_measure(&rows->columns[layout->sources.items[i]], sizes);
    for (size_t i = 0; i < count; i++) {
        sizes[i] += RECORD_HEADER_BYTES;
        total_bytes += sizes[i];
        if (sizes[i] > UINT32_MAX) return error_set(error, STATUS_LIMIT, "a row to be sorted is larger than 4 GB");
    }
    uint8_t *at, **cursors;
    TRY(ARENA_ARRAY(arena, total_bytes, &at));
    TRY(ARENA_ARRAY(scratch, count, &cursors));
    TRY(ARENA_ARRAY(scratch, count, out));
    for (size_t i = 0; i < count; at += sizes[i++]) {
        store_u64(at, sizes[i] | key_sizes[i] << 32);
        (*out)[i] = at;
        cursors[i] = at + RECORD_HEADER_BYTES;
    }
    memset(at, 0, RECORD_PADDING_BYTES);
    for (uint32_t i = 0; i < node->sort.key_count; i++)
        sort_key_encode(&rows->columns[i], &node->sort.keys[i], cursors);
    for (uint32_t i = layout->decoded_count; i < layout->sources.count; i++)
        row_encode(&rows->columns[layout->sources.items[i]], ROW_EXACT, cursors);
    return STATUS_OK;
}

Status records_decode(const RecordLayout *layout, Arena *arena, const uint8_t *const *records, uint32_t count,
                      Vector **fields) {
    const uint8_t **cursors;
    TRY(ARENA_ARRAY(arena, count, &cursors));
    TRY(ARENA_ARRAY(arena, layout->sources.count, fields));
    for (size_t i = 0; i < count; i++) cursors[i] = records[i] + RECORD_HEADER_BYTES;
    for (uint32_t i = 0; i < layout->decoded_count; i++)
        TRY(sort_key_decode(arena, &layout->node->sort.keys[i], cursors, count, &(*fields)[i]));
    for (size_t i = 0; i < count; i++) cursors[i] = records[i] + RECORD_HEADER_BYTES + record_key(records[i]).len;
    for (uint32_t i = layout->decoded_count; i < layout->sources.count; i++)
        TRY(row_decode(arena, field_type(layout, i), cursors, count, &(*fields)[i]));
    return STATUS_OK;
}
