#include "exec/shared_rows.h"

#define MORSEL_BATCHES 8

typedef struct Kept Kept;
struct Kept {
    Batch batch;
    uint64_t morsel;
    Kept *next;
};

/* One worker's batches, whose morsels ascend. */
typedef struct Share {
    Arena *arena;
    Kept *first, *last;
} Share;

struct SharedRows {
    Sink sink;
    Share *shares;
    uint32_t share_count;
    _Atomic uint64_t batch_count;
};

typedef struct Writer {
    SharedRows *rows;
    Share *share;
} Writer;

typedef struct Reader {
    Producer base;
    const SharedRows *rows;
    Arena *arena;
    const Batch **batches;
    uint32_t *positions; /* in the batches, of each column; NULL for all */
    uint32_t column_count;
} Reader;

typedef struct Cursor {
    const Reader *reader;
    Vector *columns;
    uint64_t next, end;
} Cursor;

static Status attach_writer(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    SharedRows *rows = (SharedRows *)sink;
    return ARENA_COPY(worker->arena, (&(Writer){rows, &rows->shares[slot]}), 1, (Writer **)out);
}

static Status keep_batch(SinkLocal *local, const Batch *in, uint64_t morsel) {
    const Writer *writer = (const Writer *)local;
    Share *share = writer->share;
    Kept *kept;
    TRY(ARENA_NEW(share->arena, &kept));
    TRY(batch_copy(share->arena, in, &kept->batch));
    kept->morsel = morsel;
    *(share->first ? &share->last->next : &share->first) = kept;
    share->last = kept;
    writer->rows->batch_count++;
    return STATUS_OK;
}

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    Reader *reader = (Reader *)producer;
    const SharedRows *rows = reader->rows;
    Share *shares;
    TRY(ARENA_COPY(reader->arena, rows->shares, rows->share_count, &shares));
    TRY(ARENA_ARRAY(reader->arena, rows->batch_count, &reader->batches));
    for (uint64_t count = 0;;) {
        Kept **earliest = NULL;
        for (Share *share = shares; share < shares + rows->share_count; share++)
            if (share->first && (!earliest || share->first->morsel < (*earliest)->morsel)) earliest = &share->first;
        if (!earliest) break;
        reader->batches[count++] = &(*earliest)->batch;
        *earliest = (*earliest)->next;
    }
    *morsel_count = (rows->batch_count + MORSEL_BATCHES - 1) / MORSEL_BATCHES;
    return STATUS_OK;
}

static Status attach_cursor(Producer *producer, Worker *worker, ProducerLocal **out) {
    Cursor *cursor;
    TRY(ARENA_NEW(worker->arena, &cursor));
    cursor->reader = (const Reader *)producer;
    *out = (ProducerLocal *)cursor;
    return ARENA_ARRAY(worker->arena, cursor->reader->column_count, &cursor->columns);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Cursor *cursor = (Cursor *)local;
    uint64_t batch_count = cursor->reader->rows->batch_count;
    cursor->next = morsel * MORSEL_BATCHES;
    cursor->end = MIN(cursor->next + MORSEL_BATCHES, batch_count);
    return STATUS_OK;
}

static Status next(ProducerLocal *local, Batch *out) {
    Cursor *cursor = (Cursor *)local;
    const Reader *reader = cursor->reader;
    if (cursor->next == cursor->end) return STATUS_DONE;
    const Batch *batch = reader->batches[cursor->next++];
    *out = *batch;
    if (!reader->positions) return STATUS_OK;
    for (uint32_t i = 0; i < reader->column_count; i++) cursor->columns[i] = batch->columns[reader->positions[i]];
    *out = (Batch){cursor->columns, reader->column_count, batch->row_count};
    return STATUS_OK;
}

Status shared_rows_new(const ExecContext *context, SharedRows **out) {
    static const SinkOps ops = {.attach = attach_writer, .consume = keep_batch};
    TRY(ARENA_NEW(context->arena, out));
    SharedRows *rows = *out;
    rows->sink.ops = &ops;
    rows->share_count = context->settings->threads;
    TRY(ARENA_ZEROS(context->arena, rows->share_count, &rows->shares));
    for (uint32_t i = 0; i < rows->share_count; i++) TRY(arena_new_child(context->arena, &rows->shares[i].arena));
    return STATUS_OK;
}

Sink *shared_rows_sink(SharedRows *rows) { return &rows->sink; }

Status shared_rows_reader_new(const ExecContext *context, SharedRows *rows, const Plan *read, Producer **out) {
    static const ProducerOps ops = {start, attach_cursor, seek, next};
    Reader *reader;
    TRY(ARENA_NEW(context->arena, &reader));
    *reader = (Reader){.base = {&ops}, .rows = rows};
    *out = &reader->base;
    TRY(arena_new_child(context->arena, &reader->arena));
    if (!read) return STATUS_OK;
    const Plan *definition = read->read.with->inputs[1];
    reader->column_count = read->column_count;
    TRY(ARENA_ARRAY(context->arena, read->column_count, &reader->positions));
    for (uint32_t i = 0; i < read->column_count; i++)
        reader->positions[i] = column_position(definition->columns, definition->column_count, read->read.origins[i]);
    return STATUS_OK;
}
