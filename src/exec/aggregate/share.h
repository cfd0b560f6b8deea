/* exec/aggregate/share.h: moving a grouping's records: out of a share, into finer partitions, and to other keys. */
#pragma once

#include "exec/aggregate/grouping.h"

/* All these need a settled codec. */
RecordFormat grouping_state_format(const Grouping *grouping);
RecordFormat grouping_row_format(const Grouping *grouping);

/* Give it partitions, in its arena, unless it has them. */
MUST_USE Status share_open(const Grouping *grouping, Fanout fanout, Share *share);

/* No records will come for a while. Accepts a share that is not open. */
MUST_USE Status share_pause(const Share *share);

/* Records whose hashes agree in their top `used_bits`. Its states are in the order in which they were written. */
typedef struct Piece {
    SpillQueue states, rows;
    uint32_t used_bits;
} Piece;

static inline uint64_t piece_bytes(const Piece *piece) { return piece->states.bytes + piece->rows.bytes; }

/* Move a partition's records to the end of the piece. Accepts a share that is not open. */
MUST_USE Status share_take(const Share *share, uint32_t partition, Piece *piece);

/* Move the piece's records to an open share, as they are. */
MUST_USE Status share_put(const Grouping *grouping, const Share *share, Piece *piece, Arena *scratch,
                          RecordReader *reader);

/* Seal the grouping's codec, and move the records of one slot to the same slot of its fallback. */
MUST_USE Status share_fall_back(const Grouping *grouping, uint32_t slot, Error *error);
