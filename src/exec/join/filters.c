#include "exec/join/filters.h"

#include "exec/jobs.h"
#include "exec/projection.h"

typedef struct Collector {
    Transform transform;
    const Plan *input;
    const Expr **exprs;
    KeySummary **summaries;
    uint32_t count;
    _Atomic uint32_t next_slot;
} Collector;

typedef struct Local {
    const Collector *collector;
    uint32_t slot;
    Arena *scratch;
    Projection exprs;
} Local;

static Status attach(Transform *transform, Worker *worker, TransformLocal **out) {
    Collector *collector = (Collector *)transform;
    Local local = {.collector = collector, .slot = collector->next_slot++};
    TRY(arena_new_child(worker->arena, &local.scratch));
    TRY(projection_init(worker, collector->exprs, collector->count, collector->input, &local.exprs));
    return ARENA_COPY(worker->arena, &local, 1, (Local **)out);
}

static Status collect(TransformLocal *state, const Batch *in, Batch *out, Flow *flow) {
    const Local *local = (const Local *)state;
    Batch values;
    arena_reset(local->scratch);
    TRY(projection_run(&local->exprs, local->scratch, in, &values));
    for (uint32_t i = 0; i < values.column_count; i++)
        TRY(key_summary_add(local->collector->summaries[i], local->slot, local->scratch, &values.columns[i]));
    *out = *in;
    *flow = FLOW_NEEDS_INPUT;
    return STATUS_OK;
}

static Status count_summaries(void *collector, Error *error, uint64_t *out) {
    (void)error;
    *out = ((Collector *)collector)->count;
    return STATUS_OK;
}

static Status seal_summary(void *collector, Arena *scratch, Error *error, uint64_t index) {
    (void)scratch, (void)error;
    return key_summary_seal(((Collector *)collector)->summaries[index]);
}

Status join_filters_collect(PipelineBuilder *builder, Plan *node, Pipeline *right) {
    static const TransformOps ops = {.attach = attach, .apply = collect};
    Arena *arena = builder->context.arena;
    uint32_t count = node->join.filters.count;
    if (!count) return STATUS_OK;
    Collector *collector;
    TRY(ARENA_NEW(arena, &collector));
    *collector = (Collector){.transform = {&ops}, .input = node->inputs[1], .count = count};
    TRY(ARENA_ARRAY(arena, count, &collector->exprs));
    TRY(ARENA_ARRAY(arena, count, &collector->summaries));
    TRY(pipelines_add_stage(builder, right, &collector->transform, NULL));
    TRY(jobs_add(builder, (Jobs){collector, count_summaries, seal_summary}, &node->profile, &right));
    for (uint32_t i = 0; i < count; i++) {
        const JoinFilter *filter = node->join.filters.items[i];
        collector->exprs[i] = filter->right;
        TRY(key_summary_new(&builder->context, filter, &collector->summaries[i]));
        TRY(LIST_PUSH(arena, &builder->offers, (Offer){filter, right, .summary = collector->summaries[i]}));
    }
    return STATUS_OK;
}
