/* exec/exchange/hash.c: a worker holds back some batches, and then stores them as one run in partition order. A
 * partition is a slice of every run. */
#include "exec/exchange/hash.h"

#include "exec/projection.h"
#include "plan/properties.h"
#include "vector/hash.h"

#define RUN_BATCHES 32
#define PARTITION_BATCHES 16
#define PARTITIONS_PER_THREAD 4
#define MAX_BITS 8

typedef struct Run {
    Batch rows;
    uint32_t *ends; /* of each partition */
} Run;

typedef struct Share {
    Arena *arena;
    LIST_OF(Run) runs;
} Share;

typedef struct HashExchange {
    Sink sink;
    Producer producer;
    Plan *node;
    uint32_t partition_count;
    Share *shares;
    uint32_t share_count;
} HashExchange;

typedef struct Held {
    Batch batch;
    uint8_t *partitions;
} Held;

typedef struct Writer {
    const HashExchange *exchange;
    Share *share;
    Arena *scratch, *held_arena;
    Projection keys;
    LIST_OF(Held) held;
    uint32_t held_rows, run_rows;
} Writer;

typedef struct Reader {
    const HashExchange *exchange;
    Arena *scratch;
    uint32_t batch_rows;
    uint32_t partition, share, run, offset;
} Reader;

uint32_t hash_exchange_bits(const ExecContext *context, const Plan *node) {
    const Settings *settings = context->settings;
    uint64_t count = plan_row_estimate(node) / ((uint64_t)settings->batch_size * PARTITION_BATCHES);
    uint32_t bits = bit_width(MAX(count, (uint64_t)settings->threads * PARTITIONS_PER_THREAD) - 1);
    return MIN(bits, MAX_BITS);
}

static Status attach_writer(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    const HashExchange *exchange = (const HashExchange *)sink;
    const Plan *node = exchange->node;
    Writer writer = {exchange, &exchange->shares[slot], .run_rows = worker->batch_rows * RUN_BATCHES};
    TRY(arena_new_child(worker->arena, &writer.scratch));
    TRY(arena_new_child(worker->arena, &writer.held_arena));
    TRY(projection_init(worker, node->exchange.keys, node->exchange.key_count, node->inputs[0], &writer.keys));
    return ARENA_COPY(worker->arena, &writer, 1, (Writer **)out);
}

/* A counting sort of the held rows. */
static Status order_rows(const Writer *writer, Run *run, uint32_t **out) {
    const Held *end = writer->held.items + writer->held.count;
    TRY(ARENA_ZEROS(writer->share->arena, writer->exchange->partition_count, &run->ends));
    TRY(ARENA_ARRAY(writer->held_arena, writer->held_rows, out));
    for (const Held *held = writer->held.items; held < end; held++)
        for (uint32_t i = 0; i < held->batch.row_count; i++) run->ends[held->partitions[i]]++;
    for (uint32_t i = 0, first = 0; i < writer->exchange->partition_count; i++) {
        first += run->ends[i];
        run->ends[i] = first - run->ends[i];
    }
    uint32_t row = 0;
    for (const Held *held = writer->held.items; held < end; held++)
        for (uint32_t i = 0; i < held->batch.row_count; i++) (*out)[run->ends[held->partitions[i]]++] = row++;
    return STATUS_OK;
}

static Status store_run(SinkLocal *local) {
    Writer *writer = (Writer *)local;
    if (!writer->held_rows) return STATUS_OK;
    Arena *arena = writer->share->arena;
    Run run = {.rows = {.column_count = writer->exchange->node->column_count, .row_count = writer->held_rows}};
    uint32_t *order;
    Vector *parts;
    TRY(order_rows(writer, &run, &order));
    TRY(ARENA_ARRAY(arena, run.rows.column_count, &run.rows.columns));
    TRY(ARENA_ARRAY(writer->held_arena, writer->held.count, &parts));
    for (uint32_t i = 0; i < run.rows.column_count; i++) {
        Vector column;
        arena_reset(writer->scratch);
        for (uint32_t j = 0; j < writer->held.count; j++) parts[j] = writer->held.items[j].batch.columns[i];
        TRY(vector_concat(writer->scratch, parts, writer->held.count, &column));
        TRY(vector_take(writer->scratch, &column, order, run.rows.row_count, &column));
        TRY(vector_copy(arena, &column, &run.rows.columns[i]));
    }
    writer->exchange->node->profile.rows += writer->held_rows;
    arena_reset(writer->held_arena);
    writer->held_rows = writer->held.count = writer->held.capacity = 0;
    return LIST_PUSH(arena, &writer->share->runs, run);
}

