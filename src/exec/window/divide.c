#include "exec/window/divide.h"

/* For each row of the batch size. */
#define PIECE_USUAL_ROWS 8
#define PIECE_LARGE_ROWS 128

#define PIECE_MAX_ROWS (UINT32_MAX - (1u << 24))

/* Beside its lanes, which it has twice while they are sorted: row numbers, words and hash slots. */
#define SORTING_BYTES_PER_ROW 32

static uint64_t loaded_bytes(const Layout *layout, uint64_t rows) {
    size_t row_bytes = SORTING_BYTES_PER_ROW;
    for (uint32_t i = 0; i < layout->lanes.count; i++)
        row_bytes += 2 * physical_bytes(lane_stored_type(&layout->lanes.items[i])->physical);
    return rows * row_bytes;
}

static Status divide_section(const Layout *layout, Arena *arena, const SegmentList *section, PieceList *pieces,
                             bool *fits) {
    uint64_t sizes[SECTION_BUCKETS] = {0};
    for (uint32_t i = 0; i < section->count; i++) {
        const uint32_t *starts = section->items[i]->bucket_starts;
        for (size_t bucket = 0; bucket < SECTION_BUCKETS; bucket++)
            sizes[bucket] += starts[bucket + 1] - starts[bucket];
    }
    for (uint32_t first = 0, end; first < SECTION_BUCKETS; first = end) {
        uint64_t rows = sizes[first];
        for (end = first + 1; end < SECTION_BUCKETS && rows + sizes[end] <= PIECE_USUAL_ROWS * layout->batch_rows;
             end++)
            rows += sizes[end];
        Piece piece = {layout, section, .buckets = {first, end}, .row_count = (uint32_t)rows};
        piece.is_large = rows > PIECE_LARGE_ROWS * layout->batch_rows;
        *fits &=
            piece.is_large ? rows <= PIECE_MAX_ROWS : loaded_bytes(layout, rows) <= spill_working_bytes(layout->spill);
        if (rows) TRY(LIST_PUSH(arena, pieces, piece));
    }
    return STATUS_OK;
}

/* Every piece reads all the segments of its section, so the sections that threads are in have to stay in memory. Large
 * pieces are all loaded at once, and their text stays in the segments. */
Status divide_by_buckets(const Layout *layout, Arena *arena, const SegmentList sections[SECTION_COUNT],
                         PieceList *pieces, bool *fits) {
    uint64_t total_bytes = 0, largest_bytes = 0, large_rows = 0;
    *fits = true;
    for (const SegmentList *section = sections; section < sections + SECTION_COUNT; section++) {
        uint64_t bytes = 0;
        for (uint32_t i = 0; i < section->count; i++) bytes += spill_page_bytes(section->items[i]->page);
        total_bytes += bytes;
        largest_bytes = MAX(largest_bytes, bytes);
        TRY(divide_section(layout, arena, section, pieces, fits));
    }
    for (uint32_t i = 0; i < pieces->count; i++)
        large_rows += pieces->items[i].is_large ? pieces->items[i].row_count : 0;
    uint64_t held_bytes = large_rows ? total_bytes : MIN(total_bytes, largest_bytes * (layout->thread_count + 1));
    *fits &= held_bytes + loaded_bytes(layout, large_rows) <= spill_shared_bytes(layout->spill);
    return STATUS_OK;
}

/* A place between two partitions. */
typedef struct Cut {
    uint32_t segment, row; /* within it */
    uint64_t rows_before, bytes_before;
} Cut;

static bool is_loadable(const Layout *layout, Cut start, Cut end, uint64_t max_rows) {
    uint64_t rows = end.rows_before - start.rows_before;
    return rows <= max_rows * layout->batch_rows &&
           end.bytes_before - start.bytes_before + loaded_bytes(layout, rows) <= spill_working_bytes(layout->spill);
}

typedef struct Divider {
    const Layout *layout;
    Arena *arena;
    Error *error;
    const SegmentList *segments;
    PieceList *pieces;
    Cut start, end; /* of the piece that is growing */
} Divider;

static Status end_piece(Divider *divider) {
    Cut start = divider->start, end = divider->end;
    uint64_t rows = end.rows_before - start.rows_before;
    if (!rows) return STATUS_OK;
    if (rows > PIECE_MAX_ROWS)
        return error_set(divider->error, STATUS_LIMIT, "a window's partition exceeds the limit of %u rows",
                         PIECE_MAX_ROWS);
    Piece piece = {divider->layout,
                   divider->segments,
                   .start = {start.segment, start.row},
                   .row_count = (uint32_t)rows,
                   .is_sorted = true,
                   .is_paged = !is_loadable(divider->layout, start, end, PIECE_LARGE_ROWS)};
    divider->start = end;
    return LIST_PUSH(divider->arena, divider->pieces, piece);
}

static Status offer_cut(Divider *divider, Cut cut) {
    if (!is_loadable(divider->layout, divider->start, cut, PIECE_USUAL_ROWS)) TRY(end_piece(divider));
    divider->end = cut;
    return STATUS_OK;
}

Status divide_sorted(const Layout *layout, Arena *arena, Error *error, const SegmentList *segments, PieceList *pieces) {
    Divider divider = {layout, arena, error, segments, .pieces = pieces};
    Cut at = {0};
    for (; at.segment < segments->count; at.segment++) {
        const Segment *segment = segments->items[at.segment];
        size_t bytes = spill_page_bytes(segment->page);
        for (size_t i = 0; i < COUNT_OF(segment->cuts) && segment->cuts[i]; i++) {
            uint32_t row = segment->cuts[i];
            TRY(offer_cut(&divider, (Cut){at.segment, row, at.rows_before + row,
                                          at.bytes_before + bytes * row / segment->row_count}));
        }
        at.rows_before += segment->row_count;
        at.bytes_before += bytes;
    }
    TRY(offer_cut(&divider, at));
    return end_piece(&divider);
}
