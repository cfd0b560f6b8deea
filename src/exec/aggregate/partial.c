/* exec/aggregate/partial.c: a batch takes the cheapest way to its groups that is open to it:
 *   1. all its rows have one key, as is usual for clustered data and always so without keys;
 *   2. the direct index has them, by dictionary code or small integer;
 *   3. its keys are encoded and hashed.
 *
 * When the table fills without having reduced its rows, batches skip it for a while, and then it is tried again.
 * Partitions would then grow with the rows rather than the groups, so whenever they have grown by half the worker
 * merges one as a sample and, if that shrinks it by a third, all the others. */
#include "exec/aggregate/partial.h"

#include "exec/aggregate/finder.h"
#include "exec/aggregate/merge.h"
#include "exec/aggregate/passed_rows.h"
#include "exec/aggregate/trimmer.h"
#include "plan/trim.h"

/* For each row of the batch size. With prefetching, a table in the last-level cache still beats moving rows. */
#define TABLE_MAX_GROUPS 128
#define TABLE_MAX_BYTES 8192
#define TABLE_EARLY_GROUPS 16 /* If almost no key has repeated by here, there are too many for the table. */
#define FIRST_COMPACTION_BYTES 16384

#define HEAVY_PARTITION_RATIO 4
#define MIN_REDUCTION 3
#define PASSED_PER_TRIAL_ROW 64

struct Partial {
    const Grouping *grouping;
    Worker *worker;
    Share *share;
    size_t size;    /* of its table, as a number of rows of the batch size */
    bool has_begun; /* the key layout is settled by the first batch, and all below depends on it */
    Workspace workspace;
    GroupFinder finder;
    uint64_t table_rows; /* since it was last emptied */
    uint64_t rows_to_pass;
    bool has_overflowed; /* the last table filled without reducing its rows */
    size_t compaction_bytes;
    uint32_t sample_count;
    Merger *compactor;
    Trimmer *trimmer; /* or NULL. With one, groups stay in the table until the end. */
};

Status partial_new(const Grouping *grouping, Worker *worker, uint32_t slot, uint32_t sharing, Partial **out) {
    Partial partial = {.grouping = grouping,
                       .worker = worker,
                       .share = &grouping->shares[slot],
                       .size = (grouping->batch_rows + sharing - 1) / sharing,
                       .workspace = {.arena = grouping->shares[slot].pointed_to, .error = worker->error},
                       .compaction_bytes = (size_t)grouping->batch_rows * FIRST_COMPACTION_BYTES};
    TRY(arena_new_child(worker->arena, &partial.workspace.scratch));
    if (grouping->trimmed) TRY(trimmer_new(grouping, worker, &partial.trimmer));
    return ARENA_COPY(worker->arena, &partial, 1, out);
}

static Status begin(Partial *partial, const Vector *keys) {
    const Grouping *grouping = partial->grouping;
    Arena *arena = partial->worker->arena;
    Share *share = partial->share;
    TRY(key_codec_settle(grouping->codec, keys));
    uint32_t word_count = key_codec_word_count(grouping->codec), bits = grouping->partition_bits;
    TRY(group_table_init(arena, word_count, grouping->state_bytes, true, &partial->workspace.table));
    TRY(group_finder_init(arena, partial->worker->error, grouping->codec, grouping->key_count,
                          &partial->workspace.table, &partial->finder));
    if (!share->states) {
        RecordShape rows = {word_count, grouping->row_bytes, .has_tail = grouping->rows_have_tails};
        RecordShape states = {word_count, grouping->state_bytes, .is_aligned = true};
        TRY(partitions_new(share->arena, bits, rows, &share->rows));
        TRY(partitions_new(share->arena, bits, states, &share->states));
    }
    partial->has_begun = true;
    return STATUS_OK;
}

static Status pass_rows(Partial *partial, const Vector *keys, const GroupedRows *rows) {
    Arena *scratch = partial->workspace.scratch;
    Batch inputs = {(Vector *)rows->inputs, partial->grouping->row_fields.count, rows->count};
    KeyBatch encoded;
    partial->rows_to_pass -= MIN(partial->rows_to_pass, rows->count);
    if (rows->rows) TRY(batch_take(scratch, &inputs, rows->rows, rows->count, &inputs));
    TRY(key_encode(&partial->finder.encoder, scratch, keys, rows->count, &encoded));
    return passed_rows_write(partial->grouping, &partial->workspace, &encoded, inputs.columns, partial->share->rows);
}

static size_t held_bytes(const Share *share) { return share->states->held_bytes + share->rows->held_bytes; }

static size_t partition_bytes(const Share *share, uint32_t partition) {
    return chunks_bytes(share->states->streams[partition].newest) +
           chunks_bytes(share->rows->streams[partition].newest);
}

static Status compact_partition(Partial *partial, uint32_t partition) {
    Share *share = partial->share;
    share->states->held_bytes -= chunks_bytes(share->states->streams[partition].newest);
    share->rows->held_bytes -= chunks_bytes(share->rows->streams[partition].newest);
    TRY(merger_absorb(partial->compactor, share, partition));
    TRY(grouping_flush(&partial->compactor->workspace, share->states));
    merger_clear(partial->compactor);
    return STATUS_OK;
}