static Status hold(SinkLocal *local, const Batch *in, uint64_t morsel) {
    (void)morsel;
    Writer *writer = (Writer *)local;
    Batch keys;
    uint64_t *hashes;
    Held held;
    arena_reset(writer->scratch);
    TRY(projection_run(&writer->keys, writer->scratch, in, &keys));
    TRY(vectors_hash(writer->scratch, keys.columns, keys.column_count, in->row_count, &hashes));
    TRY(ARENA_ARRAY(writer->held_arena, in->row_count, &held.partitions));
    for (size_t i = 0; i < in->row_count; i++)
        held.partitions[i] = (uint8_t)(hashes[i] >> 32 & (writer->exchange->partition_count - 1));
    TRY(batch_copy(writer->held_arena, in, &held.batch));
    TRY(LIST_PUSH(writer->held_arena, &writer->held, held));
    writer->held_rows += in->row_count;
    return writer->held_rows >= writer->run_rows ? store_run(local) : STATUS_OK;
}

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    *morsel_count = CONTAINER_OF(producer, HashExchange, producer)->partition_count;
    return STATUS_OK;
}

static Status attach_reader(Producer *producer, Worker *worker, ProducerLocal **out) {
    Reader reader = {CONTAINER_OF(producer, HashExchange, producer), .batch_rows = worker->batch_rows};
    TRY(arena_new_child(worker->arena, &reader.scratch));
    return ARENA_COPY(worker->arena, &reader, 1, (Reader **)out);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Reader *reader = (Reader *)local;
    reader->partition = (uint32_t)morsel;
    reader->share = reader->run = reader->offset = 0;
    return STATUS_OK;
}

static Status next(ProducerLocal *local, Batch *out) {
    Reader *reader = (Reader *)local;
    const HashExchange *exchange = reader->exchange;
    for (; reader->share < exchange->share_count; reader->share++, reader->run = 0) {
        const Share *share = &exchange->shares[reader->share];
        for (; reader->run < share->runs.count; reader->run++, reader->offset = 0) {
            const Run *run = &share->runs.items[reader->run];
            uint32_t first = (reader->partition ? run->ends[reader->partition - 1] : 0) + reader->offset;
            uint32_t count = MIN(run->ends[reader->partition] - first, reader->batch_rows);
            if (!count) continue;
            reader->offset += count;
            arena_reset(reader->scratch);
            return batch_slice(reader->scratch, &run->rows, first, count, out);
        }
    }
    return STATUS_DONE;
}

Status hash_exchange_new(const ExecContext *context, Plan *node, uint32_t partition_bits, Sink **sink,
                         Producer **producer) {
    static const SinkOps sink_ops = {.attach = attach_writer, .consume = hold, .finish = store_run};
    static const ProducerOps producer_ops = {start, attach_reader, seek, next};
    HashExchange *exchange;
    TRY(ARENA_NEW(context->arena, &exchange));
    *exchange =
        (HashExchange){{&sink_ops}, {&producer_ops}, node, 1u << partition_bits, NULL, context->settings->threads};
    *sink = &exchange->sink;
    *producer = &exchange->producer;
    TRY(ARENA_ZEROS(context->arena, exchange->share_count, &exchange->shares));
    for (uint32_t i = 0; i < exchange->share_count; i++)
        TRY(arena_new_child(context->arena, &exchange->shares[i].arena));
    return STATUS_OK;
}
