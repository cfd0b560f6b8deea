#include "exec/window/aggregate.h"

#include "exec/window/fold.h"
#include "exec/window/paged.h"
#include "exec/window/slider.h"
#include "exec/window/sort.h"
#include "vector/selection.h"

/* Frames that are aggregated afresh are finished whenever they have had this many rows, to free their states. */
#define AFRESH_MAX_ROWS (1u << 16)

typedef enum Method {
    METHOD_SIZE,          /* count(*) is the size of the frame */
    METHOD_PER_PARTITION, /* the frame is the partition, so its result is computed once */
    METHOD_FOLD,
    METHOD_SLIDE,
    METHOD_AFRESH, /* each frame from its rows */
} Method;

struct AggregateIndex {
    Method method;
    SlideKind slide_kind;
    AggregateInput input;
    Vector per_partition;
    StateTree tree;
    ValueNumbers values; /* to slide, or for a DISTINCT that no mask can stand for */
};

static bool is_named(const AggregateCall *call, const char *name) { return strcmp(call->function->name, name) == 0; }

static bool is_distinct(const AggregateCall *call) { return call->distinct && !call->kernel.ignores_duplicates; }

static bool counts_values(const AggregateCall *call) {
    return call->arg_count == 1 && (is_named(call, "count") ? call->distinct : is_named(call, "approx_count_distinct"));
}

/* Whether DISTINCT can be a filter: for the first row that has each value in the partition if every frame starts there,
 * or for the last if every frame ends there. */
static bool can_mask_repeats(const WindowCall *call) {
    const Frame *frame = &call->frame;
    bool ends_with_partition = frame->end.kind == EDGE_UNBOUNDED && frame->exclusion == EXCLUDE_NOTHING;
    return frame_starts_with_partition(frame) || (ends_with_partition && !call->call.kernel.depends_on_order);
}

static bool sorts_values(const WindowCall *call) {
    const AggregateCall *inner = &call->call;
    bool is_mode = is_named(inner, "mode") && !inner->distinct && !inner->kernel.takes_order;
    return inner->arg_count == 1 && (inner->kernel.ops->finish_ranked || is_mode) &&
           !frame_is_whole_partition(&call->frame);
}

Comparison aggregate_comparison(const WindowCall *call) {
    if (sorts_values(call)) return COMPARES_ORDER;
    return is_distinct(&call->call) || counts_values(&call->call) ? COMPARES_EQUALITY : COMPARES_NOTHING;
}

static void choose_method(const Piece *piece, const WindowCall *call, AggregateIndex *index) {
    const AggregateCall *inner = &call->call;
    bool grows = inner->kernel.grows_with_rows, keeps_values = is_distinct(inner) && !can_mask_repeats(call);
    if (is_named(inner, "count") && !inner->arg_count && !inner->filter) {
        index->method = METHOD_SIZE;
    } else if (frame_is_whole_partition(&call->frame) && (grows || !piece->is_large)) {
        index->method = METHOD_PER_PARTITION;
    } else if (!grows && !keeps_values) {
        index->method = METHOD_FOLD;
    } else if (sorts_values(call)) {
        index->method = METHOD_SLIDE;
        index->slide_kind = inner->kernel.ops->finish_ranked ? SLIDE_RANKED : SLIDE_MODE;
    } else {
        index->method = counts_values(inner) ? METHOD_SLIDE : METHOD_AFRESH;
        index->slide_kind = SLIDE_DISTINCT_COUNT;
    }
}

static Status mask_repeats(const Piece *piece, const Keys *keys, bool keeps_last, const Workbench *bench,
                           AggregateInput *input) {
    uint32_t *numbers, number_count;
    uint8_t *is_seen, *is_kept;
    TRY(ARENA_ARRAY(bench->scratch, piece->row_count, &numbers));
    marks_number(piece->peers, 0, piece->row_count, numbers);
    TRY(keys_number(keys, piece->layout, bench->arena->budget, piece->row_count, numbers, &number_count));
    TRY(ARENA_ZEROS(bench->scratch, number_count, &is_seen));
    TRY(ARENA_ARRAY(bench->arena, piece->row_count, &is_kept));
    for (size_t step = 0; step < piece->row_count; step++) {
        size_t i = keeps_last ? piece->row_count - 1 - step : step;
        is_kept[i] = (!input->mask || input->mask[i]) & !is_seen[numbers[i]];
        is_seen[numbers[i]] |= is_kept[i];
    }
    input->mask = is_kept;
    return STATUS_OK;
}

