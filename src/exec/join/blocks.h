/* exec/join/blocks.h: one worker's joining of two spools, with as many right rows at a time as there is room for. */
#pragma once

#include "exec/join/inputs.h"

typedef struct BlockJoin BlockJoin;

MUST_USE Status block_join_new(const JoinInputs *inputs, Worker *worker, BlockJoin **out);

/* About the size of a table of all these right rows. */
uint64_t block_join_bytes(const JoinShape *shape, const Spool *right);

/* Both are used up, except for right rows without keys, which other workers need too. */
void block_join_begin(BlockJoin *join, const Spool *left, const Spool *right, size_t room_bytes);

/* As a producer's `next`. */
MUST_USE Status block_join_next(BlockJoin *join, Batch *out);

/* Let go of the spools, and free the table. */
void block_join_end(BlockJoin *join);
