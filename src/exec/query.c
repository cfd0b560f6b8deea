/* exec/query.c: a query is its pipelines, ending in a queue that the caller reads as any worker would. */
#include "exec/query.h"

#include "exec/build.h"
#include "exec/gather.h"
#include "exec/scheduler.h"

struct Query {
    Arena arena; /* holds the query itself */
    QueryOptions options;
    Scheduler *scheduler;
    Worker caller;
    Producer *results;
    ProducerLocal *reader;
};

static void clear_profiles(Plan *node) {
    node->profile = (PlanProfile){0};
    for (uint32_t i = 0; i < node->input_count; i++) clear_profiles(node->inputs[i]);
}

static Status prepare(Query *query, Plan *plan, Error *error) {
    Arena *arena = &query->arena;
    PipelineBuilder builder = {
        .context = {arena, error, &query->options.settings, query->options.interrupted, query->options.timed}};
    Pipeline *last;
    Gather *gather;
    clear_profiles(plan);
    TRY(gather_new(&builder.context, &gather));
    TRY(pipelines_build(&builder, plan, &last));
    last->sink = gather_sink(gather);
    TRY(scheduler_start(arena, &query->options, &builder.pipelines, &query->scheduler));
    query->caller = (Worker){.arena = arena, .waker = scheduler_caller_waker(query->scheduler)};
    query->results = gather_producer(gather);
    return query->results->ops->attach(query->results, &query->caller, &query->reader);
}

Status query_start(Plan *plan, const QueryOptions *options, Error *error, Query **out) {
    Arena arena;
    Query *query;
    arena_init(&arena, options->budget);
    TRY(ARENA_NEW(&arena, &query));
    query->arena = arena;
    query->options = *options;
    Status status = prepare(query, plan, error);
    if (status == STATUS_OK)
        *out = query;
    else
        query_destroy(query);
    return status;
}

Status query_next(Query *query, Error *error, Batch *out) {
    query->caller.error = error;
    Status status = scheduler_check(query->scheduler, error);
    while (status == STATUS_OK && (status = query->results->ops->next(query->reader, out)) == STATUS_BLOCKED)
        status = scheduler_work_until_woken(query->scheduler, error);
    if (status != STATUS_OK) scheduler_stop(query->scheduler);
    return status;
}

void query_destroy(Query *query) {
    if (!query) return;
    Arena arena = query->arena;
    arena_destroy(&arena);
}
