/* exec/exchange/gather.c: each morsel in a window has its own list of batches, and the reader empties the first.
 *
 * Workers on later morsels share an allowance of bytes, and the worker on the first morsel has a separate one. It is
 * thus never held up by rows that cannot be read yet, which is what keeps the queue free of deadlock.
 *
 * A writer's failure takes its place among the rows, so a reader that stops early never meets the failure of a worker
 * that ran ahead. */
#include "exec/gather.h"

#include <pthread.h>

#include "exec/exchange/parcel.h"

#define MORSELS_PER_THREAD 4

/* Allowances, for each row of the batch size. */
#define AHEAD_BYTES_PER_THREAD 2048
#define FIRST_MORSEL_BYTES 512

typedef struct Lane {
    ParcelQueue parcels;
    bool is_complete;
} Lane;

struct Gather {
    Sink sink;
    Producer producer;
    uint32_t lane_count, writer_count;
    size_t ahead_limit_bytes, first_limit_bytes;

    pthread_mutex_t lock;
    Lane *lanes; /* morsel m is in lane m % lane_count */
    uint64_t first_morsel;
    size_t queued_bytes;
    Waker **blocked_writers; /* by slot */
    Waker *blocked_reader;
    bool writers_ended, reader_ended;
    uint64_t failed_morsel; /* the earliest; UINT64_MAX if none */
    Error failure;
};

typedef struct Writer {
    Gather *gather;
    Worker *worker;
    uint32_t slot;
} Writer;

typedef struct Reader {
    Gather *gather;
    Worker *worker;
    Parcel *current;
} Reader;

static Lane *lane_of(Gather *gather, uint64_t morsel) { return &gather->lanes[morsel % gather->lane_count]; }

static void wake(Waker **blocked) {
    if (*blocked) (*blocked)->wake(*blocked);
    *blocked = NULL;
}

static void wake_writers(Gather *gather) {
    for (uint32_t i = 0; i < gather->writer_count; i++) wake(&gather->blocked_writers[i]);
}

static Status attach_writer(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    Writer *writer;
    TRY(ARENA_COPY(worker->arena, (&(Writer){(Gather *)sink, worker, slot}), 1, &writer));
    *out = (SinkLocal *)writer;
    return STATUS_OK;
}

static Status admit(const Writer *writer, uint64_t morsel, bool has_rows) {
    Gather *gather = writer->gather;
    pthread_mutex_lock(&gather->lock);
    size_t first_bytes = lane_of(gather, gather->first_morsel)->parcels.bytes;
    bool is_full = morsel == gather->first_morsel ? first_bytes > gather->first_limit_bytes
                                                  : gather->queued_bytes - first_bytes > gather->ahead_limit_bytes;
    bool must_wait = morsel >= gather->first_morsel + gather->lane_count || (has_rows && is_full);
    Status status = gather->reader_ended ? STATUS_DONE : must_wait ? STATUS_BLOCKED : STATUS_OK;
    if (status == STATUS_BLOCKED) gather->blocked_writers[writer->slot] = writer->worker->waker;
    pthread_mutex_unlock(&gather->lock);
    return status;
}

static Status write_batch(SinkLocal *local, const Batch *in, uint64_t morsel) {
    const Writer *writer = (const Writer *)local;
    Gather *gather = writer->gather;
    Parcel *parcel;
    TRY(admit(writer, morsel, true));
    TRY(parcel_new(writer->worker->arena->budget, in, &parcel));
    pthread_mutex_lock(&gather->lock);
    Lane *lane = lane_of(gather, morsel);
    parcel_queue_push(&lane->parcels, parcel);
    gather->queued_bytes += parcel->arena.held_bytes;
    if (morsel == gather->first_morsel) wake(&gather->blocked_reader);
    pthread_mutex_unlock(&gather->lock);
    return STATUS_OK;
}

static Status end_morsel(SinkLocal *local, uint64_t morsel) {
    const Writer *writer = (const Writer *)local;
    Gather *gather = writer->gather;
    TRY(admit(writer, morsel, false));
    pthread_mutex_lock(&gather->lock);
    lane_of(gather, morsel)->is_complete = true;
    if (morsel == gather->first_morsel) wake(&gather->blocked_reader);
    pthread_mutex_unlock(&gather->lock);
    return STATUS_OK;
}

