/* exec/window/fold.h: aggregates whose states are small, over frames of any shape, by combining states. */
#pragma once

#include "exec/window/feed.h"
#include "exec/window/frames.h"

#define TREE_MAX_LEVELS 8

/* A segment tree. A leaf is the state of a fixed number of rows, and the rows left over have none. */
typedef struct StateTree {
    const AggregateInput *input;
    uint32_t leaf_rows;
    uint8_t *levels[TREE_MAX_LEVELS];
    uint32_t counts[TREE_MAX_LEVELS];
} StateTree;

MUST_USE Status state_tree_init(const AggregateInput *input, Arena *arena, uint32_t row_count, StateTree *out);

/* The leaves of some rows, which start at a word of marks; then, once all are filled, the rest. */
MUST_USE Status state_tree_fill(const StateTree *tree, const Workbench *bench, uint32_t first, uint32_t count);
MUST_USE Status state_tree_seal(const StateTree *tree, const Workbench *bench);

/* A result for each frame, in the bench's arena. */
MUST_USE Status fold_frames(const StateTree *tree, const Workbench *bench, const Frames *frames, Vector *out);
