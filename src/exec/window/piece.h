/* exec/window/piece.h: the rows of some whole partitions, from segments to being in order.
 *
 * A piece that fits in the cache is one worker's from start to end. A large one is a single bucket, which skew has
 * filled, and all workers share each step of it (large.c). One that does not fit in memory is paged (paged.h). */
#pragma once

#include "exec/window/marks.h"
#include "exec/window/segment.h"

typedef struct CallIndex CallIndex;

typedef struct Piece {
    const Layout *layout;
    const SegmentList *segments; /* its section's, or all */
    union {
        struct {
            uint32_t first, end;
        } buckets;
        struct {
            uint32_t segment, row;
        } start; /* if it is sorted */
    };
    uint32_t row_count;
    bool is_sorted; /* by a presort */
    bool is_large, is_paged;

    Arena *arena; /* for the rest */
    LIST_OF(Slice) slices;
    bool *has_nulls; /* by lane */
    bool has_text;   /* which points into the segments, so that they are pinned until the piece is closed */
    Vector *lanes;   /* once the rows are in order, only those that outlast the sort are set; if paged, only types */
    Marks *peers;    /* the first row of each group of them, where the layout's `needs_peers` says */
    CallIndex *indexes;
} Piece;

typedef LIST_OF(Piece) PieceList;

MUST_USE Status piece_list_slices(Piece *piece, Arena *arena);

/* List the slices, and make empty lanes for them in `lane_arena`. */
MUST_USE Status piece_open(Piece *piece, Arena *arena, Arena *lane_arena);
MUST_USE Status piece_load_slice(Piece *piece, uint32_t index, Error *error);

/* With no row marked. */
MUST_USE Status piece_new_peers(Piece *piece);

/* Lanes that hold a piece's rows from `first` on. */
typedef struct LaneView {
    const Vector *lanes;
    uint32_t first;
} LaneView;

/* Mark the peers among `count` rows from `first`, which starts a word of marks. With `finds_partitions`, mark those too
 * and say whether the rows are in order; else they are marked already. Counting the marks is left to the caller. */
MUST_USE Status piece_mark_peers(Piece *piece, Arena *scratch, LaneView view, uint32_t first, uint32_t count,
                                 bool finds_partitions, bool *is_ordered);
void piece_count_peers(Piece *piece);

/* All of the above, and the sort between, for a piece that is neither large nor paged. */
MUST_USE Status piece_arrange(Piece *piece, Arena *arena, Arena *scratch, Error *error);

/* Let go of the segments. The arena is the caller's to reset. */
void piece_close(Piece *piece);
