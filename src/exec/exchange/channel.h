/* exec/exchange/channel.h: a bounded queue of batches between tasks that run at the same time. */
#pragma once

#include <pthread.h>

#include "exec/exchange/parcel.h"
#include "exec/waiters.h"

typedef struct Channel {
    pthread_mutex_t lock;
    ParcelQueue parcels;
    size_t limit_bytes;
    bool is_closed;
    Waiters writers, readers;
} Channel;

/* `count` channels, at each end of which up to `task_count` tasks may wait. What is left in them goes with the arena.
 */
MUST_USE Status channels_new(Arena *arena, uint32_t count, size_t limit_bytes, uint32_t task_count, Channel **out);

/* STATUS_BLOCKED while the channel is full. */
MUST_USE Status channel_admit(Channel *channel, Waker *writer);

/* Copies the batch. Never blocks. */
MUST_USE Status channel_send(Channel *channel, Budget *budget, const Batch *batch);

void channel_close(Channel *channel);

/* Destroys the parcel in `*held`, if any, and puts the next there. STATUS_DONE at the end, or STATUS_BLOCKED. */
MUST_USE Status channel_receive(Channel *channel, Waker *reader, Parcel **held);

/* Places for channel_receive, whose parcels go with the arena. */
MUST_USE Status channel_places_new(Arena *arena, uint32_t count, Parcel ***out);
