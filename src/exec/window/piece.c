#include "exec/window/piece.h"

#include "exec/window/groups.h"
#include "exec/window/sort.h"

/* For each row of the batch size. */
#define PIECE_USUAL_ROWS 8
#define PIECE_LARGE_ROWS 128

#define PIECE_MAX_ROWS (UINT32_MAX - (1u << 24))

Status pieces_add(const Layout *layout, Arena *arena, Error *error, const SegmentList *section, PieceList *pieces) {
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
        if (rows > PIECE_MAX_ROWS)
            return error_set(error, STATUS_LIMIT, "a window's partition exceeds the limit of %u rows", PIECE_MAX_ROWS);
        bool is_large = rows > PIECE_LARGE_ROWS * layout->batch_rows;
        if (rows)
            TRY(LIST_PUSH(arena, pieces, (Piece){layout, section, first, end, (uint32_t)rows, .is_large = is_large}));
    }
    return STATUS_OK;
}

Status piece_open(Piece *piece, Arena *arena, Arena *lane_arena) {
    const Layout *layout = piece->layout;
    piece->arena = arena;
    for (uint32_t i = 0, target = 0; i < piece->section->count; i++) {
        Segment *segment = piece->section->items[i];
        uint32_t first = segment->bucket_starts[piece->first_bucket];
        uint32_t count = segment->bucket_starts[piece->end_bucket] - first;
        if (count) TRY(LIST_PUSH(arena, &piece->slices, (Slice){segment, first, count, target}));
        target += count;
    }
    TRY(ARENA_ARRAY(lane_arena, layout->lanes.count, &piece->lanes));
    for (uint32_t lane = 0; lane < layout->lanes.count; lane++) {
        bool has_nulls = false;
        for (uint32_t i = 0; i < piece->slices.count; i++)
            has_nulls |= piece->slices.items[i].segment->places[lane].validity != 0;
        TRY(lane_allocate(&layout->lanes.items[lane], lane_arena, piece->row_count, has_nulls, &piece->lanes[lane]));
        piece->has_text |= piece->lanes[lane].type->physical == PHYSICAL_STRING;
    }
    return STATUS_OK;
}

void piece_load_slice(Piece *piece, uint32_t index) {
    slice_load(&piece->slices.items[index], piece->layout, piece->lanes);
    if (!piece->has_text) slice_release(&piece->slices.items[index]);
}

void piece_close(Piece *piece) {
    for (uint32_t i = 0; piece->has_text && i < piece->slices.count; i++) slice_release(&piece->slices.items[i]);
}

Status piece_new_peers(Piece *piece) {
    const Layout *layout = piece->layout;
    TRY(ARENA_ZEROS(piece->arena, layout->window->order_count + 1, &piece->peers));
    for (uint32_t depth = 0; depth <= layout->window->order_count; depth++)
        if (layout->needs_peers[depth]) TRY(marks_new(piece->arena, piece->row_count, &piece->peers[depth]));
    return STATUS_OK;
}

Status piece_mark_peers(Piece *piece, Arena *scratch, uint32_t first, uint32_t count, bool finds_partitions,
                        bool *is_ordered) {
    const Layout *layout = piece->layout;
    const Window *window = layout->window;
    uint32_t last_depth = window->order_count;
    while (!finds_partitions && !layout->needs_peers[last_depth]) last_depth--;
    *is_ordered = true;
    if (!finds_partitions && !last_depth) return STATUS_OK;
    Keys *keys; /* that each depth adds */
    TRY(ARENA_ZEROS(scratch, last_depth + 1, &keys));
    if (finds_partitions)
        TRY(keys_add(scratch, keys, piece->lanes, layout->partition_lanes, NULL, window->partition_key_count));
    for (uint32_t i = 0; i < last_depth; i++)
        TRY(keys_add(scratch, &keys[i + 1], piece->lanes, &layout->order_lanes[i], &window->order[i], 1));
    for (uint32_t at = first, end = first + count, step; at < end && *is_ordered; at += step) {
        step = MIN(end - at, BATCH_MAX_ROWS);
        int8_t signs[BATCH_MAX_ROWS] = {0};
        uint32_t skipped = at == 0;
        signs[0] = (int8_t)skipped;
        for (uint32_t depth = !finds_partitions; depth <= last_depth; depth++) {
            keys_compare_neighbours(&keys[depth], NULL, at + skipped, step - skipped, signs + skipped);
            if (layout->needs_peers[depth]) marks_assign(&piece->peers[depth], at, step, signs);
        }
        *is_ordered = !finds_partitions || !memchr(signs, -1, step);
    }
    return STATUS_OK;
}

void piece_count_peers(Piece *piece) {
    for (uint32_t depth = 0; depth <= piece->layout->window->order_count; depth++) {
        Marks *marks = &piece->peers[depth];
        if (!piece->layout->needs_peers[depth]) continue;
        for (size_t i = 0; depth && i <= piece->row_count / MARK_WORD_ROWS; i++)
            marks->words[i] |= piece->peers->words[i];
        marks_count(marks);
    }
}

Status piece_arrange(Piece *piece, Arena *arena, Arena *scratch) {
    const Layout *layout = piece->layout;
    TRY(piece_open(piece, arena, scratch));
    for (uint32_t i = 0; i < piece->slices.count; i++) piece_load_slice(piece, i);
    const Vector *loaded = piece->lanes;
    Groups groups;
    Keys order = {0};
    TRY(groups_find(layout, scratch, loaded, piece->row_count, &groups));
    TRY(keys_add(scratch, &order, loaded, layout->order_lanes, layout->window->order, layout->window->order_count));
    TRY(sort_groups(&order, layout, scratch, groups.ends, groups.count, groups.rows));
    piece->row_count = groups_row_count(&groups);
    TRY(ARENA_ZEROS(arena, layout->lanes.count, &piece->lanes));
    for (uint32_t i = 0; i < layout->lanes.count; i++)
        if (layout->lanes.items[i].outlasts_sort)
            TRY(vector_take(arena, &loaded[i], groups.rows, piece->row_count, &piece->lanes[i]));
    TRY(piece_new_peers(piece));
    for (uint32_t i = 0, start = 0; i < groups.count; start = groups.ends[i++]) marks_set(piece->peers, start);
    TRY(piece_mark_peers(piece, scratch, 0, piece->row_count, false, &(bool){0}));
    piece_count_peers(piece);
    return STATUS_OK;
}
