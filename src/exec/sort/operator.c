/* exec/sort/operator.c: each worker sorts its rows into runs, and the runs are then cut into ranges of keys, which are
 * the morsels of the output.
 *
 * A top-N worker trims its rows to N whenever it has twice that. The last one kept is its threshold, which later rows
 * must beat. Should that many rows not fit in its memory, it writes runs too. */
#include "exec/sort/operator.h"

#include "exec/projection.h"
#include "exec/sort/ranges.h"
#include "exec/sort/threshold.h"

/* For each row of the batch size. */
#define RUN_MAX_ROWS 64
#define RUN_MAX_BYTES 8192
#define PAGE_BYTES 16

/* A range reads a page of every run, so both grow as runs multiply. */
#define RUNS_PER_GROWTH 64
#define RUN_MAX_GROWTH 4
#define RUNS_PER_RANGE_PAGE 4
#define RANGE_MIN_PAGES 16
#define RANGE_MAX_PAGES 512

/* Buffers grow by doubling, and a range's entries can be three times its records. */
#define RUN_SHARES_OF_WORKING 2
#define RANGE_SHARES_OF_WORKING 8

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
    Spill *spill;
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
    RangeBuffer buffer;
    size_t next;
    uint64_t next_range, end_range;
    uint64_t wanted_count;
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
    TRY(run_writer_init(worker->arena, sorter->spill, sorter->batch_rows * PAGE_BYTES, slot, &collector->writer));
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
    TRY(ARENA_COPY(arena, last, record_bytes(last), &last)); /* The threshold borrows from it, and outlives its run. */
    TRY(records_decode(&collector->sorter->layout, arena, &last, 1, &fields));
    TRY(ARENA_ARRAY(arena, node->sort.key_count, &collector->threshold));
    for (uint32_t i = 0; i < node->sort.key_count; i++) TRY(vector_get(arena, &fields[i], 0, &collector->threshold[i]));
    if (node->sort.bound) top_bound_offer(node->sort.bound, collector->threshold);
    return STATUS_OK;
}

static uint32_t range_max_pages(const Sorter *sorter) {
    size_t fitting = spill_working_bytes(sorter->spill) / RANGE_SHARES_OF_WORKING / (sorter->batch_rows * PAGE_BYTES);
    return (uint32_t)MIN(MAX(fitting, 2), RANGE_MAX_PAGES);
}

/* Once ranges can grow no more, runs that have been merged equally often are merged again. */
static Status merge_if_many(Collector *collector) {
    SortShare *share = collector->share;
    RunList *runs = &share->runs;
    uint32_t pages = range_max_pages(collector->sorter), count = pages * RUNS_PER_RANGE_PAGE;
    while (runs->count >= count &&
           runs->items[runs->count - count].merge_count == runs->items[runs->count - 1].merge_count)
        TRY(runs_merge(runs, count, pages, &collector->writer, share->arena, collector->error));
    return STATUS_OK;
}

static Status end_run(SinkLocal *local) {
    Collector *collector = (Collector *)local;
    SortShare *share = collector->share;
    if (!collector->writer.count) return STATUS_OK;
    Run run;
    TRY(run_writer_drain(&collector->writer, collector->sorter->node->sort.keep_rows, share->arena, &run));
    TRY(LIST_PUSH(share->arena, &share->runs, run));
    return merge_if_many(collector);
}

static bool run_is_full(const Collector *collector) {
    const Sorter *sorter = collector->sorter;
    const RunWriter *writer = &collector->writer;
    if (run_writer_bytes(writer) >= spill_working_bytes(sorter->spill) / RUN_SHARES_OF_WORKING) return true;
    if (sorter->node->sort.keep_rows != NO_LIMIT) return false;
    size_t size = sorter->batch_rows * MIN(1 + collector->share->runs.count / RUNS_PER_GROWTH, RUN_MAX_GROWTH);
    return writer->count >= size * RUN_MAX_ROWS || arena_used_bytes(writer->records) >= size * RUN_MAX_BYTES;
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
    if (writer->count / 2 >= node->sort.keep_rows) TRY(raise_threshold(collector));
    return run_is_full(collector) ? end_run(local) : STATUS_OK;
}

static Status start_emitting(Producer *producer, Error *error, uint64_t *morsel_count) {
    Sorter *sorter = CONTAINER_OF(producer, Sorter, producer);
    Ranges *ranges = &sorter->ranges;
    for (uint32_t slot = 0; slot < sorter->share_count; slot++)
        for (uint32_t i = 0; i < sorter->shares[slot].runs.count; i++)
            TRY(LIST_PUSH(sorter->arena, &ranges->runs, sorter->shares[slot].runs.items[i]));
    ranges->pages_per_range =
        MIN(MAX(ranges->runs.count / RUNS_PER_RANGE_PAGE, RANGE_MIN_PAGES), range_max_pages(sorter));
    TRY(ranges_choose(sorter->arena, error, ranges));
    *morsel_count = sorter->node->sort.keep_rows == NO_LIMIT ? ranges->count : 1;
    return STATUS_OK;
}

static Status attach_emitter(Producer *producer, Worker *worker, ProducerLocal **out) {
    Emitter *emitter;
    TRY(ARENA_NEW(worker->arena, &emitter));
    emitter->sorter = CONTAINER_OF(producer, Sorter, producer);
    *out = (ProducerLocal *)emitter;
    TRY(arena_new_child(worker->arena, &emitter->scratch));
    return range_buffer_init(worker->arena, worker->error, &emitter->buffer);
}

/* A top-N's one morsel goes through the ranges in turn. */
static Status seek_range(ProducerLocal *local, uint64_t morsel) {
    Emitter *emitter = (Emitter *)local;
    emitter->next = emitter->buffer.count = 0;
    emitter->wanted_count = emitter->sorter->node->sort.keep_rows;
    emitter->next_range = morsel;
    emitter->end_range = emitter->wanted_count == NO_LIMIT ? morsel + 1 : emitter->sorter->ranges.count;
    return STATUS_OK;
}

static Status emit(ProducerLocal *local, Batch *out) {
    Emitter *emitter = (Emitter *)local;
    const Sorter *sorter = emitter->sorter;
    Arena *scratch = emitter->scratch;
    arena_reset(scratch);
    RangeBuffer *buffer = &emitter->buffer;
    if (!emitter->wanted_count) return STATUS_DONE;
    if (emitter->next == buffer->count) {
        if (emitter->next_range == emitter->end_range) return STATUS_DONE;
        emitter->next = 0;
        TRY(ranges_collect(&sorter->ranges, emitter->next_range++, buffer));
    }
    uint32_t count = (uint32_t)MIN(MIN(buffer->count - emitter->next, sorter->batch_rows), emitter->wanted_count);
    const SortEntry *entries = (const SortEntry *)buffer->entries->data + emitter->next;
    emitter->next += count;
    emitter->wanted_count -= count;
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
                       .spill = context->spill,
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
