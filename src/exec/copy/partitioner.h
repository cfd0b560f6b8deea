/* exec/copy/partitioner.h: which directory each row goes to. */
#pragma once

#include "base/index.h"
#include "exec/copy/target.h"

typedef struct CopyPartition {
    Str key;        /* its values, encoded */
    Str directory;  /* "day=2026-01-01/kind=click/" */
    uint32_t count; /* of its rows in the batch at hand */
} CopyPartition;

/* Starts with its first two fields set. Partitions are numbered as they are met. */
typedef struct Partitioner {
    Arena *arena;
    const CopyTarget *target;
    LIST_OF(CopyPartition) partitions;
    HashIndex index;
} Partitioner;

/* A batch's rows of one partition, in order. */
typedef struct Share {
    uint32_t partition;
    uint32_t *rows, count;
} Share;

typedef LIST_OF(Share) ShareList;

/* Each row's partition. */
MUST_USE Status partitioner_number(Partitioner *partitioner, Arena *scratch, const Batch *batch, uint32_t *numbers);

MUST_USE Status partitioner_divide(Partitioner *partitioner, Arena *scratch, const uint32_t *numbers,
                                   uint32_t row_count, ShareList *out);
