#include "exec/window/feed.h"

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
    Status status = kernel->ops->update(&update);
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
    Status status = feed->kernel->ops->combine(&combine);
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
