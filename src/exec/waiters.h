/* exec/waiters.h: the tasks that are parked on one condition. The owner's lock guards it. */
#pragma once

#include "base/worker.h"

typedef struct Waiters {
    Waker **wakers;
    uint32_t count, capacity;
} Waiters;

/* `capacity` is the number of tasks that may wait. */
static inline MUST_USE Status waiters_init(Arena *arena, uint32_t capacity, Waiters *out) {
    *out = (Waiters){.capacity = capacity};
    return ARENA_ARRAY(arena, capacity, &out->wakers);
}

static inline void waiters_add(Waiters *waiters, Waker *waker) {
    for (uint32_t i = 0; i < waiters->count; i++)
        if (waiters->wakers[i] == waker) return;
    assert(waiters->count < waiters->capacity);
    waiters->wakers[waiters->count++] = waker;
}

static inline void waiters_wake(Waiters *waiters) {
    for (uint32_t i = 0; i < waiters->count; i++) waiters->wakers[i]->wake(waiters->wakers[i]);
    waiters->count = 0;
}
