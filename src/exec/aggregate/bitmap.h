/* exec/aggregate/bitmap.h: a DISTINCT table as an array of masks for each group, indexed by the value: a dense integer,
 * or the number of a string. All workers set bits in one copy, so there is nothing to exchange or merge.
 *
 * It has room for so many groups, values and bytes. Rows beyond any of those are left to the hashed table, into which
 * the bitmap must then be emptied too. So the estimates that sized it may be wrong. */
#pragma once

#include "exec/aggregate/grouping.h"

typedef struct Bitmap Bitmap;

typedef struct BitmapRoom {
    size_t shared_bytes;              /* for the bits */
    size_t group_bytes, string_bytes; /* for what each worker knows of those */
} BitmapRoom;

/* `grouping` describes the keys. `value` has the argument's type and bounds. `*out` is NULL if the room is too little.
 */
MUST_USE Status bitmap_new(Arena *arena, const DistinctTable *table, const Grouping *grouping, const KeyColumn *value,
                           BitmapRoom room, Bitmap **out);

typedef struct BitmapWriter BitmapWriter;

MUST_USE Status bitmap_writer_new(Bitmap *bitmap, Worker *worker, BitmapWriter **out);

/* `words` is the one word of the masks, or NULL if there are no conditions. Lists the rows that found no room, unless
 * that is all of them. */
MUST_USE Status bitmap_add(BitmapWriter *writer, Arena *scratch, const Vector *keys, const Vector *values,
                           const uint64_t *words, uint32_t **left_rows, uint32_t *left_count);

/* After the last writer: whether every row found room. */
bool bitmap_is_complete(const Bitmap *bitmap);

/* Of bitmaps with the same keys, any of which may be NULL. After the last writer it gives, for each value of each
 * group: the keys, the bitmap's index as a constant, the value and a word of the mask. */
MUST_USE Status bitmap_producer_new(Arena *arena, Bitmap *const *bitmaps, uint32_t count, Producer **out);
