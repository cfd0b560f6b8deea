#include "io/library_memory.h"

/* The block's handle lies at its start. */
#define HANDLE_BYTES round_up(sizeof(Block), 16)

void *library_alloc(void *budget, size_t bytes) {
    Block block;
    if (block_alloc(budget, add_saturating(bytes, HANDLE_BYTES), &block) != STATUS_OK) return NULL;
    *(Block *)block.data = block;
    return block.data + HANDLE_BYTES;
}

void library_free(void *budget, void *memory) {
    (void)budget;
    if (memory) block_free((Block *)((uint8_t *)memory - HANDLE_BYTES));
}
