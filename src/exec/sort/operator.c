/* exec/sort/operator.c: each worker sorts its rows into runs, and the runs are then cut into ranges of keys, which are
 * the morsels of the output.
 *
 * A top-N worker trims its rows to N whenever it has twice that. The last one kept is its threshold, which later rows
 * must beat. */
#include "exec/sort/operator.h"

#include "exec/projection.h"
#include "exec/sort/ranges.h"
#include "exec/sort/threshold.h"

/* For each row of the batch size. */
#define RUN_MAX_ROWS 64
#define RUN_MAX_BYTES 8192
#define RANGE_ROWS 8

#define RANGE_MIN_ROWS_PER_RUN 256 /* Finding a range searches every run. */

/* What one worker leaves for the output. */
typedef struct SortShare {
    Arena *arena;
    RunList runs;
} SortShare;

typedef struct Sorter {
    Sink sink;
    Producer producer;
    const Plan *node;
    const Expr **exprs; /* the keys, then the node's columns */
    RecordLayout layout;
    size_t batch_rows;
    SortShare *shares; /* by slot */
    uint32_t share_count;
    Arena *arena;
    Ranges ranges;
} Sorter;

typedef struct Collector {
    const Sorter *sorter;
    SortShare *share;
    Error *error;
    Arena *scratch;
    Projection exprs;
    RunWriter writer;
    Arena *threshold_arena;
    Value *threshold; /* once there is one */
} Collector;

typedef struct Emitter {
    const Sorter *sorter;
    Arena *scratch;
    Block *entries;
    size_t count, next;
} Emitter;

static Status attach_collector(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    Sorter *sorter = (Sorter *)sink;
    const Plan *node = sorter->node;
    Collector *collector;
    TRY(ARENA_NEW(worker->arena, &collector));
    *collector = (Collector){.sorter = sorter, .share = &sorter->shares[slot], .error = worker->error};
    *out = (SinkLocal *)collector;
    TRY(arena_new_child(worker->arena, &collector->scratch));
    TRY(arena_new_child(worker->arena, &collector->threshold_arena));
    TRY(run_writer_init(worker->arena, &collector->writer));
    return projection_init(worker, sorter->exprs, node->sort.key_count + node->column_count, node->inputs[0],
                           &collector->exprs);
}

static Status raise_threshold(Collector *collector) {
    const Plan *node = collector->sorter->node;
    Arena *arena = collector->threshold_arena;
    const uint8_t *last;
    Vector *fields;
    TRY(run_writer_trim(&collector->writer, node->sort.keep_rows, &last));
    arena_reset(arena);
    TRY(records_decode(&collector->sorter->layout, arena, &last, 1, &fields));
    TRY(ARENA_ARRAY(arena, node->sort.key_count, &collector->threshold));
    for (uint32_t i = 0; i < node->sort.key_count; i++) TRY(vector_get(arena, &fields[i], 0, &collector->threshold[i]));
    if (node->sort.bound) top_bound_offer(node->sort.bound, collector->threshold);
    return STATUS_OK;
}

static Status end_run(SinkLocal *local) {
    Collector *collector = (Collector *)local;
    SortShare *share = collector->share;
    if (!collector->writer.count) return STATUS_OK;
    Run run;
    TRY(run_writer_drain(&collector->writer, collector->sorter->node->sort.keep_rows, share->arena, &run));
    return LIST_PUSH(share->arena, &share->runs, run);
}

static Status collect(SinkLocal *local, const Batch *in, uint64_t morsel) {
    (void)morsel;
    Collector *collector = (Collector *)local;
    const Sorter *sorter = collector->sorter;
    const Plan *node = sorter->node;
    RunWriter *writer = &collector->writer;
    Arena *scratch = collector->scratch;
    if (!node->sort.keep_rows) return STATUS_DONE;
    arena_reset(scratch);
    Batch rows;
    TRY(projection_run(&collector->exprs, scratch, in, &rows));
    if (collector->threshold) {
        uint32_t *kept, count;
        TRY(threshold_select(scratch, node->sort.keys, collector->threshold, rows.columns, node->sort.key_count, &kept,
                             &count));
        if (!count) return STATUS_OK;
        TRY(batch_take(scratch, &rows, kept, count, &rows));
    }
    uint8_t **records;
    TRY(records_encode(&sorter->layout, writer->records, scratch, collector->error, &rows, &records));
    TRY(run_writer_add(writer, records, rows.row_count));
    if (node->sort.keep_rows != NO_LIMIT)
        return writer->count >= 2 * node->sort.keep_rows ? raise_threshold(collector) : STATUS_OK;
    bool is_full = writer->count >= sorter->batch_rows * RUN_MAX_ROWS ||
                   arena_used_bytes(writer->records) >= sorter->batch_rows * RUN_MAX_BYTES;
    return is_full ? end_run(local) : STATUS_OK;
}