static Status number_in_order(const Piece *piece, const Keys *keys, const Workbench *bench, ValueNumbers *out) {
    uint32_t count = piece->row_count, partition_count = 0, *ends;
    TRY(ARENA_ARRAY(bench->scratch, marks_before(piece->peers, count), &ends));
    TRY(ARENA_ARRAY(bench->arena, count, &out->rows));
    for (uint32_t i = 0; i < count; i++) {
        out->rows[i] = i;
        if (marks_has(piece->peers, i + 1)) ends[partition_count++] = i + 1;
    }
    TRY(sort_groups(keys, piece->layout, bench->scratch, ends, partition_count, out->rows));
    out->count = 1;
    for (uint32_t first = 1, step; first < count; first += step) {
        int8_t signs[BATCH_MAX_ROWS] = {0};
        step = MIN(count - first, BATCH_MAX_ROWS);
        TRY(layout_check_interrupt(piece->layout));
        keys_compare_neighbours(keys, out->rows, first, step, signs);
        for (uint32_t i = 0; i < step; i++) {
            uint32_t row = out->rows[first + i];
            out->count += signs[i] != 0;
            out->numbers[row] = out->count - 1;
            out->rows[out->count - 1] = row;
        }
    }
    return STATUS_OK;
}

static Status index_values(const Piece *piece, const WindowCall *call, const CallLanes *lanes, const Workbench *bench,
                           AggregateIndex *index) {
    AggregateInput *input = &index->input;
    ValueNumbers *values = &index->values;
    Keys keys = {0};
    TRY(keys_add(bench->scratch, &keys, piece->lanes, lanes->keys, NULL, call->call.arg_count));
    if (index->method == METHOD_SLIDE)
        TRY(mask_and(bench->arena, input->mask, input->args->valid, piece->row_count, &input->mask));
    else if (can_mask_repeats(call))
        return mask_repeats(piece, &keys, !frame_starts_with_partition(&call->frame), bench, input);
    *values = (ValueNumbers){
        .id = dictionary_new_id(), .layout = piece->layout, .input = input, .counts_once = is_distinct(&call->call)};
    TRY(ARENA_ZEROS(bench->arena, piece->row_count, &values->numbers));
    if (sorts_values(call)) return number_in_order(piece, &keys, bench, values);
    return keys_number(&keys, piece->layout, bench->arena->budget, piece->row_count, values->numbers, &values->count);
}

static Status aggregate_partitions(const Piece *piece, const Workbench *bench, AggregateIndex *index) {
    const AggregateInput *input = &index->input;
    uint32_t partition_count = marks_before(piece->peers, piece->row_count);
    uint8_t *states;
    RowFeed feed;
    TRY(states_new(input->kernel, bench->arena, partition_count, &states));
    TRY(row_feed_init(input, bench, states, &feed));
    for (uint32_t first = 0, count; first < piece->row_count; first += count) {
        count = MIN(piece->row_count - first, BATCH_MAX_ROWS);
        marks_number(piece->peers, first, count, feed.groups);
        for (uint32_t i = 0; i < count; i++) {
            feed.rows[feed.count] = first + i, feed.groups[feed.count] = feed.groups[i];
            feed.count += !input->mask || input->mask[first + i];
        }
        TRY(row_feed_flush(&feed));
    }
    return states_finish(input->kernel, bench, states, partition_count, &index->per_partition);
}

Status aggregate_index_open(const Piece *piece, const WindowCall *call, const CallLanes *lanes, const Workbench *bench,
                            AggregateIndex **out) {
    AggregateIndex *index;
    TRY(ARENA_NEW(bench->arena, &index));
    *out = index;
    choose_method(piece, call, index);
    bool compares_values = index->method == METHOD_SLIDE || is_distinct(&call->call);
    AggregateInput *input = &index->input;
    *input = (AggregateInput){&call->call.kernel, .lanes = lanes, .arg_count = call->call.arg_count};
    if (piece->is_paged && compares_values) TRY(piece_load_lanes(piece, lanes->keys, input->arg_count, bench->error));
    if (piece->is_paged && !compares_values)
        input->paged = piece;
    else
        TRY(aggregate_input_load(input, piece, NULL, piece->row_count, bench->arena, bench->error));
    if (compares_values) TRY(index_values(piece, call, lanes, bench, index));
    if (index->method == METHOD_PER_PARTITION) return aggregate_partitions(piece, bench, index);
    if (index->method == METHOD_FOLD)
        return state_tree_init(&index->input, bench->arena, piece->row_count, &index->tree);
    return STATUS_OK;
}

Status aggregate_index_fill(const AggregateIndex *index, const Workbench *bench, uint32_t first, uint32_t count) {
    return index->method == METHOD_FOLD ? state_tree_fill(&index->tree, bench, first, count) : STATUS_OK;
}

