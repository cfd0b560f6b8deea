#include "exec/exchange/local.h"

#include "exec/exchange/channel.h"
#include "exec/projection.h"
#include "vector/hash.h"

#define CHANNEL_BYTES_PER_ROW 256 /* of the batch size */

typedef struct LocalExchange {
    Sink sink;
    Producer producer;
    Plan *node;
    Sink *straight;
    uint32_t thread_count;
    Channel *channels; /* one for each morsel if there are keys; else one for all */
    uint32_t channel_count;
} LocalExchange;

typedef struct Writer {
    LocalExchange *exchange;
    Waker *waker;
    Arena *scratch;
    Projection keys;
    SinkLocal *straight;
} Writer;

typedef struct Reader {
    LocalExchange *exchange;
    Waker *waker;
    Channel *channel;
    Parcel **held;
} Reader;

static Status attach_writer(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    LocalExchange *exchange = (LocalExchange *)sink;
    const Plan *node = exchange->node;
    Sink *straight = exchange->straight;
    Writer writer = {.exchange = exchange, .waker = worker->waker};
    TRY(arena_new_child(worker->arena, &writer.scratch));
    TRY(projection_init(worker, node->exchange.keys, node->exchange.key_count, node->inputs[0], &writer.keys));
    if (straight) TRY(straight->ops->attach(straight, worker, exchange->thread_count + slot, &writer.straight));
    return ARENA_COPY(worker->arena, &writer, 1, (Writer **)out);
}

static Status send_by_key(const Writer *writer, const Batch *in) {
    const LocalExchange *exchange = writer->exchange;
    Arena *scratch = writer->scratch;
    Batch keys;
    uint64_t *hashes;
    uint32_t *order, *ends, channel_count = exchange->channel_count;
    TRY(projection_run(&writer->keys, scratch, in, &keys));
    TRY(vectors_hash(scratch, keys.columns, keys.column_count, in->row_count, &hashes));
    TRY(ARENA_ZEROS(scratch, channel_count + 1, &ends));
    TRY(ARENA_ARRAY(scratch, in->row_count, &order));
    for (size_t i = 0; i < in->row_count; i++) {
        hashes[i] = (hashes[i] >> 32) * channel_count >> 32;
        ends[hashes[i] + 1]++;
    }
    for (uint32_t i = 1; i < channel_count; i++) ends[i] += ends[i - 1];
    for (uint32_t i = 0; i < in->row_count; i++) order[ends[hashes[i]]++] = i;
    for (uint32_t i = 0, first = 0; i < channel_count; first = ends[i++]) {
        if (ends[i] == first) continue;
        Batch part;
        TRY(batch_take(scratch, in, order + first, ends[i] - first, &part));
        TRY(channel_send(&exchange->channels[i], scratch->budget, &part));
    }
    return STATUS_OK;
}

static Status write_batch(SinkLocal *local, const Batch *in, uint64_t morsel) {
    const Writer *writer = (const Writer *)local;
    LocalExchange *exchange = writer->exchange;
    if (writer->straight && exchange->straight->ops->is_reducing(writer->straight)) {
        TRY(exchange->straight->ops->consume(writer->straight, in, morsel));
        exchange->node->profile.rows += in->row_count;
        exchange->node->profile.rows_passed += in->row_count;
        return STATUS_OK;
    }
    for (uint32_t i = 0; i < exchange->channel_count; i++) TRY(channel_admit(&exchange->channels[i], writer->waker));
    arena_reset(writer->scratch);
    if (exchange->channel_count > 1) return send_by_key(writer, in);
    return channel_send(exchange->channels, writer->scratch->budget, in);
}

static Status finish_writer(SinkLocal *local) {
    const Writer *writer = (const Writer *)local;
    return writer->straight ? writer->exchange->straight->ops->finish(writer->straight) : STATUS_OK;
}

static void end_writing(Sink *sink) {
    const LocalExchange *exchange = (const LocalExchange *)sink;
    for (uint32_t i = 0; i < exchange->channel_count; i++) channel_close(&exchange->channels[i]);
}

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    *morsel_count = CONTAINER_OF(producer, LocalExchange, producer)->thread_count;
    return STATUS_OK;
}

static Status attach_reader(Producer *producer, Worker *worker, ProducerLocal **out) {
    Reader reader = {.exchange = CONTAINER_OF(producer, LocalExchange, producer), .waker = worker->waker};
    TRY(channel_places_new(worker->arena, 1, &reader.held));
    return ARENA_COPY(worker->arena, &reader, 1, (Reader **)out);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Reader *reader = (Reader *)local;
    reader->channel = &reader->exchange->channels[morsel % reader->exchange->channel_count];
    return STATUS_OK;
}

static Status read_batch(ProducerLocal *local, Batch *out) {
    const Reader *reader = (const Reader *)local;
    TRY(channel_receive(reader->channel, reader->waker, reader->held));
    *out = (*reader->held)->batch;
    return STATUS_OK;
}

Status local_exchange_new(const ExecContext *context, Plan *node, Sink *straight, Sink **sink, Producer **producer) {
    static const SinkOps sink_ops = {
        .attach = attach_writer, .consume = write_batch, .finish = finish_writer, .close = end_writing};
    static const ProducerOps producer_ops = {start, attach_reader, seek, read_batch};
    uint32_t threads = context->settings->threads, channel_count = node->exchange.key_count ? threads : 1;
    size_t limit_bytes = (size_t)context->settings->batch_size * CHANNEL_BYTES_PER_ROW * (threads / channel_count);
    LocalExchange *exchange;
    TRY(ARENA_NEW(context->arena, &exchange));
    *exchange = (LocalExchange){{&sink_ops}, {&producer_ops}, node, straight, threads, NULL, channel_count};
    *sink = &exchange->sink;
    *producer = &exchange->producer;
    return channels_new(context->arena, channel_count, limit_bytes, threads, &exchange->channels);
}
