/* base/memory.h: the memory budget, and the blocks that are charged to it. */
#pragma once

#include <stdatomic.h>

#include "base/status.h"

/* Shared by every thread that works for a connection. */
typedef struct Budget {
    atomic_size_t limit_bytes;
    atomic_size_t used_bytes;
    atomic_size_t peak_bytes;
} Budget;

void budget_init(Budget *budget, size_t limit_bytes);

/* 80% of the machine's memory, or of the cgroup's limit where that is lower. */
size_t budget_default_limit(void);

typedef struct Slab Slab;

/* Uninitialised memory, aligned to at least 16 bytes. A zeroed Block is empty. */
typedef struct Block {
    uint8_t *data;
    size_t bytes; /* usable size: may exceed what was asked for */
    Slab *slab;
} Block;

MUST_USE Status block_alloc(Budget *budget, size_t bytes, Block *out);

/* Leaves the block empty. Accepts an empty block. */
void block_free(Budget *budget, Block *block);

/* Make the block hold at least `bytes`, keeping its first `keep_bytes`. A failure leaves it unchanged. */
MUST_USE Status block_reserve(Budget *budget, Block *block, size_t bytes, size_t keep_bytes);

/* Return idle memory to the system, beyond a few megabytes for the next query. */
void memory_trim(void);
