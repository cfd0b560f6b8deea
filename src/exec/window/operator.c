/* exec/window/operator.c: rows are collected into buckets by their partition keys (collect.c), and the buckets are
 * divided among pieces (piece.c). Most pieces are one morsel of the output, whose worker sorts it, computes its calls
 * while it is in the cache, and frees it. A large piece is readied by all workers (large.c), and is many morsels.
 *
 * If those pieces would not fit in memory, the rows are first sorted on disk (presort.c), and divided afresh. */
#include "exec/window/operator.h"

#include "exec/window/call.h"
#include "exec/window/collect.h"
#include "exec/window/divide.h"
#include "exec/window/paged.h"
#include "exec/window/presort.h"
#include "exec/window/steps.h"
#include "exec/window/stream.h"

/* Of a large piece, for each row of the batch size. */
#define MORSEL_ROWS 32

typedef struct Morsel {
    uint32_t piece;
    uint32_t first, end; /* of a large piece's rows */
} Morsel;

typedef struct WindowOperator {
    Producer producer;
    Layout layout;
    Collection *collection;
    Arena *arena;
    SegmentList sections[SECTION_COUNT];
    bool fits;
    Presort *presort;
    SegmentList sorted;
    PieceSet set;
    LIST_OF(Morsel) morsels;
    _Atomic uint32_t *morsels_left; /* for each piece */
} WindowOperator;

typedef struct Emitter {
    WindowOperator *window;
    Error *error;
    Arena *piece_arena, *piece_scratch, *scratch;
    CallRunner *runners;
    Morsel morsel; /* what is left of it */
    bool is_ready;
} Emitter;

static Status choose_presort(void *context, const SegmentList **sections) {
    WindowOperator *window = context;
    TRY(collection_seal(window->collection, window->sections));
    TRY(divide_by_buckets(&window->layout, window->arena, window->sections, &window->set.pieces, &window->fits));
    *sections = window->fits ? NULL : window->sections;
    return STATUS_OK;
}

static Status divide(PieceSet *set, Error *error) {
    WindowOperator *window = CONTAINER_OF(set, WindowOperator, set);
    if (!window->fits) {
        set->pieces.count = 0;
        TRY(presort_seal(window->presort, &window->sorted));
        TRY(divide_sorted(&window->layout, window->arena, error, &window->sorted, &set->pieces));
    }
    TRY(ARENA_ZEROS(window->arena, set->pieces.count, &set->large));
    for (uint32_t i = 0; i < set->pieces.count; i++)
        if (set->pieces.items[i].is_large) TRY(large_piece_new(window->arena, &set->pieces.items[i], &set->large[i]));
    return STATUS_OK;
}

static uint32_t morsel_end(const Piece *piece, uint32_t first) {
    uint32_t size = MORSEL_ROWS * piece->layout->batch_rows;
    if (!piece->is_large || piece->row_count - first <= size) return piece->row_count;
    if (!piece->layout->window->keeps_partitions) return first + size;
    return marks_find(piece->peers, marks_before(piece->peers, first + size));
}

static Status start_emitting(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    WindowOperator *window = (WindowOperator *)producer;
    TRY(ARENA_ZEROS(window->arena, window->set.pieces.count, &window->morsels_left));
    for (uint32_t i = 0; i < window->set.pieces.count; i++) {
        const Piece *piece = &window->set.pieces.items[i];
        for (uint32_t first = 0, end; first < piece->row_count; first = end) {
            end = morsel_end(piece, first);
            TRY(LIST_PUSH(window->arena, &window->morsels, (Morsel){i, first, end}));
            window->morsels_left[i]++;
        }
    }
    *morsel_count = window->morsels.count;
    return STATUS_OK;
}

static Status attach_emitter(Producer *producer, Worker *worker, ProducerLocal **out) {
    WindowOperator *window = (WindowOperator *)producer;
    uint32_t call_count = window->layout.window->call_count;
    Emitter *emitter;
    TRY(ARENA_NEW(worker->arena, &emitter));
    *emitter = (Emitter){.window = window, .error = worker->error};
    *out = (ProducerLocal *)emitter;
    TRY(arena_new_child(worker->arena, &emitter->piece_arena));
    TRY(arena_new_child(worker->arena, &emitter->piece_scratch));
    TRY(arena_new_child(worker->arena, &emitter->scratch));
    TRY(ARENA_ARRAY(worker->arena, call_count, &emitter->runners));
    for (uint32_t i = 0; i < call_count; i++) TRY(call_runner_init(&window->layout, i, worker, &emitter->runners[i]));
    return STATUS_OK;
}

