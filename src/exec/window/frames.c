#include "exec/window/frames.h"

#include "exec/window/keys.h"
#include "exec/window/paged.h"

/* One edge of the frames of a stretch. An end is the row after the frame's last. */
typedef struct Edge {
    const Stretch *stretch;
    const WindowCall *call;
    const FrameEdge *plan;
    bool is_end;
    Spans partitions;
    uint32_t *rows; /* the result */
} Edge;

static Status refuse_offset(const Edge *edge, const char *fault) {
    return error_at(edge->stretch->error, STATUS_VALUE, edge->plan->offset->span, "a frame's offset cannot be %s",
                    fault);
}

/* How many rows or groups the edge lies after the current one, as far as that can matter. */
static Status find_steps(const Edge *edge, const Vector *offsets, int64_t **out) {
    const int64_t *values = offsets->data;
    int64_t *steps, signs = 0, sign = edge->plan->kind == EDGE_PRECEDING ? -1 : 1;
    if (offsets->valid && memchr(offsets->valid, 0, offsets->count)) return refuse_offset(edge, "NULL");
    TRY(ARENA_ARRAY(edge->stretch->scratch, offsets->count, &steps));
    for (size_t i = 0, count = offsets->count; i < count; i++) {
        signs |= values[i];
        steps[i] = sign * (int64_t)MIN((uint64_t)values[i], UINT32_MAX) + edge->is_end;
    }
    *out = steps;
    return signs < 0 ? refuse_offset(edge, "negative") : STATUS_OK;
}

ALWAYS_INLINE uint32_t clamp(int64_t value, int64_t low, int64_t high) { return (uint32_t)MIN(MAX(value, low), high); }

static void step_rows(Edge edge, const int64_t *steps) {
    for (int64_t i = 0, first = edge.stretch->first, count = edge.stretch->count; i < count; i++)
        edge.rows[i] = clamp(first + i + steps[i], edge.partitions.starts[i], edge.partitions.ends[i]);
}

static void step_groups(Edge edge, const int64_t *steps) {
    const Marks *peers = &edge.stretch->piece->peers[edge.call->order_count];
    uint32_t group_count = marks_before(peers, peers->row_count), last_group = 0, last_row = 0;
    marks_number(peers, edge.stretch->first, edge.stretch->count, edge.rows);
    for (size_t i = 0; i < edge.stretch->count; i++) {
        uint32_t group = clamp(edge.rows[i] + steps[i], 0, group_count);
        if (group != last_group) {
            bool is_next_row = group == last_group + 1 && marks_has(peers, last_row + 1);
            last_row = is_next_row ? last_row + 1 : marks_find(peers, group);
        }
        last_group = group;
        edge.rows[i] = clamp(last_row, edge.partitions.starts[i], edge.partitions.ends[i]);
    }
}

/* After a failure every key reads as NULL, which lets the search run out. */
typedef struct PagedKeys {
    PagedReader reader;
    uint32_t lane;
    Status status;
} PagedKeys;

/* Where a RANGE's edge is looked for. */
typedef struct Search {
    const void *keys;
    const uint8_t *valid;
    PagedKeys *paged; /* in place of those two */
    bool descending, nulls_first, is_end;
    Int128 target;
} Search;

/* False for NULL. */
ALWAYS_INLINE bool load_key(Physical physical, const Search *search, uint32_t row, Int128 *out) {
    PagedKeys *paged = search->paged;
    if (!paged) {
        *out = ordinal_load(physical, search->keys, row);
        return !search->valid || search->valid[row];
    }
    const void *value = NULL;
    if (paged->status == STATUS_OK) paged->status = paged_read(&paged->reader, paged->lane, row, &value);
    *out = value ? ordinal_load(physical, value, 0) : 0;
    return value != NULL;
}