/* Whether the next partition in turn loses a third when it is merged, counting what its states point to. */
static Status sample_shrinks(Partial *partial, bool *shrinks) {
    const Share *share = partial->share;
    uint32_t partition = partial->sample_count++ % (1u << partial->grouping->partition_bits);
    size_t before = partition_bytes(share, partition), pointed_before = arena_used_bytes(share->pointed_to);
    TRY(compact_partition(partial, partition));
    size_t pointed_bytes = arena_used_bytes(share->pointed_to) - pointed_before;
    size_t pointed_share = pointed_before >> partial->grouping->partition_bits;
    *shrinks = partition_bytes(share, partition) + pointed_bytes <= (before + pointed_share) / 3 * 2;
    return STATUS_OK;
}

static Status flush_table(Partial *partial) {
    partial->table_rows = 0;
    group_finder_forget(&partial->finder);
    return grouping_flush(&partial->workspace, partial->share->states);
}

static Status compact_all(Partial *partial) {
    Share *share = partial->share;
    Arena *old = share->pointed_to;
    TRY(flush_table(partial));
    partial->workspace.arena = partial->compactor->workspace.arena = share->pointed_to = share->spare;
    share->spare = old;
    for (uint32_t partition = 0; partition < 1u << partial->grouping->partition_bits; partition++)
        TRY(compact_partition(partial, partition));
    arena_destroy(old);
    return STATUS_OK;
}

static Status compact_if_grown(Partial *partial) {
    Share *share = partial->share;
    if (held_bytes(share) < partial->compaction_bytes) return STATUS_OK;
    if (!partial->compactor)
        TRY(merger_new(partial->grouping, partial->worker, share->pointed_to, &partial->compactor));
    uint32_t count = 1u << partial->grouping->partition_bits;
    size_t heavy_bytes = held_bytes(share) / count * HEAVY_PARTITION_RATIO;
    for (uint32_t partition = 0; partition < count; partition++) /* A few keys fill these; they are no sample. */
        if (partition_bytes(share, partition) > heavy_bytes) TRY(compact_partition(partial, partition));
    bool shrinks;
    TRY(sample_shrinks(partial, &shrinks));
    if (shrinks) TRY(compact_all(partial));
    partial->compaction_bytes = MAX(partial->compaction_bytes, held_bytes(share) / 2 * 3);
    return STATUS_OK;
}

static Status empty_table(Partial *partial) {
    bool reduces = partial->table_rows >= (uint64_t)partial->workspace.table.count * MIN_REDUCTION;
    partial->has_overflowed = !reduces;
    partial->rows_to_pass =
        !partial->grouping->keeps_order && !reduces ? partial->table_rows * PASSED_PER_TRIAL_ROW : 0;
    return flush_table(partial);
}

static bool table_is_full(const Partial *partial) {
    const GroupTable *table = &partial->workspace.table;
    size_t batch_rows = partial->size;
    bool hardly_repeats = partial->table_rows - table->count < table->count / 32;
    return table->count >= batch_rows * (hardly_repeats ? TABLE_EARLY_GROUPS : TABLE_MAX_GROUPS) ||
           (table->count > batch_rows && group_table_bytes(table) >= batch_rows * TABLE_MAX_BYTES);
}

/* Seldom enough to take time in proportion to the groups that are made. */
static Status trim_if_grown(Partial *partial) {
    uint32_t keep_groups = partial->grouping->trimmed->aggregate.hints.trim->keep_groups;
    if (partial->workspace.table.count < MAX(partial->size * TABLE_MAX_GROUPS, (size_t)keep_groups * 2))
        return STATUS_OK;
    group_finder_forget(&partial->finder);
    return trimmer_trim(partial->trimmer, &partial->workspace);
}

Status partial_add(Partial *partial, const Vector *keys, GroupedRows rows) {
    const Grouping *grouping = partial->grouping;
    Arena *scratch = partial->workspace.scratch;
    if (!partial->has_begun) {
        TRY(begin(partial, keys));
        if (rows.feed > 1) TRY(compact_if_grown(partial)); /* Each earlier feed left its own copy of the groups. */
    }
    arena_reset(scratch);
    bool may_pass = partial->rows_to_pass && !rows.feed && !rows.states;
    if (!rows.states && keys_are_alike(keys, grouping->key_count, rows.count)) {
        TRY(group_finder_first(&partial->finder, scratch, keys, &rows.only_group));
    } else if (may_pass && passed_rows_fit(grouping, rows.inputs)) {
        TRY(pass_rows(partial, keys, &rows));
        return compact_if_grown(partial);
    } else {
        uint32_t *groups;
        TRY(ARENA_ARRAY(scratch, rows.count, &groups));
        TRY(group_finder_all(&partial->finder, scratch, keys, rows.count, groups));
        rows.groups = groups;
    }
    TRY(grouping_update(grouping, &partial->workspace, &rows));
    partial->table_rows += rows.count;
    if (partial->trimmer) return trim_if_grown(partial);
    if (!table_is_full(partial)) return STATUS_OK;
    TRY(empty_table(partial));
    return compact_if_grown(partial);
}

bool partial_is_reducing(const Partial *partial) { return !partial->has_overflowed; }

Status partial_finish(Partial *partial) {
    if (!partial->has_begun) return STATUS_OK;
    if (partial->trimmer) TRY(trimmer_trim(partial->trimmer, &partial->workspace));
    return flush_table(partial);
}
