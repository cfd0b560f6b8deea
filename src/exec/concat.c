/* exec/concat.c: a worker is attached to one part at a time, since morsels are taken in order.
 *
 * The wait for the last part cannot deadlock: every earlier morsel is already in the hands of a worker that does not
 * wait, and one that is given up counts as ended. */
#include "exec/concat.h"

#include <pthread.h>

#include "exec/waiters.h"

typedef struct Concat {
    Producer base;
    Producer **parts;
    uint64_t *first_morsels; /* of each part, then the total */
    uint32_t part_count;
    bool last_waits;

    pthread_mutex_t lock;
    uint64_t ended_count; /* of the morsels before the last part */
    Waiters waiters;
} Concat;

typedef struct Cursor {
    Concat *concat;
    Worker worker; /* with an arena for the current part */
    uint32_t part;
    ProducerLocal *local;
    bool is_awaited; /* the last part waits for the current morsel */
    bool has_waited;
} Cursor;

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    Concat *concat = (Concat *)producer;
    for (uint32_t i = 0; i < concat->part_count; i++) {
        TRY(producer_start(concat->parts[i], error, morsel_count));
        concat->first_morsels[i + 1] = add_saturating(concat->first_morsels[i], *morsel_count);
    }
    *morsel_count = concat->first_morsels[concat->part_count];
    return STATUS_OK;
}

static void end_morsel(void *resource) {
    Cursor *cursor = resource;
    Concat *concat = cursor->concat;
    if (!cursor->is_awaited) return;
    cursor->is_awaited = false;
    pthread_mutex_lock(&concat->lock);
    if (++concat->ended_count == concat->first_morsels[concat->part_count - 1]) waiters_wake(&concat->waiters);
    pthread_mutex_unlock(&concat->lock);
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    Cursor *cursor;
    TRY(ARENA_COPY(worker->arena, (&(Cursor){.concat = (Concat *)producer, .worker = *worker}), 1, &cursor));
    *out = (ProducerLocal *)cursor;
    TRY(arena_new_child(worker->arena, &cursor->worker.arena));
    return arena_defer(worker->arena, end_morsel, cursor);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Cursor *cursor = (Cursor *)local;
    const Concat *concat = cursor->concat;
    end_morsel(cursor);
    for (; morsel >= concat->first_morsels[cursor->part + 1]; cursor->part++) cursor->local = NULL;
    Producer *part = concat->parts[cursor->part];
    cursor->is_awaited = concat->last_waits && cursor->part + 1 < concat->part_count;
    if (!cursor->local) {
        arena_destroy(cursor->worker.arena);
        TRY(part->ops->attach(part, &cursor->worker, &cursor->local));
    }
    return producer_seek(part, cursor->local, morsel - concat->first_morsels[cursor->part]);
}

static Status next(ProducerLocal *local, Batch *out) {
    Cursor *cursor = (Cursor *)local;
    Concat *concat = cursor->concat;
    if (concat->last_waits && cursor->part + 1 == concat->part_count && !cursor->has_waited) {
        pthread_mutex_lock(&concat->lock);
        cursor->has_waited = concat->ended_count == concat->first_morsels[cursor->part];
        if (!cursor->has_waited) waiters_add(&concat->waiters, cursor->worker.waker);
        pthread_mutex_unlock(&concat->lock);
        if (!cursor->has_waited) return STATUS_BLOCKED;
    }
    Status status = concat->parts[cursor->part]->ops->next(cursor->local, out);
    if (status == STATUS_DONE) end_morsel(cursor);
    return status;
}

Status concat_producer_new(const ExecContext *context, Producer **parts, uint32_t part_count, bool last_waits,
                           Producer **out) {
    static const ProducerOps ops = {start, attach, seek, next};
    Concat *concat;
    TRY(ARENA_NEW(context->arena, &concat));
    *concat = (Concat){.base = {&ops},
                       .parts = parts,
                       .part_count = part_count,
                       .last_waits = last_waits,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    *out = &concat->base;
    TRY(waiters_init(context->arena, context->settings->threads, &concat->waiters));
    return ARENA_ZEROS(context->arena, part_count + 1, &concat->first_morsels);
}