static Status seek_morsel(ProducerLocal *local, uint64_t morsel) {
    Emitter *emitter = (Emitter *)local;
    emitter->morsel = emitter->window->morsels.items[morsel];
    emitter->is_ready = emitter->window->set.large[emitter->morsel.piece] != NULL;
    return STATUS_OK;
}

static Status ready_piece(Emitter *emitter, Piece *piece) {
    Workbench bench = {emitter->piece_arena, emitter->piece_scratch, emitter->error};
    arena_reset(bench.arena);
    arena_reset(bench.scratch);
    TRY((piece->is_paged ? paged_piece_open : piece_arrange)(piece, bench.arena, bench.scratch, bench.error));
    TRY(ARENA_ZEROS(bench.arena, piece->layout->window->call_count, &piece->indexes));
    for (uint32_t i = 0; i < piece->layout->window->call_count; i++) {
        arena_reset(bench.scratch);
        TRY(call_index_open(piece, i, &bench));
        TRY(call_index_fill(&piece->indexes[i], &bench, 0, piece->row_count));
        TRY(call_index_seal(&piece->indexes[i], &bench));
    }
    emitter->morsel.end = piece->row_count;
    emitter->is_ready = true;
    return STATUS_OK;
}

static Status compute_batch(const Emitter *emitter, const Piece *piece, uint32_t first, uint32_t count, Batch *out) {
    const Layout *layout = piece->layout;
    Arena *scratch = emitter->scratch;
    Batch columns = {.column_count = layout->columns.count, .row_count = count};
    TRY(ARENA_ARRAY(scratch, columns.column_count, &columns.columns));
    for (uint32_t i = 0; i < columns.column_count; i++) {
        uint32_t lane = layout->column_lanes[i];
        Vector stored;
        TRY(piece_take(piece, lane, NULL, first, count, scratch, emitter->error, &stored));
        TRY(lane_decode(&layout->lanes.items[lane], scratch, &stored, &columns.columns[i]));
    }
    Stretch stretch = {piece, first, count, &columns, .scratch = scratch, .error = emitter->error};
    TRY(ARENA_ZEROS(scratch, layout->window->order_count + 1, &stretch.peers));
    *out = (Batch){.column_count = layout->passed_count + layout->window->call_count, .row_count = count};
    TRY(ARENA_ARRAY(scratch, out->column_count, &out->columns));
    for (uint32_t i = 0; i < layout->passed_count; i++) out->columns[i] = columns.columns[i];
    for (uint32_t i = 0; i < layout->window->call_count; i++)
        TRY(call_run(&emitter->runners[i], &stretch, &out->columns[layout->passed_count + i]));
    return STATUS_OK;
}

static Status emit(ProducerLocal *local, Batch *out) {
    Emitter *emitter = (Emitter *)local;
    WindowOperator *window = emitter->window;
    Morsel *morsel = &emitter->morsel;
    Piece *piece = &window->set.pieces.items[morsel->piece];
    arena_reset(emitter->scratch);
    if (!emitter->is_ready) TRY(ready_piece(emitter, piece));
    uint32_t first = morsel->first, count = MIN(morsel->end - first, window->layout.batch_rows);
    morsel->first += count;
    if (count) return compute_batch(emitter, piece, first, count, out);
    if (!piece->is_large)
        piece_close(piece);
    else if (--window->morsels_left[morsel->piece] == 0)
        large_piece_close(window->set.large[morsel->piece]);
    return STATUS_DONE;
}

Status window_build(PipelineBuilder *builder, Plan *node, Pipeline *input, Pipeline **out) {
    static const ProducerOps ops = {
        .start = start_emitting, .attach = attach_emitter, .seek = seek_morsel, .next = emit};
    if (window_can_stream(&node->window)) return window_build_streaming(builder, node, input, out);
    const ExecContext *context = &builder->context;
    WindowOperator *window;
    TRY(ARENA_NEW(context->arena, &window));
    window->producer.ops = &ops;
    window->set.divide = divide;
    TRY(arena_new_child(context->arena, &window->arena));
    TRY(layout_init(context, node, &window->layout));
    TRY(collection_new(context, &window->layout, node->inputs[0], &window->collection));
    input->sink = collection_sink(window->collection);
    input->sink_profile = &node->profile;
    TRY(presort_build(builder, &window->layout, &node->profile, choose_presort, window, &input, &window->presort));
    TRY(steps_build(builder, &window->set, &node->profile, &input));
    TRY(pipelines_add(builder, &window->producer, &node->profile, out));
    return pipelines_order(builder, input, *out);
}
