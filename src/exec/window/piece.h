/* exec/window/piece.h: the rows of some buckets, and so of whole partitions, from segments to being in order.
 *
 * A piece that fits in the cache is one worker's from start to end. A large one is a single bucket, which skew has
 * filled, and all workers share each step of it (large.c). */
#pragma once

#include "exec/window/marks.h"
#include "exec/window/segment.h"

typedef struct CallIndex CallIndex;

typedef struct Piece {
    const Layout *layout;
    const SegmentList *section;
    uint32_t first_bucket, end_bucket; /* within it */
    uint32_t row_count;
    bool is_large;

    Arena *arena; /* for the rest */
    LIST_OF(Slice) slices;
    bool has_text; /* which points into the segments, so that they are held until the piece is closed */
    Vector *lanes; /* once the rows are in order, only those that outlast the sort are set */
    Marks *peers;  /* the first row of each group of them, where the layout's `needs_peers` says */
    CallIndex *indexes;
} Piece;

typedef LIST_OF(Piece) PieceList;

/* Divide a section's buckets among pieces, none empty. */
MUST_USE Status pieces_add(const Layout *layout, Arena *arena, Error *error, const SegmentList *section,
                           PieceList *pieces);

/* List the slices, and make empty lanes for them in `lane_arena`. */
MUST_USE Status piece_open(Piece *piece, Arena *arena, Arena *lane_arena);
void piece_load_slice(Piece *piece, uint32_t index);

/* With no row marked. */
MUST_USE Status piece_new_peers(Piece *piece);

/* Mark the peers among `count` rows from `first`, which starts a word of marks. With `finds_partitions`, mark those too
 * and say whether the rows are in order; else they are marked already. Counting the marks is left to the caller. */
MUST_USE Status piece_mark_peers(Piece *piece, Arena *scratch, uint32_t first, uint32_t count, bool finds_partitions,
                                 bool *is_ordered);
void piece_count_peers(Piece *piece);

/* All of the above, and the sort between, for a piece that is not large. */
MUST_USE Status piece_arrange(Piece *piece, Arena *arena, Arena *scratch);

/* Let go of the segments. The arena is the caller's to reset. */
void piece_close(Piece *piece);
