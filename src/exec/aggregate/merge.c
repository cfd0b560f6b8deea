#include "exec/aggregate/merge.h"

#include "exec/aggregate/passed_rows.h"

static void release_chunks(void *resource) {
    Merger *merger = resource;
    for (uint32_t i = 0; i < merger->held.count; i++) chunks_free(merger->held.items[i]);
    merger->held.count = 0;
}

Status merger_new(const Grouping *grouping, Worker *worker, Arena *state_arena, Merger **out) {
    Merger merger = {grouping, .workspace = {.arena = state_arena, .error = worker->error}, .owner = worker->arena};
    TRY(arena_new_child(worker->arena, &merger.workspace.scratch));
    TRY(group_table_init(worker->arena, key_codec_word_count(grouping->codec), grouping->state_bytes, false,
                         &merger.workspace.table));
    TRY(ARENA_COPY(worker->arena, &merger, 1, out));
    return arena_defer(worker->arena, release_chunks, *out);
}

void merger_clear(Merger *merger) {
    group_table_clear(&merger->workspace.table);
    release_chunks(merger);
}

static Status combine_states(const Merger *merger, const uint8_t *const *payloads, const uint32_t *groups,
                             uint32_t count) {
    const Workspace *workspace = &merger->workspace;
    States states = group_table_states(&workspace->table, 0, 0);
    for (uint32_t i = 0; i < merger->grouping->calls.count; i++)
        TRY(grouping_call_combine(&merger->grouping->calls.items[i], workspace, payloads, groups, count, states));
    return STATUS_OK;
}

static Status absorb_records(Merger *merger, Partitions *partitions, uint32_t partition, bool are_states) {
    Workspace *workspace = &merger->workspace;
    TRY(LIST_PUSH(merger->owner, &merger->held, NULL));
    Chunk **held = &merger->held.items[merger->held.count - 1];
    *held = partitions_take(partitions, partition);
    for (RecordReader reader = {.format = partitions, .next_chunk = *held};;) {
        arena_reset(workspace->scratch);
        KeyBatch keys;
        const uint8_t **payloads;
        uint32_t *groups;
        TRY(records_read(&reader, workspace->scratch, &keys, &payloads));
        if (!keys.count) return STATUS_OK;
        TRY(ARENA_ARRAY(workspace->scratch, keys.count, &groups));
        TRY(group_table_find_or_add(&workspace->table, &keys, groups));
        GroupedRows rows = {.count = keys.count, .groups = groups};
        if (!are_states)
            TRY(passed_rows_read(merger->grouping, workspace->scratch, payloads, keys.count, &rows.inputs));
        TRY(are_states ? combine_states(merger, payloads, groups, keys.count)
                       : grouping_update(merger->grouping, workspace, &rows));
    }
}

Status merger_absorb(Merger *merger, const Share *share, uint32_t partition) {
    if (!share->states) return STATUS_OK;
    TRY(absorb_records(merger, share->states, partition, true));
    return absorb_records(merger, share->rows, partition, false);
}

typedef struct MergeProducer {
    Producer producer;
    Grouping *grouping;
    PlanProfile *carried[2];
    MergeOutput output;
} MergeProducer;

typedef struct Cursor {
    Merger *merger;
    MergeOutput output;
    uint32_t partition;
    uint32_t next_share; /* to absorb */
    uint32_t next_group; /* to give out */
} Cursor;

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    const MergeProducer *self = (const MergeProducer *)producer;
    const Grouping *grouping = self->grouping;
    uint64_t record_count = 0;
    for (const Share *share = grouping->shares; share < grouping->shares + grouping->share_count; share++)
        if (share->states) record_count += share->states->record_count + share->rows->record_count;
    for (size_t i = 0; i < COUNT_OF(self->carried); i++)
        if (self->carried[i]) self->carried[i]->rows += record_count;
    *morsel_count = UINT64_C(1) << grouping->partition_bits;
    return key_codec_seal(grouping->codec);
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    Cursor *cursor;
    Arena *state_arena;
    TRY(ARENA_NEW(worker->arena, &cursor));
    TRY(arena_new_child(worker->arena, &state_arena));
    cursor->output = ((MergeProducer *)producer)->output;
    *out = (ProducerLocal *)cursor;
    return merger_new(((MergeProducer *)producer)->grouping, worker, state_arena, &cursor->merger);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Cursor *cursor = (Cursor *)local;
    Workspace *workspace = &cursor->merger->workspace;
    *cursor = (Cursor){.merger = cursor->merger, .output = cursor->output, .partition = (uint32_t)morsel};
    merger_clear(cursor->merger);
    arena_reset(workspace->arena);
    if (cursor->merger->grouping->key_count) return STATUS_OK;
    /* Without keys there is one group, even when there are no rows. */
    KeyBatch only = {.word_count = 1, .count = 1, .keys = &(uint64_t){0}};
    TRY(key_batch_hash(workspace->scratch, &only));
    return group_table_find_or_add(&workspace->table, &only, &(uint32_t){0});
}

static Status finish_groups(const Merger *merger, MergeOutput output, uint32_t first, Batch *out) {
    const Workspace *workspace = &merger->workspace;
    TRY(grouping_finish(merger->grouping, workspace, first, output & MERGE_RESULTS, out));
    if (!(output & MERGE_STATES)) return STATUS_OK;
    States states = group_table_states(&workspace->table, first, 0);
    Vector *addresses = &out->columns[out->column_count++];
    TRY(vector_new(workspace->scratch, type_of(TYPE_UBIGINT), out->row_count, addresses));
    for (size_t i = 0; i < out->row_count; i++) ((uint8_t **)addresses->data)[i] = states.base + i * states.stride;
    return STATUS_OK;
}

static Status next(ProducerLocal *local, Batch *out) {
    Cursor *cursor = (Cursor *)local;
    Merger *merger = cursor->merger;
    const Grouping *grouping = merger->grouping;
    *out = (Batch){0};
    if (cursor->next_share < grouping->share_count)
        return merger_absorb(merger, &grouping->shares[cursor->next_share++], cursor->partition);
    uint32_t first = cursor->next_group;
    out->row_count = MIN(merger->workspace.table.count - first, grouping->batch_rows);
    if (!out->row_count) return STATUS_DONE;
    cursor->next_group += out->row_count;
    arena_reset(merger->workspace.scratch);
    return finish_groups(merger, cursor->output, first, out);
}

Status merge_producer_new(Arena *arena, Grouping *grouping, PlanProfile *const carried[2], MergeOutput output,
                          Producer **out) {
    static const ProducerOps ops = {start, attach, seek, next};
    MergeProducer *producer;
    TRY(ARENA_COPY(arena, (&(MergeProducer){{&ops}, grouping, {carried[0], carried[1]}, output}), 1, &producer));
    *out = &producer->producer;
    return STATUS_OK;
}
