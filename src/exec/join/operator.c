/* exec/join/operator.c: the right side runs first. It fills a table that all workers then probe in place, as a stage of
 * the left side's pipeline; or both sides fill hash exchanges, and partitioned.c joins those. */
#include "exec/join/operator.h"

#include "exec/exchange/hash.h"
#include "exec/jobs.h"
#include "exec/join/filters.h"
#include "exec/join/partitioned.h"
#include "exec/join/probe.h"
#include "exec/projection.h"

#define TAIL_MORSEL_BATCHES 16

typedef struct SharedJoin {
    Sink sink;
    Transform transform;
    Producer tail; /* of the right rows that come out after the last probe */
    JoinTable *table;
} SharedJoin;

typedef struct Filler {
    JoinTable *table;
    uint32_t slot;
    Arena *scratch;
    Projection exprs;
} Filler;

static Status attach_filler(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    Filler filler = {.table = ((SharedJoin *)sink)->table, .slot = slot};
    const JoinShape *shape = filler.table->shape;
    TRY(arena_new_child(worker->arena, &filler.scratch));
    TRY(projection_init(worker, shape->right_exprs.items, shape->right_exprs.count, shape->node->inputs[1],
                        &filler.exprs));
    return ARENA_COPY(worker->arena, &filler, 1, (Filler **)out);
}

static Status fill(SinkLocal *local, const Batch *in, uint64_t morsel) {
    (void)morsel;
    const Filler *filler = (const Filler *)local;
    Batch rows;
    arena_reset(filler->scratch);
    TRY(projection_run(&filler->exprs, filler->scratch, in, &rows));
    return join_table_add(filler->table, filler->slot, filler->scratch, &rows);
}

typedef struct StepJobs {
    JoinTable *table;
    TableStep step;
} StepJobs;

static Status begin_step(void *context, Error *error, uint64_t *out) {
    const StepJobs *jobs = context;
    return join_table_begin(jobs->table, jobs->step, error, out);
}

static Status run_step(void *context, Arena *scratch, Error *error, uint64_t index) {
    (void)error;
    const StepJobs *jobs = context;
    return join_table_run(jobs->table, jobs->step, scratch, index);
}

static Status attach_prober(Transform *transform, Worker *worker, TransformLocal **out) {
    return prober_new(CONTAINER_OF(transform, SharedJoin, transform)->table, worker, (Prober **)out);
}

static Status probe(TransformLocal *local, const Batch *in, Batch *out, Flow *flow) {
    return prober_apply((Prober *)local, in, out, flow);
}

typedef struct TailCursor {
    Prober *prober;
    uint64_t batch_rows;
    uint64_t next_batch, end_batch;
} TailCursor;

static Status start_tail(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    const JoinTable *table = CONTAINER_OF(producer, SharedJoin, tail)->table;
    uint64_t morsel_rows = (uint64_t)table->shape->batch_rows * TAIL_MORSEL_BATCHES;
    *morsel_count = (table->rows.count + morsel_rows - 1) / morsel_rows;
    return STATUS_OK;
}

static Status attach_tail(Producer *producer, Worker *worker, ProducerLocal **out) {
    TailCursor cursor = {.batch_rows = worker->batch_rows};
    TRY(prober_new(CONTAINER_OF(producer, SharedJoin, tail)->table, worker, &cursor.prober));
    return ARENA_COPY(worker->arena, &cursor, 1, (TailCursor **)out);
}

static Status seek_tail(ProducerLocal *local, uint64_t morsel) {
    TailCursor *cursor = (TailCursor *)local;
    cursor->next_batch = morsel * TAIL_MORSEL_BATCHES;
    cursor->end_batch = cursor->next_batch + TAIL_MORSEL_BATCHES;
    return STATUS_OK;
}

static Status next_of_tail(ProducerLocal *local, Batch *out) {
    TailCursor *cursor = (TailCursor *)local;
    if (cursor->next_batch == cursor->end_batch) return STATUS_DONE;
    return prober_finish(cursor->prober, cursor->next_batch++ * cursor->batch_rows, out);
}

static Status add_tail(PipelineBuilder *builder, Plan *node, SharedJoin *join, Pipeline **pipeline) {
    Pipeline *parts[2] = {*pipeline};
    TRY(pipelines_add(builder, &join->tail, &node->profile, &parts[1]));
    return pipelines_concat(builder, parts, 2, true, pipeline);
}

/* `*last` gives the right rows, and becomes the pipeline that completes the table. */
static Status build_table(PipelineBuilder *builder, Plan *node, SharedJoin *join, Pipeline **last) {
    const JoinShape *shape = join->table->shape;
    (*last)->sink = &join->sink;
    (*last)->sink_profile = &node->profile;
    for (TableStep step = 0; step < TABLE_STEP_COUNT; step++) {
        if (step == STEP_SORT && !shape->inequality_count) continue;
        StepJobs *jobs;
        TRY(ARENA_COPY(builder->context.arena, (&(StepJobs){join->table, step}), 1, &jobs));
        TRY(jobs_add(builder, (Jobs){jobs, begin_step, run_step}, &node->profile, last));
    }
    return STATUS_OK;
}

static Status build_shared(PipelineBuilder *builder, Plan *node, const JoinShape *shape, Pipeline **out) {
    static const SinkOps sink_ops = {.attach = attach_filler, .consume = fill};
    static const TransformOps transform_ops = {.attach = attach_prober, .apply = probe};
    static const ProducerOps tail_ops = {start_tail, attach_tail, seek_tail, next_of_tail};
    Arena *arena = builder->context.arena;
    SharedJoin *join;
    Pipeline *right;
    TRY(ARENA_COPY(arena, (&(SharedJoin){{&sink_ops}, {&transform_ops}, {&tail_ops}, NULL}), 1, &join));
    TRY(join_table_new(arena, shape, builder->context.settings->threads, &join->table));
    TRY(pipelines_build(builder, node->inputs[1], &right));
    TRY(join_filters_collect(builder, node, right));
    TRY(build_table(builder, node, join, &right));
    TRY(pipelines_build(builder, node->inputs[0], out));
    TRY(pipelines_order(builder, right, *out));
    TRY(pipelines_add_stage(builder, *out, &join->transform, &node->profile));
    return join_tracks_right(node->join.kind) ? add_tail(builder, node, join, out) : STATUS_OK;
}

static Status build_partitioned(PipelineBuilder *builder, Plan *node, const JoinShape *shape, Pipeline **out) {
    uint32_t partition_bits = hash_exchange_bits(&builder->context, node->inputs[1]);
    Producer *sides[2], *producer;
    Pipeline *fillers[2];
    for (size_t side = 2; side--;) {
        Plan *exchange = node->inputs[side];
        TRY(pipelines_build(builder, exchange->inputs[0], &fillers[side]));
        if (side) TRY(join_filters_collect(builder, node, fillers[side]));
        TRY(hash_exchange_new(&builder->context, exchange, partition_bits, &fillers[side]->sink, &sides[side]));
        fillers[side]->sink_profile = &exchange->profile;
    }
    TRY(partitioned_join_new(builder->context.arena, shape, sides[0], sides[1], &producer));
    TRY(pipelines_add(builder, producer, &node->profile, out));
    TRY(pipelines_order(builder, fillers[0], *out));
    return pipelines_order(builder, fillers[1], *out);
}

Status join_build(PipelineBuilder *builder, Plan *node, Pipeline **out) {
    const JoinShape *shape;
    TRY(join_shape_new(&builder->context, node, &shape));
    return (node->join.method == JOIN_PARTITIONED ? build_partitioned : build_shared)(builder, node, shape, out);
}
