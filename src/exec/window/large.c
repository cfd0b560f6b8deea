/* exec/window/large.c: the rows are loaded, and their peers are marked in the hope that they are in order already.
 *
 * If not, they go through a sample sort on the partition keys and then the order's. Sampled rows split them into bins
 * that fit in the cache; rows whose keys equal a splitter's go by their position, so the sort is stable and the bins
 * stay even however few keys there are. Each bin is then sorted and copied to its place. */
#include "exec/window/large.h"

#include "base/hash.h"
#include "exec/window/call.h"
#include "exec/window/sort.h"

/* For each row of the batch size. */
#define RANGE_ROWS 16
#define BIN_ROWS 16

#define MAX_RANGES 1024
#define MAX_BINS 1024
#define SAMPLES_PER_BIN 16

struct LargePiece {
    Piece *piece;
    Arena *arena, *loaded, *sorting;
    uint32_t range_rows, range_count; /* a range of rows is a task of most steps */
    Arena **range_arenas, **call_arenas;
    atomic_bool is_unordered;

    Keys keys;
    uint32_t bin_count;
    uint32_t *splitters;      /* the first row of each bin but the first */
    uint64_t *splitter_words; /* level by level */
    uint16_t *bins;           /* of each row */
    uint32_t *places;         /* for each range and bin: how many rows, and then where in `rows` the next goes */
    uint32_t *rows;           /* bin by bin */
    Vector *sorted;
};

Status large_piece_new(Arena *arena, Piece *piece, LargePiece **out) {
    LargePiece *large;
    TRY(ARENA_NEW(arena, &large));
    large->piece = piece;
    size_t range_rows = MAX(RANGE_ROWS * piece->layout->batch_rows, piece->row_count / MAX_RANGES);
    large->range_rows = (uint32_t)round_up(range_rows, MARK_WORD_ROWS);
    large->range_count = (piece->row_count - 1) / large->range_rows + 1;
    *out = large;
    TRY(arena_new_child(arena, &large->arena));
    TRY(arena_new_child(large->arena, &large->loaded));
    return arena_new_child(large->arena, &large->sorting);
}

void large_piece_close(LargePiece *large) {
    piece_close(large->piece);
    arena_destroy(large->arena);
}

static uint32_t range_first(const LargePiece *large, uint32_t range) { return range * large->range_rows; }

static uint32_t range_size(const LargePiece *large, uint32_t range) {
    return MIN(large->range_rows, large->piece->row_count - range_first(large, range));
}

static Status begin_loading(LargePiece *large, uint32_t *task_count) {
    TRY(piece_open(large->piece, large->arena, large->loaded));
    *task_count = large->piece->slices.count;
    return STATUS_OK;
}

#define SLICES_BETWEEN_TRIMS 8

static Status load(LargePiece *large, uint32_t slice, Arena *scratch, Error *error) {
    (void)scratch;
    TRY(piece_load_slice(large->piece, slice, error));
    if (slice % SLICES_BETWEEN_TRIMS == 0) memory_trim(); /* Lanes are too large to reuse what the segments free. */
    return STATUS_OK;
}

static Status begin_marking(LargePiece *large, uint32_t *task_count) {
    *task_count = large->range_count;
    return piece_new_peers(large->piece);
}

static Status mark(LargePiece *large, uint32_t range, Arena *scratch, Error *error) {
    (void)error;
    bool is_ordered;
    if (large->is_unordered) return STATUS_OK;
    TRY(piece_mark_peers(large->piece, scratch, (LaneView){large->piece->lanes, 0}, range_first(large, range),
                         range_size(large, range), true, &is_ordered));
    if (!is_ordered) large->is_unordered = true;
    return STATUS_OK;
}

static Status choose_splitters(LargePiece *large) {
    const Piece *piece = large->piece;
    Arena *arena = large->sorting;
    uint32_t sample_count = large->bin_count * SAMPLES_PER_BIN, stride = piece->row_count / sample_count, *samples;
    TRY(ARENA_ARRAY(arena, sample_count, &samples));
    for (uint32_t i = 0; i < sample_count; i++)
        samples[i] = (uint32_t)((uint64_t)i * piece->row_count / sample_count + hash_word(i) % stride);
    TRY(sort_groups(&large->keys, piece->layout, arena, &sample_count, 1, samples));
    for (uint32_t bin = 1; bin < large->bin_count; bin++) samples[bin - 1] = samples[bin * SAMPLES_PER_BIN];
    large->splitters = samples;
    TRY(ARENA_ARRAY(arena, (size_t)large->keys.count * large->bin_count, &large->splitter_words));
    for (size_t i = 0; i < large->keys.count; i++)
        level_words(&large->keys.items[i], 0, samples, 0, large->bin_count - 1,
                    large->splitter_words + i * large->bin_count);
    return STATUS_OK;
}

