#include "exec/copy/partitioner.h"

#include "base/hash.h"
#include "source/hive.h"
#include "vector/row_codec.h"

static Status add_partition(Partitioner *partitioner, Arena *scratch, const Batch *batch, uint32_t row, Str key) {
    const CopyTarget *target = partitioner->target;
    CopyPartition partition = {0};
    Text text = {.arena = scratch};
    for (uint32_t i = 0; i < target->partitioned.count; i++) {
        uint32_t column = target->partitioned.items[i];
        Value value;
        TRY(vector_get(scratch, &batch->columns[column], row, &value));
        hive_write_directory(target->zone, target->columns[column].name, &value, &text);
    }
    TRY(text_finish(&text, &partition.directory));
    TRY(str_copy(partitioner->arena, partition.directory, &partition.directory));
    TRY(str_copy(partitioner->arena, key, &partition.key));
    return LIST_PUSH(partitioner->arena, &partitioner->partitions, partition);
}

static Status find_partition(Partitioner *partitioner, Arena *scratch, const Batch *batch, uint32_t row, Str key,
                             uint32_t *out) {
    uint64_t hash = hash_bytes(key.ptr, key.len);
    for (uint32_t cursor = 0; (*out = hash_index_next(&partitioner->index, hash, &cursor)) != INDEX_NONE;)
        if (str_equal(partitioner->partitions.items[*out].key, key)) return STATUS_OK;
    *out = partitioner->partitions.count;
    TRY(add_partition(partitioner, scratch, batch, row, key));
    return hash_index_add(partitioner->arena, &partitioner->index, hash, *out);
}

static Status encode_keys(const CopyTarget *target, Arena *scratch, const Batch *batch, Str **out) {
    Vector *columns;
    TRY(ARENA_ARRAY(scratch, target->partitioned.count, &columns));
    TRY(ARENA_ARRAY(scratch, batch->row_count, out));
    for (uint32_t i = 0; i < target->partitioned.count; i++) columns[i] = batch->columns[target->partitioned.items[i]];
    return rows_as_bytes(scratch, columns, target->partitioned.count, ROW_CANONICAL, *out);
}

Status partitioner_number(Partitioner *partitioner, Arena *scratch, const Batch *batch, uint32_t *numbers) {
    Str *keys;
    TRY(encode_keys(partitioner->target, scratch, batch, &keys));
    for (uint32_t row = 0; row < batch->row_count; row++) {
        if (row && str_equal(keys[row], keys[row - 1]))
            numbers[row] = numbers[row - 1];
        else
            TRY(find_partition(partitioner, scratch, batch, row, keys[row], &numbers[row]));
    }
    return STATUS_OK;
}

/* A counting sort, in which each partition's `count` serves next as its place, and then goes back to 0. */
Status partitioner_divide(Partitioner *partitioner, Arena *scratch, const uint32_t *numbers, uint32_t row_count,
                          ShareList *out) {
    uint32_t *rows;
    *out = (ShareList){0};
    TRY(ARENA_ARRAY(scratch, row_count, &rows));
    for (uint32_t row = 0; row < row_count; row++) {
        if (!partitioner->partitions.items[numbers[row]].count++)
            TRY(LIST_PUSH(scratch, out, (Share){.partition = numbers[row]}));
    }
    CopyPartition *partitions = partitioner->partitions.items;
    for (uint32_t i = 0, place = 0; i < out->count; place += out->items[i++].count) {
        Share *share = &out->items[i];
        *share = (Share){share->partition, rows + place, partitions[share->partition].count};
        partitions[share->partition].count = place;
    }
    for (uint32_t row = 0; row < row_count; row++) rows[partitions[numbers[row]].count++] = row;
    for (uint32_t i = 0; i < out->count; i++) partitions[out->items[i].partition].count = 0;
    return STATUS_OK;
}
