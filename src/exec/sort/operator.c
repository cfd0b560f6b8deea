/* exec/sort/operator.c: each worker sorts its rows into runs, and the runs are then cut into ranges of keys, which are
 * the morsels of the output.
 *
 * A top-N worker trims its rows to N whenever it has twice that. The last one kept is its threshold, which later rows
 * must beat; so that its keys can be read back, a top-N's payload starts with them. */
#include "exec/sort/operator.h"

#include "exec/projection.h"
#include "exec/sort/ranges.h"
#include "exec/sort/threshold.h"
#include "vector/row_codec.h"

/* In batches. */
#define RUN_LENGTH 128
#define RANGE_LENGTH 16
#define RANGE_MIN_ROWS_PER_RUN 256 /* Finding a range searches every run. */

typedef struct Sorter {
    Sink sink;
    Producer producer;
    const Plan *node;
    const Expr **key_exprs;
    const uint32_t *positions;
    uint32_t stored_key_count; /* at the start of the payload */
    uint32_t batch_rows;
    RunWriter *writers; /* by slot */
    uint32_t writer_count;
    Arena *arena;
    Ranges ranges;
} Sorter;

typedef struct Collector {
    const Sorter *sorter;
    RunWriter *writer;
    Error *error;
    Arena *scratch;
    Projection keys;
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
    *collector = (Collector){.sorter = sorter, .writer = &sorter->writers[slot], .error = worker->error};
    *out = (SinkLocal *)collector;
    TRY(arena_new_child(worker->arena, &collector->scratch));
    TRY(arena_new_child(worker->arena, &collector->threshold_arena));
    TRY(run_writer_init(collector->writer->arena, node, collector->writer));
    return projection_init(worker, sorter->key_exprs, node->sort.key_count, node->inputs[0], &collector->keys);
}

static Status raise_threshold(Collector *collector) {
    const Plan *node = collector->sorter->node;
    Arena *arena = collector->threshold_arena;
    const uint8_t *last;
    TRY(run_writer_trim(collector->writer, node->sort.keep_rows, &last));
    const uint8_t *cursor = record_payload(last);
    arena_reset(arena);
    TRY(ARENA_ARRAY(arena, node->sort.key_count, &collector->threshold));
    for (uint32_t i = 0; i < node->sort.key_count; i++)
        TRY(row_decode_one(arena, node->sort.keys[i].expr->type, &cursor, &collector->threshold[i]));
    if (node->sort.bound) top_bound_offer(node->sort.bound, collector->threshold);
    return STATUS_OK;
}

static Status collect(SinkLocal *local, const Batch *in, uint64_t morsel) {
    (void)morsel;
    Collector *collector = (Collector *)local;
    const Sorter *sorter = collector->sorter;
    const Plan *node = sorter->node;
    Arena *scratch = collector->scratch;
    arena_reset(scratch);
    uint32_t key_count = node->sort.key_count;
    Batch keys, all = {.column_count = key_count + node->column_count, .row_count = in->row_count};
    TRY(projection_run(&collector->keys, scratch, in, &keys));
    TRY(ARENA_ARRAY(scratch, all.column_count, &all.columns));
    for (uint32_t i = 0; i < all.column_count; i++)
        all.columns[i] = i < key_count ? keys.columns[i] : in->columns[sorter->positions[i - key_count]];
    if (collector->threshold) {
        uint32_t *rows, count;
        TRY(threshold_select(scratch, node->sort.keys, collector->threshold, keys.columns, key_count, &rows, &count));
        if (!count) return STATUS_OK;
        TRY(batch_take(scratch, &all, rows, count, &all));
    }
    uint32_t unstored_count = key_count - sorter->stored_key_count;
    Batch payload = {all.columns + unstored_count, all.column_count - unstored_count, all.row_count};
    RunWriter *writer = collector->writer;
    TRY(run_writer_add(writer, scratch, collector->error, all.columns, &payload));
    if (node->sort.keep_rows == NO_LIMIT)
        return writer->count >= (size_t)sorter->batch_rows * RUN_LENGTH ? run_writer_end_run(writer) : STATUS_OK;
    if (!node->sort.keep_rows) return STATUS_DONE;
    return writer->count >= 2 * node->sort.keep_rows ? raise_threshold(collector) : STATUS_OK;
}

