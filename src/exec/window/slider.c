/* exec/window/slider.c: a count for each value, under a tree. For a mode a node is the greatest count below it. For
 * ranks it is the total below it and its earlier siblings, so that a few vector instructions update or search a level.
 *
 * Moving to the next frame costs the rows by which the two differ. The counts outlast a batch and a morsel, so a frame
 * that moves forwards costs a worker each row twice at most. */
#include "exec/window/slider.h"

#define FAN_OUT 16
#define MAX_LEVELS 9

struct Slider {
    uint64_t values_id;
    Block *block;
    uint32_t *counts;             /* by value; unless there are ranks to find, these are the lowest level */
    uint32_t *levels[MAX_LEVELS]; /* each is padded to whole nodes, and the last is one number */
    uint32_t level_count;
    uint32_t starts[FRAME_MAX_PARTS], ends[FRAME_MAX_PARTS];
    uint32_t distinct_count;
};

Status slider_new(Arena *arena, Slider **out) {
    TRY(ARENA_NEW(arena, out));
    return arena_new_block(arena, &(*out)->block);
}

static Status adopt(Slider *slider, const ValueNumbers *values, bool has_ranks, Budget *budget) {
    if (slider->values_id == values->id) return STATUS_OK;
    *slider = (Slider){.block = slider->block};
    size_t offsets[MAX_LEVELS], total = 0;
    for (size_t count = values->count;; count = (count + FAN_OUT - 1) / FAN_OUT) {
        offsets[slider->level_count++] = total;
        total += round_up(count, FAN_OUT);
        if (count == 1 && slider->level_count > 1) break;
    }
    size_t tree_size = total;
    if (has_ranks) total += values->count;
    TRY(block_reserve(budget, slider->block, total * sizeof(uint32_t), 0));
    uint32_t *counts = memset(slider->block->data, 0, total * sizeof(uint32_t));
    for (uint32_t i = 0; i < slider->level_count; i++) slider->levels[i] = counts + offsets[i];
    slider->counts = counts + (has_ranks ? tree_size : 0);
    slider->values_id = values->id;
    return STATUS_OK;
}

Status slider_lend_zeros(Slider *slider, const ValueNumbers *values, Budget *budget, uint32_t **out) {
    TRY(adopt(slider, values, false, budget));
    *out = slider->counts;
    return STATUS_OK;
}

ALWAYS_INLINE uint32_t greatest_child(const uint32_t *children) {
    uint32_t greatest = 0;
    for (size_t i = 0; i < FAN_OUT; i++) greatest = MAX(greatest, children[i]);
    return greatest;
}

ALWAYS_INLINE void update_maxima(Slider *slider, uint32_t at, int change) {
    for (uint32_t level = 1, count = slider->counts[at]; level < slider->level_count; level++) {
        uint32_t *node = &slider->levels[level][at /= FAN_OUT];
        uint32_t updated = change > 0 ? MAX(*node, count) : greatest_child(&slider->levels[level - 1][at * FAN_OUT]);
        if (updated == *node) break;
        *node = updated;
    }
}

typedef uint32_t Siblings __attribute__((vector_size(FAN_OUT * sizeof(uint32_t)), aligned(sizeof(uint32_t))));