Status aggregate_index_seal(const AggregateIndex *index, const Workbench *bench) {
    return index->method == METHOD_FOLD ? state_tree_seal(&index->tree, bench) : STATUS_OK;
}

/* `seen` has a zero for each value, or is NULL if repeats count. */
static Status feed_frame(const AggregateIndex *index, const Frames *frames, uint32_t at, uint32_t *seen, uint32_t group,
                         RowFeed *feed) {
    const uint8_t *mask = index->input.mask;
    const uint32_t *numbers = index->values.numbers;
    for (const Spans *part = frames->parts; part < frames->parts + frames->part_count; part++) {
        if (!seen) TRY(row_feed_add(feed, part->starts[at], part->ends[at], group));
        for (uint32_t row = part->starts[at]; seen && row < part->ends[at]; row++)
            if ((!mask || mask[row]) && !seen[numbers[row]]++) TRY(row_feed_add(feed, row, row + 1, group));
    }
    for (const Spans *part = frames->parts; seen && part < frames->parts + frames->part_count; part++)
        for (uint32_t row = part->starts[at]; row < part->ends[at]; row++) seen[numbers[row]] = 0;
    return STATUS_OK;
}

static uint64_t frame_size(const Frames *frames, uint32_t at) {
    uint64_t size = 0;
    for (uint32_t p = 0; p < frames->part_count; p++) size += frames->parts[p].ends[at] - frames->parts[p].starts[at];
    return size;
}

static Status aggregate_afresh(const CallRunner *runner, const Stretch *stretch, const AggregateIndex *index,
                               const Frames *frames, Vector *out) {
    Workbench bench = {.error = stretch->error};
    LIST_OF(Vector) results = {0};
    uint32_t *seen = NULL;
    TRY(arena_new_child(stretch->scratch, &bench.arena));
    bench.scratch = bench.arena;
    if (index->values.numbers) TRY(slider_lend_zeros(runner->slider, &index->values, bench.arena->budget, &seen));
    for (uint32_t first = 0, end = 0; first < frames->count; first = end) {
        for (uint64_t rows = 0; end < frames->count && rows < AFRESH_MAX_ROWS; end++) rows += frame_size(frames, end);
        uint8_t *states;
        RowFeed feed;
        Vector some;
        TRY(layout_check_interrupt(stretch->piece->layout));
        arena_reset(bench.arena);
        TRY(states_new(index->input.kernel, bench.arena, end - first, &states));
        TRY(row_feed_init(&index->input, &bench, states, &feed));
        for (uint32_t i = first; i < end; i++) TRY(feed_frame(index, frames, i, seen, i - first, &feed));
        TRY(row_feed_flush(&feed));
        TRY(states_finish(index->input.kernel, &bench, states, end - first, &some));
        TRY(vector_copy(stretch->scratch, &some, &some));
        TRY(LIST_PUSH(stretch->scratch, &results, some));
    }
    return vector_concat(stretch->scratch, results.items, results.count, out);
}

Status aggregate_run(const CallRunner *runner, const Stretch *stretch, Vector *out) {
    const AggregateIndex *index = stretch->piece->indexes[runner->position].aggregate;
    Workbench bench = {stretch->scratch, stretch->scratch, stretch->error};
    uint32_t *sources; /* of each row, among the results */
    TRY(ARENA_ARRAY(stretch->scratch, stretch->count, &sources));
    if (index->method == METHOD_PER_PARTITION) {
        marks_number(stretch->piece->peers, stretch->first, stretch->count, sources);
        return vector_take(stretch->scratch, &index->per_partition, sources, stretch->count, out);
    }
    Frames frames;
    TRY(frames_find(runner, stretch, &frames));
    if (index->method == METHOD_SIZE) {
        TRY(vector_new(stretch->scratch, index->input.kernel->result, frames.count, out));
        for (uint32_t i = 0; i < frames.count; i++) ((int64_t *)out->data)[i] = (int64_t)frame_size(&frames, i);
        return STATUS_OK;
    }
    frames_merge_equal(&frames, sources);
    if (index->method == METHOD_FOLD) TRY(fold_frames(&index->tree, &bench, &frames, out));
    if (index->method == METHOD_SLIDE)
        TRY(slider_run(runner->slider, index->slide_kind, &index->values, &bench, &frames, out));
    if (index->method == METHOD_AFRESH) TRY(aggregate_afresh(runner, stretch, index, &frames, out));
    return frames.count < stretch->count ? vector_take(stretch->scratch, out, sources, stretch->count, out) : STATUS_OK;
}
