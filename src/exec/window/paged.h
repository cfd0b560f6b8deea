/* exec/window/paged.h: reading any rows of a piece that is too large to load.
 *
 * Its rows stay in their segments, in order. Only its marks and its calls' indexes are in memory: a few bits a row.
 * Frames move steadily, so reads stay within a few segments, which the spill keeps at hand. */
#pragma once

#include "exec/window/piece.h"

#define READER_PIN_COUNT 4

typedef struct PinnedSlice {
    const Slice *slice; /* or NULL */
    const uint8_t *block;
} PinnedSlice;

/* Zeroed but for the first two. Close it, however reading ends. */
typedef struct PagedReader {
    const Piece *piece;
    Error *error;
    PinnedSlice pins[READER_PIN_COUNT]; /* the latest first */
} PagedReader;

/* One row of a lane. `*value` is NULL for NULL, and valid until the next call. The lane is not of text. */
MUST_USE Status paged_read(PagedReader *reader, uint32_t lane, uint32_t row, const void **value);
void paged_reader_close(PagedReader *reader);

/* Of any piece that is in order, as stored: the listed rows, or `count` rows from `first` on if `rows` is NULL. */
MUST_USE Status piece_take(const Piece *piece, uint32_t lane, const uint32_t *rows, uint32_t first, uint32_t count,
                           Arena *arena, Error *error, Vector *out);

/* In place of piece_arrange. */
MUST_USE Status paged_piece_open(Piece *piece, Arena *arena, Arena *scratch, Error *error);

/* For a call that compares the values of whole partitions: make sure that `piece->lanes` has these. */
MUST_USE Status piece_load_lanes(const Piece *piece, const uint32_t *lanes, uint32_t count, Error *error);