ALWAYS_INLINE void update_totals(Slider *slider, uint32_t at, int change) {
    static const uint32_t steps[2 * FAN_OUT] = {[FAN_OUT] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    for (uint32_t level = 0, level_count = slider->level_count; level < level_count; level++, at /= FAN_OUT) {
        Siblings *siblings = (Siblings *)slider->levels[level] + at / FAN_OUT;
        *siblings += *(const Siblings *)&steps[FAN_OUT - at % FAN_OUT] * (uint32_t)change;
    }
}

ALWAYS_INLINE void count_rows(SlideKind kind, Slider *slider, const ValueNumbers *values, uint32_t start, uint32_t end,
                              int change) {
    for (uint32_t row = start; row < end; row++) {
        if (values->input->mask && !values->input->mask[row]) continue;
        uint32_t at = values->numbers[row];
        bool is_turning = (slider->counts[at] += (uint32_t)change) == (change > 0);
        if (kind == SLIDE_DISTINCT_COUNT) slider->distinct_count += is_turning * (uint32_t)change;
        if (kind == SLIDE_MODE) update_maxima(slider, at, change);
        if (kind == SLIDE_RANKED && (is_turning || !values->counts_once)) update_totals(slider, at, change);
    }
}

ALWAYS_INLINE void move_to(SlideKind kind, Slider *slider, const ValueNumbers *values, const Frames *frames, size_t i) {
    for (uint32_t p = 0; p < frames->part_count; p++) {
        uint32_t start = frames->parts[p].starts[i], end = frames->parts[p].ends[i];
        uint32_t old_start = slider->starts[p], old_end = slider->ends[p];
        count_rows(kind, slider, values, old_start, MIN(start, old_end), -1);
        count_rows(kind, slider, values, MAX(end, old_start), old_end, -1);
        count_rows(kind, slider, values, start, MIN(old_start, end), 1);
        count_rows(kind, slider, values, MAX(old_end, start), end, 1);
        slider->starts[p] = start, slider->ends[p] = end;
    }
}

static uint32_t root_of(const Slider *slider) { return slider->levels[slider->level_count - 1][0]; }

typedef struct RankedFrame {
    RankedValues ranked;
    const Slider *slider;
    const ValueNumbers *values;
} RankedFrame;

static uint32_t row_of_rank(const RankedValues *ranked, uint32_t rank) {
    const RankedFrame *frame = (const RankedFrame *)ranked;
    size_t at = 0;
    for (uint32_t level = frame->slider->level_count - 1; level-- > 0;) {
        const uint32_t *children = frame->slider->levels[level] + at * FAN_OUT;
        uint32_t child = 0;
#pragma GCC unroll 1 /* Unrolled, it would not be vectorized. */
        for (size_t i = 0; i < FAN_OUT; i++) child += children[i] <= rank;
        rank -= children[child - (child > 0)] & -(uint32_t)(child > 0);
        at = at * FAN_OUT + child;
    }
    return frame->values->rows[at];
}

static uint32_t row_of_mode(const Slider *slider, const ValueNumbers *values) {
    size_t at = 0;
    for (uint32_t level = slider->level_count - 1, most = root_of(slider); level-- > 0;)
        for (at *= FAN_OUT; slider->levels[level][at] != most;) at++;
    return values->rows[at];
}

Status slider_run(Slider *slider, SlideKind kind, const ValueNumbers *values, const Workbench *bench,
                  const Frames *frames, Vector *out) {
    const AggregateKernel *kernel = values->input->kernel;
    TRY(adopt(slider, values, kind == SLIDE_RANKED, bench->arena->budget));
    if (kind == SLIDE_DISTINCT_COUNT) {
        TRY(vector_new(bench->arena, kernel->result, frames->count, out));
        for (size_t i = 0; i < frames->count; i++) {
            TRY(layout_check_interrupt(values->layout));
            move_to(SLIDE_DISTINCT_COUNT, slider, values, frames, i);
            ((int64_t *)out->data)[i] = slider->distinct_count;
        }
        return STATUS_OK;
    }
    AggregateFinish finish = {.kernel = kernel, .arena = bench->arena, .error = bench->error};
    RankedFrame frame = {{.values = values->input->args, .row_at = row_of_rank}, slider, values};
    Value *results;
    TRY(ARENA_ARRAY(bench->scratch, frames->count, &results));
    for (size_t i = 0; i < frames->count; i++) {
        TRY(layout_check_interrupt(values->layout));
        if (kind == SLIDE_RANKED)
            move_to(SLIDE_RANKED, slider, values, frames, i);
        else
            move_to(SLIDE_MODE, slider, values, frames, i);
        frame.ranked.count = root_of(slider);
        if (!frame.ranked.count)
            results[i] = value_null(kernel->result);
        else if (kind == SLIDE_RANKED)
            TRY(kernel->ops->finish_ranked(&finish, &frame.ranked, &results[i]));
        else
            TRY(vector_get(bench->arena, values->input->args, row_of_mode(slider, values), &results[i]));
    }
    return vector_from_values(bench->arena, kernel->result, results, frames->count, out);
}
