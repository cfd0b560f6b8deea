/* exec/window/fold.c: frames that move forwards cost a few steps each, whatever their size, and nothing is subtracted.
 *
 * Consecutive frames that share a row form a run, and are cut in two at the last one's start:
 *
 *     [ left 1         | right 1 )
 *          [ left 2    | right 2     )
 *                      [ right 3         )
 *
 * Each left half is a few rows and then the next left half; each right half is the one before and then a few rows. Only
 * the first right half can be long, and it comes from the tree. A frame that jumps is a run by itself, and so costs a
 * walk of the tree. States always meet in the order of their rows. */
#include "exec/window/fold.h"

#define LEAF_ROWS 32
#define PAGED_LEAVES_PER_BATCH 4
#define FAN_OUT 16

_Static_assert(MARK_WORD_ROWS % LEAF_ROWS == 0, "ranges of rows fill whole leaves");

static uint8_t *state_in(const StateTree *tree, uint8_t *states, size_t index) {
    return states + index * tree->input->kernel->state_bytes;
}

Status state_tree_init(const AggregateInput *input, Arena *arena, uint32_t row_count, StateTree *out) {
    /* A paged piece is filled in one range, and its tree has to be a small part of it. */
    uint32_t paged_rows = input->paged ? input->paged->layout->batch_rows / PAGED_LEAVES_PER_BATCH : 0;
    *out = (StateTree){.input = input, .leaf_rows = MAX(paged_rows, LEAF_ROWS)};
    for (uint32_t level = 0, count = row_count / out->leaf_rows; count; level++, count /= FAN_OUT) {
        out->counts[level] = count;
        TRY(states_new(input->kernel, arena, count, &out->levels[level]));
    }
    return STATUS_OK;
}

Status state_tree_fill(const StateTree *tree, const Workbench *bench, uint32_t first, uint32_t count) {
    RowFeed feed;
    TRY(row_feed_init(tree->input, bench, tree->levels[0], &feed));
    for (uint32_t size = tree->leaf_rows, leaf = first / size; leaf < (first + count) / size; leaf++)
        TRY(row_feed_add(&feed, leaf * size, (leaf + 1) * size, leaf));
    return row_feed_flush(&feed);
}

Status state_tree_seal(const StateTree *tree, const Workbench *bench) {
    for (uint32_t level = 1; tree->counts[level]; level++) {
        StateFeed feed;
        TRY(state_feed_init(tree->input->kernel, bench, tree->levels[level], &feed));
        for (uint32_t child = 0; child < tree->counts[level] * FAN_OUT; child++)
            TRY(state_feed_add(&feed, state_in(tree, tree->levels[level - 1], child), child / FAN_OUT));
        TRY(state_feed_flush(&feed));
    }
    return STATUS_OK;
}

/* Rows too many to add one by one, and the group that they are for. */
typedef struct LongSpan {
    uint32_t start, end, group;
} LongSpan;

typedef struct Folder {
    const StateTree *tree;
    Arena *scratch;
    RowFeed rows;
    StateFeed states;
    LIST_OF(LongSpan) long_spans; /* whose rows before their first whole leaf have been fed */
} Folder;

static uint32_t first_leaf(const StateTree *tree, uint32_t row) {
    return (row + tree->leaf_rows - 1) / tree->leaf_rows;
}

/* To an empty state. */
ALWAYS_INLINE Status add_span(Folder *folder, uint32_t start, uint32_t end, uint32_t group) {
    if (UNLIKELY(end - start >= 2 * folder->tree->leaf_rows)) {
        TRY(LIST_PUSH(folder->scratch, &folder->long_spans, (LongSpan){start, end, group}));
        end = first_leaf(folder->tree, start) * folder->tree->leaf_rows;
    }
    return row_feed_add(&folder->rows, start, end, group);
}

static Status add_nodes(Folder *folder, uint32_t level, uint32_t start, uint32_t end, uint32_t group) {
    const StateTree *tree = folder->tree;
    uint32_t first_parent = (start + FAN_OUT - 1) / FAN_OUT, end_parent = end / FAN_OUT;
    for (uint32_t node = start; node < end; node++) {
        if (first_parent < end_parent && node == first_parent * FAN_OUT) {
            TRY(add_nodes(folder, level + 1, first_parent, end_parent, group));
            node = end_parent * FAN_OUT - 1;
        } else {
            TRY(state_feed_add(&folder->states, state_in(tree, tree->levels[level], node), group));
        }
    }
    return STATUS_OK;
}

