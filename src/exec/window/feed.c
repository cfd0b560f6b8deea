#include "exec/window/feed.h"

#include "exec/window/paged.h"

Status aggregate_input_load(AggregateInput *input, const Piece *piece, const uint32_t *rows, uint32_t count,
                            Arena *arena, Error *error) {
    Vector stored;
    TRY(ARENA_ZEROS(arena, MAX(input->arg_count, 1), &input->args));
    for (uint32_t i = 0; i < input->arg_count; i++) {
        uint32_t lane = input->lanes->args[i];
        TRY(piece_take(piece, lane, rows, 0, count, arena, error, &stored));
        TRY(lane_decode(&piece->layout->lanes.items[lane], arena, &stored, &input->args[i]));
        TRY(vector_flatten(arena, &input->args[i], &input->args[i]));
    }
    if (input->lanes->filter == NO_LANE) return STATUS_OK;
    TRY(piece_take(piece, input->lanes->filter, rows, 0, count, arena, error, &stored));
    return vector_truth(arena, &stored, &input->mask);
}

static Status fetch_pairs(AggregateInput input, AggregateUpdate *update) {
    TRY(aggregate_input_load(&input, input.paged, update->rows, update->pair_count, update->scratch, update->error));
    update->args = input.args;
    update->rows = NULL;
    return input.mask ? aggregate_update_narrow(update, input.mask) : STATUS_OK;
}

Status row_feed_init(const AggregateInput *input, const Workbench *bench, uint8_t *states, RowFeed *out) {
    *out = (RowFeed){.input = input, .bench = bench, .states = states};
    TRY(ARENA_ARRAY(bench->scratch, BATCH_MAX_ROWS, &out->rows));
    return ARENA_ARRAY(bench->scratch, BATCH_MAX_ROWS, &out->groups);
}

Status row_feed_flush(RowFeed *feed) {
    if (!feed->count) return STATUS_OK;
    const AggregateKernel *kernel = feed->input->kernel;
    Arena scratch;
    arena_init(&scratch, feed->bench->scratch->budget);
    AggregateUpdate update = {.kernel = kernel,
                              .arena = feed->bench->arena,
                              .scratch = &scratch,
                              .error = feed->bench->error,
                              .args = feed->input->args,
                              .rows = feed->rows,
                              .groups = feed->groups,
                              .pair_count = feed->count,
                              .states = {feed->states, kernel->state_bytes}};
    feed->count = 0;
    Status status = budget_check_time(scratch.budget);
    if (status == STATUS_OK && feed->input->paged) status = fetch_pairs(*feed->input, &update);
    if (status == STATUS_OK && update.pair_count) status = kernel->ops->update(&update);
    arena_destroy(&scratch);
    return status;
}

Status state_feed_init(const AggregateKernel *kernel, const Workbench *bench, uint8_t *states, StateFeed *out) {
    *out = (StateFeed){.kernel = kernel, .bench = bench, .states = states};
    TRY(ARENA_ARRAY(bench->scratch, BATCH_MAX_ROWS, &out->sources));
    return ARENA_ARRAY(bench->scratch, BATCH_MAX_ROWS, &out->groups);
}

Status state_feed_flush(StateFeed *feed) {
    if (!feed->count) return STATUS_OK;
    Arena scratch;
    arena_init(&scratch, feed->bench->scratch->budget);
    AggregateCombine combine = {.kernel = feed->kernel,
                                .arena = feed->bench->arena,
                                .scratch = &scratch,
                                .error = feed->bench->error,
                                .sources = feed->sources,
                                .groups = feed->groups,
                                .pair_count = feed->count,
                                .states = {feed->states, feed->kernel->state_bytes}};
    feed->count = 0;
    Status status = budget_check_time(scratch.budget);
    if (status == STATUS_OK) status = feed->kernel->ops->combine(&combine);
    arena_destroy(&scratch);
    return status;
}

Status states_new(const AggregateKernel *kernel, Arena *arena, size_t count, uint8_t **out) {
    return ARENA_RESULT(out, arena_take_zeroed(arena, count, kernel->state_bytes));
}

Status states_finish(const AggregateKernel *kernel, const Workbench *bench, uint8_t *states, uint32_t count,
                     Vector *out) {
    TRY(vector_new(bench->arena, kernel->result, count, out));
    AggregateFinish finish = {
        .kernel = kernel, .arena = bench->arena, .error = bench->error, .states = {states, kernel->state_bytes}};
    return kernel->ops->finish(&finish, out);
}
