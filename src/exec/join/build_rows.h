/* exec/join/build_rows.h: the right side's rows, gathered by many workers into one vector for each column.
 *
 * Rows are numbered from 1. Row 0 is what a probe finds when it finds nothing, and is NULL where the join shows it.
 * Strings that come as a dictionary stay one, so that what follows the join still works on codes. */
#pragma once

#include "exec/aggregate/interner.h"
#include "exec/join/shape.h"

typedef struct Piece Piece;
struct Piece {
    Batch batch;
    uint32_t first_row;
    Piece *next;
};

/* A unit of parallel work, whose memory is freed when its rows are in place. */
typedef struct Segment {
    Arena *arena;
    Piece *first, *last;
    uint32_t row_count;
} Segment;

typedef struct BuildShare BuildShare;

typedef struct BuildRows {
    const JoinShape *shape;
    Arena *arena;
    Interner **interners; /* for each VARCHAR column */
    BuildShare *shares;
    uint32_t share_count;

    /* Once laid out: */
    LIST_OF(Segment *) segments;
    uint32_t count;
    Vector *columns; /* of `count` + 1 rows; without a type where not kept */
} BuildRows;

MUST_USE Status build_rows_init(Arena *arena, const JoinShape *shape, uint32_t share_count, BuildRows *out);

/* What some rows take now, and about what their columns will. */
typedef struct RowBytes {
    size_t held, later;
} RowBytes;

/* From one worker for each slot. The batch has the shape's right expressions. */
MUST_USE Status build_rows_add(BuildRows *rows, uint32_t slot, Arena *scratch, const Batch *batch, RowBytes *out);

/* In place of laying them out: give the batches to `take`, freeing them on the way. */
MUST_USE Status build_rows_hand_over(BuildRows *rows, Status (*take)(void *, const Batch *), void *context);

/* After the last batch: number the rows, and make room for the columns that are read, and for the keys if asked. */
MUST_USE Status build_rows_lay_out(BuildRows *rows, Error *error, bool keeps_keys);

/* Copy a piece to the columns. Different pieces may be placed at once. */
MUST_USE Status build_rows_place(BuildRows *rows, Arena *scratch, const Piece *piece);
