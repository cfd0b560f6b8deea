/* exec/window/pick.c: rows are counted by position or, under IGNORE NULLS, by their place among those with a value. */
#include "exec/window/pick.h"

#include "exec/window/frames.h"
#include "exec/window/paged.h"
#include "vector/selection.h"

static Status mark_present(const Piece *piece, uint32_t lane, uint32_t first, const Workbench *bench, Marks *marks) {
    uint32_t count = MIN(piece->row_count - first, BATCH_MAX_ROWS);
    Vector stored, values;
    const uint8_t *valid;
    TRY(layout_check_interrupt(piece->layout));
    TRY(piece_take(piece, lane, NULL, first, count, bench->scratch, bench->error, &stored));
    TRY(lane_decode(&piece->layout->lanes.items[lane], bench->scratch, &stored, &values));
    TRY(vector_validity(bench->scratch, &values, &valid));
    if (valid) marks_assign(marks, first, count, valid);
    for (uint32_t i = 0; !valid && i < count; i++) marks_set(marks, first + i);
    return STATUS_OK;
}

Status pick_index(const Piece *piece, const CallLanes *lanes, const Workbench *bench, CallIndex *index) {
    Marks *present = &index->present;
    TRY(marks_new(bench->arena, piece->row_count, present));
    for (uint32_t first = 0; first < piece->row_count; first += BATCH_MAX_ROWS) {
        arena_reset(bench->scratch);
        TRY(mark_present(piece, *lanes->args, first, bench, present));
    }
    marks_count(present);
    if (marks_before(present, piece->row_count) == piece->row_count) *present = (Marks){0};
    if (!present->words || piece->is_paged) return STATUS_OK;
    TRY(ARENA_ARRAY(bench->arena, piece->row_count, &index->present_rows));
    for (uint32_t row = 0, count = 0; row < piece->row_count; count += marks_has(present, row++))
        index->present_rows[count] = row;
    return STATUS_OK;
}

ALWAYS_INLINE int64_t place_of(const CallIndex *index, uint32_t row) {
    return index->present.words ? marks_before(&index->present, row) : row;
}

ALWAYS_INLINE uint32_t row_at(const CallIndex *index, int64_t place) {
    if (!index->present.words) return (uint32_t)place;
    return index->present_rows ? index->present_rows[place] : marks_find(&index->present, (uint32_t)place);
}

/* For each row, where its result comes from. If that is nowhere, it is still a row of the piece. */
typedef struct Picks {
    uint32_t *rows;
    uint8_t *found;
} Picks;

/* No count further from 0 makes a difference. */
ALWAYS_INLINE int64_t count_at(const int64_t *counts, size_t i) {
    return counts ? MIN(MAX(counts[i], -(int64_t)UINT32_MAX), (int64_t)UINT32_MAX) : 1;
}

static Status pick_neighbours(const CallIndex *index, const Stretch *stretch, const int64_t *counts, Picks picks) {
    int64_t sign = index->call->function->kind == WINDOW_LAG ? -1 : 1;
    uint32_t first = stretch->first, count = stretch->count;
    Spans partitions;
    TRY(stretch_peers(stretch, 0, &partitions));
    if (!index->present.words) {
        for (uint32_t i = 0; i < count; i++) {
            int64_t row = first + i + sign * count_at(counts, i);
            bool is_found = (row >= partitions.starts[i]) & (row < partitions.ends[i]);
            picks.found[i] = is_found;
            picks.rows[i] = is_found ? (uint32_t)row : first + i;
        }
        return STATUS_OK;
    }
    for (uint32_t i = 0; i < count; i++) {
        int64_t step = sign * count_at(counts, i);
        int64_t place = step > 0 ? place_of(index, first + i + 1) + step - 1 : place_of(index, first + i) + step;
        bool is_found = place >= place_of(index, partitions.starts[i]) && place < place_of(index, partitions.ends[i]);
        picks.found[i] = is_found || !step;
        picks.rows[i] = is_found && step ? row_at(index, place) : first + i;
    }
    return STATUS_OK;
}

static void pick_in_frames(const CallIndex *index, const Frames *frames, const int64_t *counts, Picks picks) {
    bool is_from_end = index->call->function->kind == WINDOW_LAST_VALUE;
    for (uint32_t i = 0; i < frames->count; i++) {
        int64_t to_skip = count_at(counts, i) - 1;
        picks.found[i] = false;
        picks.rows[i] = 0;
        for (uint32_t p = 0; p < frames->part_count && to_skip >= 0; p++) {
            const Spans *part = &frames->parts[is_from_end ? frames->part_count - 1 - p : p];
            int64_t start = place_of(index, part->starts[i]), end = place_of(index, part->ends[i]);
            picks.found[i] = to_skip < end - start;
            if (picks.found[i]) picks.rows[i] = row_at(index, is_from_end ? end - 1 : start + to_skip);
            to_skip -= end - start;
        }
    }
}

/* Where a row's byte in `keeps` is 0, put the same row of `others` in its place, or NULL if there are none. */
static Status replace_rows(Arena *arena, const uint8_t *keeps, const Vector *others, Vector *values) {
    uint32_t count = values->count, *rows;
    if (!others && !type_is_nested(values->type)) {
        TRY(vector_flatten(arena, values, values));
        return mask_and(arena, values->valid, keeps, count, (const uint8_t **)&values->valid);
    }
    Vector both[2] = {*values, others ? *others : (Vector){0}};
    if (!others) TRY(vector_nulls(arena, values->type, count, &both[1]));
    TRY(vector_concat(arena, both, 2, values));
    TRY(ARENA_ARRAY(arena, count, &rows));
    for (uint32_t i = 0; i < count; i++) rows[i] = i + (keeps[i] ? 0 : count);
    return vector_take(arena, values, rows, count, values);
}

Status pick_run(const CallRunner *runner, const Stretch *stretch, Vector *out) {
    const Piece *piece = stretch->piece;
    const CallIndex *index = &piece->indexes[runner->position];
    Arena *scratch = stretch->scratch;
    Vector counts = {0}, picked, fallbacks;
    Picks picks;
    if (runner->count) TRY(stretch_evaluate(stretch, runner->count, &counts));
    TRY(ARENA_ARRAY(scratch, stretch->count, &picks.rows));
    TRY(ARENA_ARRAY(scratch, stretch->count, &picks.found));
    if (window_kind_has_frame(runner->call->function->kind)) {
        Frames frames;
        TRY(frames_find(runner, stretch, &frames));
        pick_in_frames(index, &frames, counts.data, picks);
    } else {
        TRY(pick_neighbours(index, stretch, counts.data, picks));
    }
    uint32_t lane = *runner->lanes->args;
    TRY(piece_take(piece, lane, picks.rows, 0, stretch->count, scratch, stretch->error, &picked));
    TRY(lane_decode(&piece->layout->lanes.items[lane], scratch, &picked, out));
    if (memchr(picks.found, 0, stretch->count)) {
        if (runner->fallback) TRY(stretch_evaluate(stretch, runner->fallback, &fallbacks));
        TRY(replace_rows(scratch, picks.found, runner->fallback ? &fallbacks : NULL, out));
    }
    return counts.valid ? replace_rows(scratch, counts.valid, NULL, out) : STATUS_OK;
}
