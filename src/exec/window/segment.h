/* exec/window/segment.h: rows at rest, between the window's input and its pieces.
 *
 * A row belongs to a bucket by its partition keys, and buckets are grouped into sections. A segment has the rows of one
 * section from one stretch of the input: bucket by bucket, each in the order of arrival, and lane by lane. Once a
 * window has been presorted, a segment is simply the next rows in order. */
#pragma once

#include "exec/window/layout.h"

#define BUCKET_BITS 10
#define BUCKET_COUNT (1u << BUCKET_BITS)
#define SECTION_COUNT 8u
#define SECTION_BUCKETS (BUCKET_COUNT / SECTION_COUNT)

/* Offsets in the page. Text is where each row's bytes end, as 32 bits, and then the bytes. */
typedef struct LanePlace {
    size_t values;
    size_t validity; /* 0 if no row is NULL */
} LanePlace;

typedef struct Segment {
    uint64_t morsel, serial; /* which say where in the input it came */
    uint32_t row_count;
    const uint32_t *bucket_starts; /* and the end; not after a presort */
    uint32_t cuts[2]; /* after one: the first and the last row, beyond row 0, that start a partition; or 0 */
    LanePlace *places;
    SpillPage *page;
    _Atomic uint32_t unread_count; /* of rows; the page is dropped when none is left */
} Segment;

typedef LIST_OF(Segment *) SegmentList;

MUST_USE Status segments_append(Arena *arena, const SegmentList *more, SegmentList *list);

/* By their positions. */
void segments_order(SegmentList *list);

/* Of a lane of text, whose values start at `values`. */
static inline Str segment_text(const Segment *segment, const uint8_t *values, size_t row) {
    const uint32_t *ends = (const uint32_t *)values;
    uint32_t start = row ? ends[row - 1] : 0;
    return (Str){(const char *)(ends + segment->row_count) + start, ends[row] - start};
}

/* Store the listed rows of the lanes, which are flat. The caller sets the position, and the buckets or the cuts. */
MUST_USE Status segment_new(const Layout *layout, Arena *arena, Error *error, const Vector *lanes, const uint32_t *rows,
                            uint32_t count, Segment **out);

/* Some rows of a segment, and where they go in a piece. */
typedef struct Slice {
    Segment *segment;
    uint32_t first, count;
    uint32_t target;
} Slice;

/* `block` is the segment's page, pinned. Text goes on pointing into it. */
void slice_load(const Slice *slice, const uint8_t *block, const Layout *layout, Vector *lanes);

/* Once nothing needs its rows, and its pin is gone. */
void slice_release(const Slice *slice);