static Status begin_binning(LargePiece *large, uint32_t *task_count) {
    const Piece *piece = large->piece;
    const Layout *layout = piece->layout;
    const Window *window = layout->window;
    Arena *arena = large->sorting;
    if (!large->is_unordered) return STATUS_OK;
    TRY(keys_add(arena, &large->keys, piece->lanes, layout->partition_lanes, NULL, window->partition_key_count));
    TRY(keys_add(arena, &large->keys, piece->lanes, layout->order_lanes, window->order, window->order_count));
    large->bin_count = MIN(piece->row_count / (BIN_ROWS * layout->batch_rows), MAX_BINS);
    TRY(choose_splitters(large));
    TRY(ARENA_ARRAY(arena, piece->row_count, &large->bins));
    TRY(ARENA_ZEROS(arena, (size_t)large->range_count * large->bin_count, &large->places));
    *task_count = large->range_count;
    return STATUS_OK;
}

/* The splitters that a row has not been told from yet: it sorts after all before `low`, and before all from `high`. */
typedef struct Candidates {
    uint16_t low, high;
} Candidates;

/* The first of at least one that is not less than `word`. */
ALWAYS_INLINE uint32_t lower_bound(const uint64_t *words, Candidates among, uint64_t word) {
    uint32_t at = among.low;
    for (uint32_t span = among.high - among.low; span > 1; span -= span / 2)
        at += (span / 2) & -(uint32_t)(words[at + span / 2 - 1] < word);
    return at + (words[at] < word);
}

/* Decide by whole keys, if `compares`, and then by position. */
static Candidates break_tie(const LargePiece *large, Candidates among, uint32_t row, bool compares) {
    while (among.low < among.high) {
        uint32_t middle = (among.low + among.high) / 2, splitter = large->splitters[middle];
        int order = compares ? keys_compare(&large->keys, splitter, row) : 0;
        if (order ? order < 0 : splitter <= row)
            among.low = middle + 1;
        else
            among.high = middle;
    }
    return among;
}

/* Narrow the candidates to the splitters that have the word. */
ALWAYS_INLINE Candidates narrow(const uint64_t *bounds, Candidates among, uint64_t word) {
    if (bounds[among.low] != word) among.low = lower_bound(bounds, among, word);
    if (among.low == among.high || bounds[among.low] != word)
        among.high = among.low;
    else if (bounds[among.high - 1] != word)
        among.high = lower_bound(bounds, among, word + 1);
    return among;
}

/* The same where all rows have the same candidates, so that their searches can take each step together. */
static void narrow_together(const uint64_t *bounds, const uint64_t *words, size_t count, Candidates *restrict rows) {
    Candidates among = rows[0];
    for (uint32_t span = among.high - among.low; span > 1; span -= span / 2)
        for (size_t i = 0; i < count; i++)
            rows[i].low += (span / 2) & -(uint32_t)(bounds[rows[i].low + span / 2 - 1] < words[i]);
    for (size_t i = 0; i < count; i++) {
        uint16_t low = rows[i].low + (bounds[rows[i].low] < words[i]);
        rows[i] = (Candidates){low, low < among.high && bounds[low] == words[i] ? among.high : low};
    }
}

static bool are_alike(const Candidates *rows, size_t count) {
    return rows[0].low < rows[0].high && memcmp(rows, rows + 1, (count - 1) * sizeof *rows) == 0;
}

