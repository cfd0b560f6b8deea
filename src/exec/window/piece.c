#include "exec/window/piece.h"

#include "exec/window/groups.h"
#include "exec/window/sort.h"

static Slice slice_of(const Piece *piece, uint32_t index, uint32_t target) {
    Segment *segment = piece->segments->items[index];
    if (piece->is_sorted) {
        uint32_t first = target ? 0 : piece->start.row;
        return (Slice){segment, first, MIN(segment->row_count - first, piece->row_count - target), target};
    }
    uint32_t first = segment->bucket_starts[piece->buckets.first];
    return (Slice){segment, first, segment->bucket_starts[piece->buckets.end] - first, target};
}

Status piece_list_slices(Piece *piece, Arena *arena) {
    uint32_t lane_count = piece->layout->lanes.count;
    piece->arena = arena;
    TRY(ARENA_ZEROS(arena, lane_count, &piece->has_nulls));
    for (uint32_t i = piece->is_sorted ? piece->start.segment : 0, target = 0; target < piece->row_count; i++) {
        Slice slice = slice_of(piece, i, target);
        if (!slice.count) continue;
        TRY(LIST_PUSH(arena, &piece->slices, slice));
        for (uint32_t lane = 0; lane < lane_count; lane++)
            piece->has_nulls[lane] |= slice.segment->places[lane].validity != 0;
        target += slice.count;
    }
    return STATUS_OK;
}

Status piece_open(Piece *piece, Arena *arena, Arena *lane_arena) {
    const Layout *layout = piece->layout;
    TRY(piece_list_slices(piece, arena));
    TRY(ARENA_ARRAY(lane_arena, layout->lanes.count, &piece->lanes));
    for (uint32_t i = 0; i < layout->lanes.count; i++) {
        TRY(lane_allocate(&layout->lanes.items[i], lane_arena, piece->row_count, piece->has_nulls[i],
                          &piece->lanes[i]));
        piece->has_text |= piece->lanes[i].type->physical == PHYSICAL_STRING;
    }
    return STATUS_OK;
}

Status piece_load_slice(Piece *piece, uint32_t index, Error *error) {
    const Slice *slice = &piece->slices.items[index];
    const uint8_t *block;
    TRY(spill_pin(slice->segment->page, error, &block));
    slice_load(slice, block, piece->layout, piece->lanes);
    if (piece->has_text) return STATUS_OK;
    spill_unpin(slice->segment->page);
    slice_release(slice);
    return STATUS_OK;
}

void piece_close(Piece *piece) {
    for (uint32_t i = 0; (piece->has_text || piece->is_paged) && i < piece->slices.count; i++) {
        if (piece->has_text) spill_unpin(piece->slices.items[i].segment->page);
        slice_release(&piece->slices.items[i]);
    }
}

Status piece_new_peers(Piece *piece) {
    const Layout *layout = piece->layout;
    TRY(ARENA_ZEROS(piece->arena, layout->window->order_count + 1, &piece->peers));
    for (uint32_t depth = 0; depth <= layout->window->order_count; depth++)
        if (layout->needs_peers[depth]) TRY(marks_new(piece->arena, piece->row_count, &piece->peers[depth]));
    return STATUS_OK;
}

Status piece_mark_peers(Piece *piece, Arena *scratch, LaneView view, uint32_t first, uint32_t count,
                        bool finds_partitions, bool *is_ordered) {
    const Layout *layout = piece->layout;
    const Window *window = layout->window;
    uint32_t last_depth = window->order_count;
    while (!finds_partitions && !layout->needs_peers[last_depth]) last_depth--;
    *is_ordered = true;
    if (!finds_partitions && !last_depth) return STATUS_OK;
    Keys *keys; /* that each depth adds */
    TRY(ARENA_ZEROS(scratch, last_depth + 1, &keys));
    if (finds_partitions)
        TRY(keys_add(scratch, keys, view.lanes, layout->partition_lanes, NULL, window->partition_key_count));
    for (uint32_t i = 0; i < last_depth; i++)
        TRY(keys_add(scratch, &keys[i + 1], view.lanes, &layout->order_lanes[i], &window->order[i], 1));
    for (uint32_t at = first, end = first + count, step; at < end && *is_ordered; at += step) {
        step = MIN(end - at, BATCH_MAX_ROWS);
        int8_t signs[BATCH_MAX_ROWS] = {0};
        uint32_t skipped = at == 0;
        signs[0] = (int8_t)skipped;
        for (uint32_t depth = !finds_partitions; depth <= last_depth; depth++) {
            keys_compare_neighbours(&keys[depth], NULL, at + skipped - view.first, step - skipped, signs + skipped);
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

Status piece_arrange(Piece *piece, Arena *arena, Arena *scratch, Error *error) {
    const Layout *layout = piece->layout;
    TRY(piece_open(piece, arena, scratch));
    for (uint32_t i = 0; i < piece->slices.count; i++) TRY(piece_load_slice(piece, i, error));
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
    TRY(piece_mark_peers(piece, scratch, (LaneView){piece->lanes, 0}, 0, piece->row_count, false, &(bool){0}));
    piece_count_peers(piece);
    return STATUS_OK;
}
