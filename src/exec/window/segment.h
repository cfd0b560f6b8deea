/* exec/window/segment.h: rows at rest, between the window's input and its pieces.
 *
 * A row belongs to a bucket by its partition keys, and buckets are grouped into sections. A segment has the rows of one
 * section from one stretch of the input: bucket by bucket, each in the order of arrival, and lane by lane. Its block
 * holds no pointers. */
#pragma once

#include "exec/window/layout.h"

#define BUCKET_BITS 10
#define BUCKET_COUNT (1u << BUCKET_BITS)
#define SECTION_COUNT 8u
#define SECTION_BUCKETS (BUCKET_COUNT / SECTION_COUNT)

/* Offsets in the block. Text is where each row's bytes end, as 32 bits, and then the bytes. */
typedef struct LanePlace {
    size_t values;
    size_t validity; /* 0 if no row is NULL */
} LanePlace;

typedef struct Segment {
    uint64_t morsel, serial; /* which say where in the input it came */
    uint32_t bucket_starts[SECTION_BUCKETS + 1];
    LanePlace *places;
    Block *block;
    _Atomic uint32_t unread_count; /* of rows; the block is freed when none is left */
} Segment;

typedef LIST_OF(Segment *) SegmentList;

/* Store the listed rows of the lanes, whose text is under 4 GB a lane. The caller sets the position and the buckets. */
MUST_USE Status segment_new(const Layout *layout, Arena *arena, const Vector *lanes, const uint32_t *rows,
                            uint32_t count, Segment **out);

/* Some rows of a segment, and where they go in a piece. */
typedef struct Slice {
    Segment *segment;
    uint32_t first, count;
    uint32_t target;
} Slice;

/* Text goes on pointing into the segment. */
void slice_load(const Slice *slice, const Layout *layout, Vector *lanes);

/* Once nothing needs its rows. */
void slice_release(const Slice *slice);