static void bin_batch(const LargePiece *large, uint32_t first, uint32_t count, uint32_t *sizes) {
    Candidates candidates[BATCH_MAX_ROWS];
    uint64_t words[BATCH_MAX_ROWS];
    for (size_t i = 0; i < BATCH_MAX_ROWS; i++) candidates[i] = (Candidates){0, large->bin_count - 1};
    for (size_t k = 0; k < large->keys.count; k++) {
        const KeyLevel *level = &large->keys.items[k];
        const uint64_t *bounds = large->splitter_words + k * large->bin_count;
        level_words(level, 0, NULL, first, count, words);
        if (are_alike(candidates, count) && bounds[candidates->low] != bounds[candidates->high - 1])
            narrow_together(bounds, words, count, candidates);
        for (uint32_t i = 0; i < count; i++) {
            if (candidates[i].low == candidates[i].high) continue;
            Candidates among = narrow(bounds, candidates[i], words[i]);
            candidates[i] = level_goes_on(level, words[i]) ? break_tie(large, among, first + i, true) : among;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        sizes[large->bins[first + i] = break_tie(large, candidates[i], first + i, false).low]++;
}

static Status bin(LargePiece *large, uint32_t range, Arena *scratch, Error *error) {
    (void)scratch, (void)error;
    uint32_t first = range_first(large, range), count = range_size(large, range);
    for (uint32_t done = 0; done < count; done += BATCH_MAX_ROWS)
        bin_batch(large, first + done, MIN(count - done, BATCH_MAX_ROWS), large->places + range * large->bin_count);
    return STATUS_OK;
}

static Status begin_placing(LargePiece *large, uint32_t *task_count) {
    if (!large->is_unordered) return STATUS_OK;
    for (uint32_t bin = 0, start = 0; bin < large->bin_count; bin++) {
        for (uint32_t range = 0; range < large->range_count; range++) {
            uint32_t *place = &large->places[range * large->bin_count + bin], size = *place;
            *place = start;
            start += size;
        }
    }
    *task_count = large->range_count;
    return ARENA_ARRAY(large->sorting, large->piece->row_count, &large->rows);
}

static Status place(LargePiece *large, uint32_t range, Arena *scratch, Error *error) {
    (void)scratch, (void)error;
    uint32_t *places = large->places + range * large->bin_count, *rows = large->rows;
    const uint16_t *bins = large->bins;
    for (uint32_t row = range_first(large, range), end = row + range_size(large, range); row < end; row++)
        rows[places[bins[row]]++] = row;
    return STATUS_OK;
}

static Status begin_sorting(LargePiece *large, uint32_t *task_count) {
    const Piece *piece = large->piece;
    const Layout *layout = piece->layout;
    if (!large->is_unordered) return STATUS_OK;
    TRY(ARENA_ARRAY(large->arena, layout->lanes.count, &large->sorted));
    for (uint32_t i = 0; i < layout->lanes.count; i++)
        TRY(lane_allocate(&layout->lanes.items[i], large->arena, piece->row_count, piece->lanes[i].valid,
                          &large->sorted[i]));
    *task_count = large->bin_count;
    return STATUS_OK;
}

static Status sort_bin(LargePiece *large, uint32_t bin, Arena *scratch, Error *error) {
    (void)error;
    const Piece *piece = large->piece;
    const uint32_t *ends = large->places + (large->range_count - 1) * large->bin_count;
    uint32_t first = bin ? ends[bin - 1] : 0, count = ends[bin] - first, *rows = large->rows + first;
    TRY(sort_groups(&large->keys, piece->layout, scratch, &count, 1, rows));
    for (uint32_t i = 0; i < piece->layout->lanes.count; i++)
        lane_gather(&piece->lanes[i], rows, count, &large->sorted[i], first);
    return STATUS_OK;
}

static Status begin_marking_again(LargePiece *large, uint32_t *task_count) {
    if (!large->is_unordered) return STATUS_OK;
    large->is_unordered = false;
    large->piece->lanes = large->sorted;
    arena_destroy(large->sorting);
    arena_destroy(large->loaded);
    *task_count = large->range_count;
    return STATUS_OK;
}

static Status new_arenas(Arena *parent, uint32_t count, Arena ***out) {
    TRY(ARENA_ARRAY(parent, count, out));
    for (uint32_t i = 0; i < count; i++) TRY(arena_new_child(parent, &(*out)[i]));
    return STATUS_OK;
}

static Status begin_indexing(LargePiece *large, uint32_t *task_count) {
    assert(!large->is_unordered);
    piece_count_peers(large->piece);
    *task_count = large->piece->layout->window->call_count;
    TRY(ARENA_ZEROS(large->arena, *task_count, &large->piece->indexes));
    return new_arenas(large->arena, *task_count, &large->call_arenas);
}

static Status open_index(LargePiece *large, uint32_t call, Arena *scratch, Error *error) {
    return call_index_open(large->piece, call, &(Workbench){large->call_arenas[call], scratch, error});
}

static Status begin_filling(LargePiece *large, uint32_t *task_count) {
    *task_count = large->range_count;
    return new_arenas(large->arena, *task_count, &large->range_arenas);
}

static Status fill_indexes(LargePiece *large, uint32_t range, Arena *scratch, Error *error) {
    for (uint32_t call = 0; call < large->piece->layout->window->call_count; call++)
        TRY(call_index_fill(&large->piece->indexes[call], &(Workbench){large->range_arenas[range], scratch, error},
                            range_first(large, range), range_size(large, range)));
    return STATUS_OK;
}

static Status begin_sealing(LargePiece *large, uint32_t *task_count) {
    *task_count = large->piece->layout->window->call_count;
    return STATUS_OK;
}

static Status seal_index(LargePiece *large, uint32_t call, Arena *scratch, Error *error) {
    return call_index_seal(&large->piece->indexes[call], &(Workbench){large->call_arenas[call], scratch, error});
}

const LargeStep large_steps[LARGE_STEP_COUNT] = {
    {begin_loading, load},        {begin_marking, mark},         {begin_binning, bin},
    {begin_placing, place},       {begin_sorting, sort_bin},     {begin_marking_again, mark},
    {begin_indexing, open_index}, {begin_filling, fill_indexes}, {begin_sealing, seal_index},
};