static Status start_emitting(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    Sorter *sorter = CONTAINER_OF(producer, Sorter, producer);
    Ranges *ranges = &sorter->ranges;
    for (uint32_t slot = 0; slot < sorter->share_count; slot++)
        for (uint32_t i = 0; i < sorter->shares[slot].runs.count; i++)
            TRY(LIST_PUSH(sorter->arena, &ranges->runs, sorter->shares[slot].runs.items[i]));
    size_t range_rows = MAX(sorter->batch_rows * RANGE_ROWS, (size_t)ranges->runs.count * RANGE_MIN_ROWS_PER_RUN);
    TRY(ranges_choose(sorter->arena, sorter->node->sort.keep_rows == NO_LIMIT ? range_rows : SIZE_MAX >> 32, ranges));
    *morsel_count = ranges->count;
    return STATUS_OK;
}

static Status attach_emitter(Producer *producer, Worker *worker, ProducerLocal **out) {
    Emitter *emitter;
    TRY(ARENA_NEW(worker->arena, &emitter));
    emitter->sorter = CONTAINER_OF(producer, Sorter, producer);
    *out = (ProducerLocal *)emitter;
    TRY(arena_new_child(worker->arena, &emitter->scratch));
    return arena_new_block(worker->arena, &emitter->entries);
}

static Status seek_range(ProducerLocal *local, uint64_t morsel) {
    Emitter *emitter = (Emitter *)local;
    emitter->next = 0;
    TRY(ranges_collect(&emitter->sorter->ranges, morsel, emitter->scratch->budget, emitter->entries, &emitter->count));
    emitter->count = MIN(emitter->count, emitter->sorter->node->sort.keep_rows);
    return STATUS_OK;
}

static Status emit(ProducerLocal *local, Batch *out) {
    Emitter *emitter = (Emitter *)local;
    const Sorter *sorter = emitter->sorter;
    Arena *scratch = emitter->scratch;
    arena_reset(scratch);
    uint32_t count = (uint32_t)MIN(emitter->count - emitter->next, sorter->batch_rows);
    if (!count) return STATUS_DONE;
    const SortEntry *entries = (const SortEntry *)emitter->entries->data + emitter->next;
    emitter->next += count;
    const uint8_t **records;
    Vector *fields;
    TRY(ARENA_ARRAY(scratch, count, &records));
    for (size_t i = 0; i < count; i++) records[i] = entries[i].record;
    TRY(records_decode(&sorter->layout, scratch, records, count, &fields));
    *out = (Batch){.column_count = sorter->node->column_count, .row_count = count};
    TRY(ARENA_ARRAY(scratch, out->column_count, &out->columns));
    for (uint32_t i = 0; i < out->column_count; i++) out->columns[i] = fields[sorter->layout.column_fields[i]];
    return STATUS_OK;
}

Status sort_operator_new(const ExecContext *context, const Plan *node, Sink **sink, Producer **producer) {
    static const SinkOps sink_ops = {.attach = attach_collector, .consume = collect, .finish = end_run};
    static const ProducerOps producer_ops = {start_emitting, attach_emitter, seek_range, emit};
    Arena *arena = context->arena;
    uint32_t key_count = node->sort.key_count;
    Sorter *sorter;
    TRY(ARENA_NEW(arena, &sorter));
    *sorter = (Sorter){.sink = {&sink_ops},
                       .producer = {&producer_ops},
                       .node = node,
                       .batch_rows = context->settings->batch_size,
                       .share_count = context->settings->threads};
    TRY(record_layout_init(arena, node, &sorter->layout));
    TRY(ARENA_ARRAY(arena, key_count + node->column_count, &sorter->exprs));
    for (uint32_t i = 0; i < key_count; i++) sorter->exprs[i] = node->sort.keys[i].expr;
    for (uint32_t i = 0; i < node->column_count; i++)
        TRY(expr_new_column(arena, &node->columns[i], &sorter->exprs[key_count + i]));
    TRY(ARENA_ZEROS(arena, sorter->share_count, &sorter->shares));
    for (uint32_t i = 0; i < sorter->share_count; i++) TRY(arena_new_child(arena, &sorter->shares[i].arena));
    *sink = &sorter->sink;
    *producer = &sorter->producer;
    return arena_new_child(arena, &sorter->arena);
}