static Status defer_failure(SinkLocal *local, uint64_t morsel, Status status) {
    const Writer *writer = (const Writer *)local;
    Gather *gather = writer->gather;
    pthread_mutex_lock(&gather->lock);
    if (morsel < gather->failed_morsel) {
        gather->failed_morsel = morsel;
        gather->failure = *writer->worker->error;
        gather->failure.status = status;
        wake(&gather->blocked_reader);
    }
    pthread_mutex_unlock(&gather->lock);
    return STATUS_DONE;
}

static void end_writing(Sink *sink) {
    Gather *gather = (Gather *)sink;
    pthread_mutex_lock(&gather->lock);
    gather->writers_ended = true;
    wake(&gather->blocked_reader);
    pthread_mutex_unlock(&gather->lock);
}

static void end_reading(void *resource) {
    Reader *reader = resource;
    Gather *gather = reader->gather;
    parcel_destroy(reader->current);
    pthread_mutex_lock(&gather->lock);
    gather->reader_ended = true;
    gather->blocked_reader = NULL;
    wake_writers(gather);
    pthread_mutex_unlock(&gather->lock);
}

static Status attach_reader(Producer *producer, Worker *worker, ProducerLocal **out) {
    Reader *reader;
    TRY(ARENA_COPY(worker->arena, (&(Reader){CONTAINER_OF(producer, Gather, producer), worker, NULL}), 1, &reader));
    *out = (ProducerLocal *)reader;
    return arena_defer(worker->arena, end_reading, reader);
}

static Parcel *take_next(Gather *gather) {
    uint64_t morsel_before = gather->first_morsel;
    Lane *lane = lane_of(gather, gather->first_morsel);
    for (; !lane->parcels.first && lane->is_complete; lane = lane_of(gather, ++gather->first_morsel)) *lane = (Lane){0};
    Parcel *parcel = parcel_queue_pop(&lane->parcels);
    if (parcel) gather->queued_bytes -= parcel->arena.held_bytes;
    /* Waiting until half is free lets a writer do several batches for each time that it is woken. */
    if (gather->first_morsel != morsel_before || lane->parcels.bytes <= gather->first_limit_bytes / 2)
        wake_writers(gather);
    return parcel;
}

static Status read_batch(ProducerLocal *local, Batch *out) {
    Reader *reader = (Reader *)local;
    Gather *gather = reader->gather;
    parcel_destroy(reader->current);
    pthread_mutex_lock(&gather->lock);
    reader->current = take_next(gather);
    Status status = reader->current ? STATUS_OK : gather->writers_ended ? STATUS_DONE : STATUS_BLOCKED;
    if (!reader->current && gather->first_morsel == gather->failed_morsel) {
        *reader->worker->error = gather->failure;
        status = gather->failure.status;
    }
    if (status == STATUS_BLOCKED) gather->blocked_reader = reader->worker->waker;
    pthread_mutex_unlock(&gather->lock);
    if (reader->current) *out = reader->current->batch;
    return status;
}

static void destroy_gather(void *resource) {
    Gather *gather = resource;
    for (uint32_t i = 0; i < gather->lane_count; i++) parcel_queue_clear(&gather->lanes[i].parcels);
    pthread_mutex_destroy(&gather->lock);
}

Status gather_new(const ExecContext *context, Gather **out) {
    static const SinkOps sink_ops = {.attach = attach_writer,
                                     .consume = write_batch,
                                     .end_morsel = end_morsel,
                                     .defer_failure = defer_failure,
                                     .close = end_writing};
    static const ProducerOps producer_ops = {.attach = attach_reader, .next = read_batch};
    const Settings *settings = context->settings;
    Gather gather = {.sink = {&sink_ops},
                     .producer = {&producer_ops},
                     .lane_count = settings->threads * MORSELS_PER_THREAD,
                     .writer_count = settings->threads,
                     .ahead_limit_bytes = (size_t)settings->batch_size * AHEAD_BYTES_PER_THREAD * settings->threads,
                     .first_limit_bytes = (size_t)settings->batch_size * FIRST_MORSEL_BYTES,
                     .failed_morsel = UINT64_MAX,
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(ARENA_ZEROS(context->arena, gather.lane_count, &gather.lanes));
    TRY(ARENA_ZEROS(context->arena, gather.writer_count, &gather.blocked_writers));
    TRY(ARENA_COPY(context->arena, &gather, 1, out));
    return arena_defer(context->arena, destroy_gather, *out);
}

Sink *gather_sink(Gather *gather) { return &gather->sink; }

Producer *gather_producer(Gather *gather) { return &gather->producer; }