ALWAYS_INLINE bool is_before_edge(Physical physical, const Search *search, uint32_t row) {
    Int128 key;
    if (!load_key(physical, search, row, &key)) return search->nulls_first;
    if (physical == PHYSICAL_I64) {
        int64_t narrow = (int64_t)key, target = (int64_t)search->target;
        return narrow == target ? search->is_end : (narrow < target) != search->descending;
    }
    return key == search->target ? search->is_end : (key < search->target) != search->descending;
}

/* The first row from `low` to `high` that is not before the edge, in steps that double from a guess. */
ALWAYS_INLINE uint32_t gallop(Physical physical, const Search *search, uint32_t low, uint32_t high, uint32_t guess) {
    if (guess > low && !is_before_edge(physical, search, guess - 1)) {
        high = guess - 1;
        for (uint64_t step = 1; step <= high - low; step *= 2) {
            uint32_t row = high - (uint32_t)step;
            if (is_before_edge(physical, search, row))
                low = row + 1;
            else
                high = row;
        }
    } else {
        low = guess;
        for (uint64_t step = 1; step <= high - low; step *= 2) {
            uint32_t row = low + (uint32_t)step - 1;
            if (is_before_edge(physical, search, row))
                low = row + 1;
            else
                high = row;
        }
    }
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (is_before_edge(physical, search, middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* `edge.rows` comes as the current row's peers have it, and stays so where the target is NULL. */
ALWAYS_INLINE void search_loop(Physical physical, Edge edge, Search search, const Vector *targets, bool *is_negative) {
    bool leads_down = (edge.plan->kind == EDGE_PRECEDING) != search.descending;
    for (uint32_t i = 0, guess = edge.stretch->first; i < edge.stretch->count; i++) {
        if (targets->valid && !targets->valid[i]) continue;
        uint32_t start = edge.partitions.starts[i], end = edge.partitions.ends[i];
        Int128 own;
        load_key(physical, &search, edge.stretch->first + i, &own);
        search.target = ordinal_load(physical, targets->data, i);
        *is_negative |= leads_down ? search.target > own : search.target < own;
        edge.rows[i] = guess = gallop(physical, &search, start, end, clamp(guess, start, end));
    }
}

static Status search_range(const Edge *edge, uint32_t lane, const Vector *targets) {
    const Piece *piece = edge->stretch->piece;
    const SortKey *order = piece->layout->window->order;
    const Vector *keys = &piece->lanes[lane];
    Search search = {keys->data, keys->valid, NULL, order->descending, order->nulls_first, .is_end = edge->is_end};
    bool is_negative = false;
    if (!keys->data) {
        PagedKeys paged = {{piece, .error = edge->stretch->error}, lane, STATUS_OK};
        search.paged = &paged;
        search_loop(keys->type->physical, *edge, search, targets, &is_negative);
        paged_reader_close(&paged.reader);
        TRY(paged.status);
    } else {
        switch (keys->type->physical) {
            PHYSICAL_CASE(PHYSICAL_I32, search_loop, *edge, search, targets, &is_negative);
            PHYSICAL_CASE(PHYSICAL_I64, search_loop, *edge, search, targets, &is_negative);
            PHYSICAL_CASE(PHYSICAL_F64, search_loop, *edge, search, targets, &is_negative);
        default: search_loop(keys->type->physical, *edge, search, targets, &is_negative);
        }
    }
    return is_negative ? refuse_offset(edge, "negative") : STATUS_OK;
}

static Status find_edge(const Edge *edge, Evaluator *offset, uint32_t key_lane) {
    const Stretch *stretch = edge->stretch;
    FrameUnit unit = edge->call->frame.unit;
    bool is_unbounded = edge->plan->kind == EDGE_UNBOUNDED;
    if (is_unbounded || unit == FRAME_RANGE || (unit == FRAME_GROUPS && !offset)) {
        Spans peers;
        TRY(stretch_peers(stretch, is_unbounded ? 0 : edge->call->order_count, &peers));
        memcpy(edge->rows, edge->is_end ? peers.ends : peers.starts, stretch->count * sizeof *edge->rows);
    } else if (!offset) {
        for (uint32_t i = 0, first = stretch->first + edge->is_end, count = stretch->count; i < count; i++)
            edge->rows[i] = first + i;
    }
    if (!offset) return STATUS_OK;
    Vector offsets;
    int64_t *steps = NULL;
    TRY(stretch_evaluate(stretch, offset, &offsets));
    if (unit == FRAME_RANGE) return search_range(edge, key_lane, &offsets);
    TRY(find_steps(edge, &offsets, &steps));
    (unit == FRAME_ROWS ? step_rows : step_groups)(*edge, steps);
    return STATUS_OK;
}

static Status exclude(const WindowCall *call, const Stretch *stretch, Frames *frames) {
    FrameExclusion exclusion = call->frame.exclusion;
    Spans peers = {0};
    if (exclusion != EXCLUDE_CURRENT_ROW) TRY(stretch_peers(stretch, call->order_count, &peers));
    frames->part_count = exclusion == EXCLUDE_TIES ? 3 : 2;
    for (uint32_t i = 1; i < frames->part_count; i++)
        TRY(spans_new(stretch->scratch, frames->count, &frames->parts[i]));
    Spans before = frames->parts[0], after = frames->parts[frames->part_count - 1];
    for (uint32_t i = 0; i < frames->count; i++) {
        uint32_t row = stretch->first + i, start = before.starts[i], end = before.ends[i];
        before.ends[i] = clamp(peers.starts ? peers.starts[i] : row, start, end);
        after.starts[i] = clamp(peers.ends ? peers.ends[i] : row + 1, start, end);
        after.ends[i] = end;
        if (exclusion != EXCLUDE_TIES) continue;
        frames->parts[1].starts[i] = clamp(row, start, end);
        frames->parts[1].ends[i] = clamp(row + 1, start, end);
    }
    return STATUS_OK;
}

Status frames_find(const CallRunner *runner, const Stretch *stretch, Frames *out) {
    const WindowCall *call = runner->call;
    Spans partitions, whole;
    TRY(stretch_peers(stretch, 0, &partitions));
    TRY(spans_new(stretch->scratch, stretch->count, &whole));
    TRY(find_edge(&(Edge){stretch, call, &call->frame.start, false, partitions, whole.starts}, runner->start_offset,
                  runner->lanes->start_key));
    TRY(find_edge(&(Edge){stretch, call, &call->frame.end, true, partitions, whole.ends}, runner->end_offset,
                  runner->lanes->end_key));
    for (size_t i = 0, count = stretch->count; i < count; i++) whole.ends[i] = MAX(whole.ends[i], whole.starts[i]);
    *out = (Frames){.parts = {whole}, .part_count = 1, .count = stretch->count};
    return call->frame.exclusion == EXCLUDE_NOTHING ? STATUS_OK : exclude(call, stretch, out);
}

void frames_merge_equal(Frames *frames, uint32_t *restrict kept) {
    size_t count = frames->count;
    uint32_t new_count = 0;
    memset(kept, 0, count * sizeof *kept);
    for (uint32_t p = 0; p < frames->part_count; p++) {
        Spans part = frames->parts[p];
        for (size_t i = 1; i < count; i++)
            kept[i] |= (part.starts[i] != part.starts[i - 1]) | (part.ends[i] != part.ends[i - 1]);
    }
    for (size_t i = 0; i < count; i++) new_count += kept[i];
    frames->count = new_count + 1;
    if (frames->count == count) return;
    for (size_t i = 1; i < count; i++) kept[i] += kept[i - 1];
    for (uint32_t p = 0; p < frames->part_count; p++) {
        Spans part = frames->parts[p];
        for (size_t i = 1; i < count; i++) part.starts[kept[i]] = part.starts[i], part.ends[kept[i]] = part.ends[i];
    }
}
