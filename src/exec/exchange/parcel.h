/* exec/exchange/parcel.h: a batch that owns its memory, on its way from one task to another. */
#pragma once

#include "vector/vector.h"

typedef struct Parcel Parcel;
struct Parcel {
    Arena arena; /* holds the parcel itself */
    Batch batch; /* flat at every level */
    Parcel *next;
};

MUST_USE Status parcel_new(Budget *budget, const Batch *batch, Parcel **out);

/* Accepts NULL. */
void parcel_destroy(Parcel *parcel);

/* First in, first out. Zeroed, it is empty. */
typedef struct ParcelQueue {
    Parcel *first, *last;
    size_t bytes;
} ParcelQueue;

void parcel_queue_push(ParcelQueue *queue, Parcel *parcel);

/* NULL if it is empty. */
Parcel *parcel_queue_pop(ParcelQueue *queue);

void parcel_queue_clear(ParcelQueue *queue);
