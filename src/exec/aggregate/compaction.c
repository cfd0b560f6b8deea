#include "exec/aggregate/compaction.h"

#include "exec/aggregate/merger.h"
#include "exec/aggregate/state_records.h"

#define FIRST_COMPACTION_BYTES 16384 /* for each row of the batch size */
#define HEAVY_PARTITION_RATIO 4

static uint64_t added_bytes(const Share *share) {
    return partitions_added_bytes(share->states) + partitions_added_bytes(share->rows);
}

static uint64_t partition_bytes(const Share *share, uint32_t partition) {
    return partitions_bytes(share->states, partition) + partitions_bytes(share->rows, partition);
}

static uint64_t held_bytes(const Grouping *grouping, const Share *share) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < 1u << grouping->fanout.bits; i++) bytes += partition_bytes(share, i);
    return bytes;
}

typedef struct Merged {
    uint64_t group_count, table_bytes;
} Merged;

/* A tableful at a time, if its groups do not fit. */
static Status compact_partition(Merger *merger, const Share *share, uint32_t partition, Merged *out) {
    Piece piece = {0};
    *out = (Merged){0};
    TRY(share_take(share, partition, &piece));
    while (piece_bytes(&piece)) {
        TRY(merger_absorb(merger, &piece, merger->grouping->table_max_bytes));
        out->group_count += merger->workspace.table.count;
        out->table_bytes += workspace_bytes(&merger->workspace);
        TRY(state_records_flush(merger->grouping, &merger->workspace, share->states));
    }
    return STATUS_OK;
}

static Status compact(const Grouping *grouping, Share *share, Arena *arena, Error *error) {
    uint32_t count = 1u << grouping->fanout.bits, sample = share->sample_count++ % count;
    uint64_t heavy_bytes = held_bytes(grouping, share) / count * HEAVY_PARTITION_RATIO;
    Merger merger;
    Merged merged;
    TRY(merger_init(arena, error, grouping, &merger));
    for (uint32_t i = 0; i < count; i++) /* A few keys fill these; they are no sample. */
        if (partition_bytes(share, i) > heavy_bytes) TRY(compact_partition(&merger, share, i, &merged));
    uint64_t before = partition_bytes(share, sample);
    TRY(compact_partition(&merger, share, sample, &merged));
    share->group_count = merged.group_count * count;
    share->table_bytes = merged.table_bytes * count;
    if (partition_bytes(share, sample) >= before / 3 * 2) return STATUS_OK;
    for (uint32_t i = 0; i < count; i++)
        if (i != sample) TRY(compact_partition(&merger, share, i, &merged));
    return STATUS_OK;
}

Status share_compact_if_grown(const Grouping *grouping, Share *share, Error *error) {
    uint64_t first_bytes = (uint64_t)grouping->batch_rows * FIRST_COMPACTION_BYTES;
    if (grouping->keeps_rows || added_bytes(share) < MAX(share->compaction_bytes, first_bytes)) return STATUS_OK;
    Arena arena;
    arena_init(&arena, share->arena->budget);
    Status status = compact(grouping, share, &arena, error);
    arena_destroy(&arena);
    TRY(status);
    uint64_t bytes = held_bytes(grouping, share);
    share->compaction_bytes = added_bytes(share) + MAX(first_bytes, bytes / 2 * 3) - bytes;
    return partitions_pause(share->states);
}
