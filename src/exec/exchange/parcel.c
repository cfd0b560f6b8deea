#include "exec/exchange/parcel.h"

static Status copy_into(Arena *arena, const Batch *batch, Parcel **out) {
    TRY(ARENA_NEW(arena, out));
    return batch_copy(arena, batch, &(*out)->batch);
}

Status parcel_new(Budget *budget, const Batch *batch, Parcel **out) {
    Arena arena;
    arena_init(&arena, budget);
    Status status = copy_into(&arena, batch, out);
    if (status == STATUS_OK)
        (*out)->arena = arena;
    else
        arena_destroy(&arena);
    return status;
}

void parcel_destroy(Parcel *parcel) {
    if (!parcel) return;
    Arena arena = parcel->arena;
    arena_destroy(&arena);
}

void parcel_queue_push(ParcelQueue *queue, Parcel *parcel) {
    *(queue->first ? &queue->last->next : &queue->first) = parcel;
    queue->last = parcel;
    queue->bytes += parcel->arena.held_bytes;
}

Parcel *parcel_queue_pop(ParcelQueue *queue) {
    Parcel *parcel = queue->first;
    if (!parcel) return NULL;
    queue->first = parcel->next;
    queue->bytes -= parcel->arena.held_bytes;
    return parcel;
}

void parcel_queue_clear(ParcelQueue *queue) {
    while (queue->first) parcel_destroy(parcel_queue_pop(queue));
}