static Status complete_spans(Folder *folder) {
    const LongSpan *spans = folder->long_spans.items;
    uint32_t leaf_rows = folder->tree->leaf_rows;
    TRY(row_feed_flush(&folder->rows));
    for (uint32_t i = 0; i < folder->long_spans.count; i++)
        TRY(add_nodes(folder, 0, first_leaf(folder->tree, spans[i].start), spans[i].end / leaf_rows, spans[i].group));
    TRY(state_feed_flush(&folder->states));
    for (uint32_t i = 0; i < folder->long_spans.count; i++)
        TRY(row_feed_add(&folder->rows, spans[i].end / leaf_rows * leaf_rows, spans[i].end, spans[i].group));
    return row_feed_flush(&folder->rows);
}

/* Where each run ends. Returns how many there are, and says whether any has a left half. */
static uint32_t find_runs(Spans spans, uint32_t count, uint32_t *run_ends, bool *has_left) {
    uint32_t run_count = 0, shared_end = spans.ends[0];
    bool moves = false;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t start = spans.starts[i];
        bool joins = (start >= spans.starts[i - 1]) & (spans.ends[i] >= spans.ends[i - 1]) & (start < shared_end);
        moves |= joins & (start != spans.starts[i - 1]);
        run_ends[run_count] = i;
        run_count += !joins;
        shared_end = joins ? shared_end : spans.ends[i];
    }
    run_ends[run_count] = count;
    *has_left = moves;
    return run_count + 1;
}

/* The states are in thirds: the left halves, which become the results; what each right half adds; and the right halves.
 * If there are no left halves, the right ones take their place. */
static Status fold_spans(const StateTree *tree, const Workbench *bench, Spans spans, uint32_t count, uint8_t **out) {
    uint32_t *run_ends;
    bool has_left;
    TRY(ARENA_ARRAY(bench->scratch, count, &run_ends));
    uint32_t run_count = find_runs(spans, count, run_ends, &has_left), added = count, right = has_left ? 2 * count : 0;
    Folder folder = {.tree = tree, .scratch = bench->scratch};
    uint8_t *states;
    TRY(states_new(tree->input->kernel, bench->arena, MAX(right, added) + count, &states));
    TRY(row_feed_init(tree->input, bench, states, &folder.rows));
    TRY(state_feed_init(tree->input->kernel, bench, states, &folder.states));
    for (uint32_t run = 0, first = 0; run < run_count; first = run_ends[run++]) {
        uint32_t last = run_ends[run] - 1;
        TRY(add_span(&folder, spans.starts[last], spans.ends[first], right + first));
        for (uint32_t i = first; i < last; i++) {
            if (has_left) TRY(add_span(&folder, spans.starts[i], spans.starts[i + 1], i));
            TRY(add_span(&folder, spans.ends[i], spans.ends[i + 1], added + i + 1));
        }
    }
    TRY(complete_spans(&folder));
    StateFeed *feed = &folder.states;
    for (uint32_t run = 0, first = 0; run < run_count; first = run_ends[run++]) {
        uint32_t last = run_ends[run] - 1;
        for (uint32_t i = first; i < last; i++) {
            TRY(state_feed_add(feed, state_in(tree, states, right + i), right + i + 1));
            TRY(state_feed_add(feed, state_in(tree, states, added + i + 1), right + i + 1));
        }
        for (uint32_t i = last; has_left && i > first + 1; i--)
            TRY(state_feed_add(feed, state_in(tree, states, i - 1), i - 2));
    }
    for (uint32_t i = 0; has_left && i < count; i++) TRY(state_feed_add(feed, state_in(tree, states, right + i), i));
    *out = states;
    return state_feed_flush(feed);
}

Status fold_frames(const StateTree *tree, const Workbench *bench, const Frames *frames, Vector *out) {
    uint8_t *results, *more;
    TRY(fold_spans(tree, bench, frames->parts[0], frames->count, &results));
    for (uint32_t part = 1; part < frames->part_count; part++) {
        StateFeed feed;
        TRY(fold_spans(tree, bench, frames->parts[part], frames->count, &more));
        TRY(state_feed_init(tree->input->kernel, bench, results, &feed));
        for (uint32_t i = 0; i < frames->count; i++) TRY(state_feed_add(&feed, state_in(tree, more, i), i));
        TRY(state_feed_flush(&feed));
    }
    return states_finish(tree->input->kernel, bench, results, frames->count, out);
}
