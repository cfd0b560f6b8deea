/* exec/window/large.h: readying a large piece, in steps whose tasks can run at the same time. */
#pragma once

#include "exec/window/piece.h"

typedef struct LargePiece LargePiece;

MUST_USE Status large_piece_new(Arena *arena, Piece *piece, LargePiece **out);

/* Free all that it holds. */
void large_piece_close(LargePiece *large);

typedef struct LargeStep {
    /* When every task of the step before has ended. Quick. */
    Status (*begin)(LargePiece *large, uint32_t *task_count);
    Status (*run)(LargePiece *large, uint32_t task, Arena *scratch, Error *error);
} LargeStep;

#define LARGE_STEP_COUNT 9

extern const LargeStep large_steps[LARGE_STEP_COUNT];
