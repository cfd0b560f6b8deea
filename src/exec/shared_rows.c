#include "exec/shared_rows.h"

#include "exec/spool.h"

#define MORSEL_BATCHES 8

/* Up to MORSEL_BATCHES batches of one morsel, which follow each other in a spool. */
typedef struct Stretch {
    const Spool *spool;
    SpoolPlace place;
    uint64_t morsel;
    uint32_t batch_count;
} Stretch;

/* One worker's batches, whose morsels ascend. */
typedef struct Share {
    Arena *arena;
    Spool *spool;
    LIST_OF(Stretch) stretches;
} Share;

struct SharedRows {
    Sink sink;
    Share *shares;
    uint32_t share_count;
};

typedef struct Writer {
    Share *share;
    Arena *scratch;
} Writer;

typedef struct Reader {
    Producer base;
    const SharedRows *rows;
    Arena *arena;
    LIST_OF(const Stretch *) stretches; /* in row order */
    LIST_OF(uint32_t) morsel_ends;      /* among those */
    uint32_t *positions;                /* in the batches, of each column; NULL for all */
    uint32_t column_count;
} Reader;

typedef struct Cursor {
    const Reader *reader;
    SpoolReader *batches;
    Vector *columns;
    uint32_t next, end;   /* of the stretches */
    uint32_t batch_count; /* left in the current one */
} Cursor;

static Status attach_writer(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    Writer writer = {.share = &((SharedRows *)sink)->shares[slot]};
    TRY(arena_new_child(worker->arena, &writer.scratch));
    return ARENA_COPY(worker->arena, &writer, 1, (Writer **)out);
}

static Status keep_batch(SinkLocal *local, const Batch *in, uint64_t morsel) {
    const Writer *writer = (const Writer *)local;
    Share *share = writer->share;
    SpoolPlace place;
    arena_reset(writer->scratch);
    TRY(spool_append(share->spool, writer->scratch, in, &place));
    Stretch *last = share->stretches.count ? &share->stretches.items[share->stretches.count - 1] : NULL;
    if (!last || last->morsel != morsel || last->batch_count == MORSEL_BATCHES)
        return LIST_PUSH(share->arena, &share->stretches, (Stretch){share->spool, place, morsel, 1});
    last->batch_count++;
    return STATUS_OK;
}

static Status finish_writer(SinkLocal *local) { return spool_seal(((const Writer *)local)->share->spool); }

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    Reader *reader = (Reader *)producer;
    const SharedRows *rows = reader->rows;
    Share *shares;
    TRY(ARENA_COPY(reader->arena, rows->shares, rows->share_count, &shares));
    for (uint32_t batch_count = 0;;) {
        Share *earliest = NULL;
        for (Share *share = shares; share < shares + rows->share_count; share++) {
            if (!share->stretches.count) continue;
            if (!earliest || share->stretches.items->morsel < earliest->stretches.items->morsel) earliest = share;
        }
        if (batch_count >= MORSEL_BATCHES || (batch_count && !earliest)) {
            TRY(LIST_PUSH(reader->arena, &reader->morsel_ends, reader->stretches.count));
            batch_count = 0;
        }
        if (!earliest) break;
        batch_count += earliest->stretches.items->batch_count;
        TRY(LIST_PUSH(reader->arena, &reader->stretches, earliest->stretches.items++));
        earliest->stretches.count--;
    }
    *morsel_count = reader->morsel_ends.count;
    return STATUS_OK;
}

static Status attach_cursor(Producer *producer, Worker *worker, ProducerLocal **out) {
    Cursor *cursor;
    TRY(ARENA_NEW(worker->arena, &cursor));
    cursor->reader = (const Reader *)producer;
    *out = (ProducerLocal *)cursor;
    TRY(spool_reader_new(worker->arena, worker->error, &cursor->batches));
    return ARENA_ARRAY(worker->arena, cursor->reader->column_count, &cursor->columns);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Cursor *cursor = (Cursor *)local;
    const uint32_t *ends = cursor->reader->morsel_ends.items;
    cursor->next = morsel ? ends[morsel - 1] : 0;
    cursor->end = ends[morsel];
    cursor->batch_count = 0;
    return STATUS_OK;
}

static Status next(ProducerLocal *local, Batch *out) {
    Cursor *cursor = (Cursor *)local;
    const Reader *reader = cursor->reader;
    if (!cursor->batch_count) {
        if (cursor->next == cursor->end) return STATUS_DONE;
        const Stretch *stretch = reader->stretches.items[cursor->next++];
        spool_seek(cursor->batches, stretch->spool, stretch->place);
        cursor->batch_count = stretch->batch_count;
    }
    cursor->batch_count--;
    TRY(spool_read(cursor->batches, out));
    if (!reader->positions) return STATUS_OK;
    for (uint32_t i = 0; i < reader->column_count; i++) cursor->columns[i] = out->columns[reader->positions[i]];
    *out = (Batch){cursor->columns, reader->column_count, out->row_count};
    return STATUS_OK;
}

Status shared_rows_new(const ExecContext *context, SharedRows **out) {
    static const SinkOps ops = {.attach = attach_writer, .consume = keep_batch, .finish = finish_writer};
    size_t page_bytes = MIN(SPOOL_PAGE_BYTES, spill_working_bytes(context->spill));
    TRY(ARENA_NEW(context->arena, out));
    SharedRows *rows = *out;
    rows->sink.ops = &ops;
    rows->share_count = context->settings->threads;
    TRY(ARENA_ZEROS(context->arena, rows->share_count, &rows->shares));
    for (Share *share = rows->shares; share < rows->shares + rows->share_count; share++) {
        TRY(arena_new_child(context->arena, &share->arena));
        TRY(spools_new(context->arena, context->spill, page_bytes, 1, &share->spool));
    }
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
