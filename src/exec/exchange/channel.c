#include "exec/exchange/channel.h"

static void destroy_channel(void *resource) {
    Channel *channel = resource;
    parcel_queue_clear(&channel->parcels);
    pthread_mutex_destroy(&channel->lock);
}

Status channels_new(Arena *arena, uint32_t count, size_t limit_bytes, uint32_t task_count, Channel **out) {
    TRY(ARENA_ARRAY(arena, count, out));
    for (Channel *channel = *out; channel < *out + count; channel++) {
        *channel = (Channel){.lock = PTHREAD_MUTEX_INITIALIZER, .limit_bytes = limit_bytes};
        TRY(waiters_init(arena, task_count, &channel->writers));
        TRY(waiters_init(arena, task_count, &channel->readers));
        TRY(arena_defer(arena, destroy_channel, channel));
    }
    return STATUS_OK;
}

Status channel_admit(Channel *channel, Waker *writer) {
    pthread_mutex_lock(&channel->lock);
    bool is_full = channel->parcels.bytes > channel->limit_bytes;
    if (is_full) waiters_add(&channel->writers, writer);
    pthread_mutex_unlock(&channel->lock);
    return is_full ? STATUS_BLOCKED : STATUS_OK;
}

Status channel_send(Channel *channel, Budget *budget, const Batch *batch) {
    Parcel *parcel;
    TRY(parcel_new(budget, batch, &parcel));
    pthread_mutex_lock(&channel->lock);
    parcel_queue_push(&channel->parcels, parcel);
    waiters_wake(&channel->readers);
    pthread_mutex_unlock(&channel->lock);
    return STATUS_OK;
}

void channel_close(Channel *channel) {
    pthread_mutex_lock(&channel->lock);
    channel->is_closed = true;
    waiters_wake(&channel->readers);
    pthread_mutex_unlock(&channel->lock);
}

Status channel_receive(Channel *channel, Waker *reader, Parcel **held) {
    parcel_destroy(*held);
    pthread_mutex_lock(&channel->lock);
    *held = parcel_queue_pop(&channel->parcels);
    Status status = *held ? STATUS_OK : channel->is_closed ? STATUS_DONE : STATUS_BLOCKED;
    if (status == STATUS_BLOCKED) waiters_add(&channel->readers, reader);
    /* Waiting until half is free lets a writer do several batches for each time that it is woken. */
    if (channel->parcels.bytes <= channel->limit_bytes / 2) waiters_wake(&channel->writers);
    pthread_mutex_unlock(&channel->lock);
    return status;
}

static void destroy_held(void *place) { parcel_destroy(*(Parcel **)place); }

Status channel_places_new(Arena *arena, uint32_t count, Parcel ***out) {
    TRY(ARENA_ZEROS(arena, count, out));
    for (uint32_t i = 0; i < count; i++) TRY(arena_defer(arena, destroy_held, (void *)&(*out)[i]));
    return STATUS_OK;
}