static Status finish_collector(SinkLocal *local) {
    RunWriter *writer = ((Collector *)local)->writer;
    TRY(run_writer_end_run(writer));
    block_free(writer->arena->budget, writer->entries);
    block_free(writer->arena->budget, writer->spare);
    return STATUS_OK;
}

static Status start_emitting(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    Sorter *sorter = CONTAINER_OF(producer, Sorter, producer);
    Ranges *ranges = &sorter->ranges;
    for (uint32_t slot = 0; slot < sorter->writer_count; slot++)
        for (uint32_t i = 0; i < sorter->writers[slot].runs.count; i++)
            TRY(LIST_PUSH(sorter->arena, &ranges->runs, sorter->writers[slot].runs.items[i]));
    size_t range_rows =
        MAX((size_t)sorter->batch_rows * RANGE_LENGTH, (size_t)ranges->runs.count * RANGE_MIN_ROWS_PER_RUN);
    TRY(ranges_choose(sorter->arena, sorter->node->sort.keep_rows == NO_LIMIT ? range_rows : UINT32_MAX, ranges));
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
    TRY(ranges_collect(&emitter->sorter->ranges, morsel, emitter->scratch, emitter->entries, &emitter->count));
    emitter->count = MIN(emitter->count, emitter->sorter->node->sort.keep_rows);
    return STATUS_OK;
}

static Status emit(ProducerLocal *local, Batch *out) {
    Emitter *emitter = (Emitter *)local;
    const Sorter *sorter = emitter->sorter;
    const Plan *node = sorter->node;
    Arena *scratch = emitter->scratch;
    arena_reset(scratch);
    uint32_t count = (uint32_t)MIN(emitter->count - emitter->next, sorter->batch_rows);
    if (!count) return STATUS_DONE;
    const SortEntry *entries = (const SortEntry *)emitter->entries->data + emitter->next;
    emitter->next += count;
    const uint8_t **cursors;
    TRY(ARENA_ARRAY(scratch, count, &cursors));
    for (size_t i = 0; i < count; i++) {
        cursors[i] = record_payload(entries[i].record);
        __builtin_prefetch(cursors[i] + 32);
    }
    for (uint32_t i = 0; i < sorter->stored_key_count; i++)
        TRY(row_decode(scratch, node->sort.keys[i].expr->type, cursors, count, &(Vector){0}));
    *out = (Batch){.column_count = node->column_count, .row_count = count};
    TRY(ARENA_ARRAY(scratch, node->column_count, &out->columns));
    for (uint32_t i = 0; i < node->column_count; i++)
        TRY(row_decode(scratch, node->columns[i].type, cursors, count, &out->columns[i]));
    return STATUS_OK;
}

Status sort_operator_new(const ExecContext *context, const Plan *node, Sink **sink, Producer **producer) {
    static const SinkOps sink_ops = {.attach = attach_collector, .consume = collect, .finish = finish_collector};
    static const ProducerOps producer_ops = {start_emitting, attach_emitter, seek_range, emit};
    Arena *arena = context->arena;
    Sorter *sorter;
    TRY(ARENA_NEW(arena, &sorter));
    *sorter = (Sorter){.sink = {&sink_ops},
                       .producer = {&producer_ops},
                       .node = node,
                       .stored_key_count = node->sort.keep_rows == NO_LIMIT ? 0 : node->sort.key_count,
                       .batch_rows = context->settings->batch_size,
                       .writer_count = context->settings->threads};
    TRY(passed_positions(arena, node, &sorter->positions));
    TRY(ARENA_ARRAY(arena, node->sort.key_count, &sorter->key_exprs));
    for (uint32_t i = 0; i < node->sort.key_count; i++) sorter->key_exprs[i] = node->sort.keys[i].expr;
    TRY(ARENA_ZEROS(arena, sorter->writer_count, &sorter->writers));
    for (uint32_t i = 0; i < sorter->writer_count; i++) TRY(arena_new_child(arena, &sorter->writers[i].arena));
    *sink = &sorter->sink;
    *producer = &sorter->producer;
    return arena_new_child(arena, &sorter->arena);
}
