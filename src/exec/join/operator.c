/* exec/join/operator.c: the right side runs first. It fills a table that all workers then probe in place, as a stage of
 * the left side's pipeline. If the table turns out not to fit, or the plan says so, the join is divided (inputs.h): the
 * left side runs into partitions too, and partitioned.c joins those.
 *
 * Pipelines are laid out before that is known, so there are some for both courses, and those of the one that is not
 * taken have no morsels (choice.h):
 *
 *     right -> table steps -> [left, to divide] -> [partitions, to put back] -> left + probe, or the divided rows */
#include "exec/join/operator.h"

#include "exec/jobs.h"
#include "exec/join/choice.h"
#include "exec/join/filters.h"
#include "exec/join/partitioned.h"
#include "exec/join/probe.h"
#include "exec/join/restore.h"

#define TAIL_MORSEL_BATCHES 16

typedef struct SharedJoin {
    Transform transform;
    Producer tail; /* of the right rows that come out after the last probe */
    JoinTable *table;
} SharedJoin;

typedef struct StepJobs {
    JoinInputs *inputs;
    TableStep step;
} StepJobs;

static Status begin_step(void *context, Error *error, uint64_t *out) {
    const StepJobs *jobs = context;
    *out = 0;
    if (jobs->step == STEP_CLEAR) join_inputs_end_right(jobs->inputs);
    return jobs->inputs->is_divided ? STATUS_OK : join_table_begin(jobs->inputs->table, jobs->step, error, out);
}

static Status run_step(void *context, Arena *scratch, Error *error, uint64_t index) {
    (void)error;
    const StepJobs *jobs = context;
    return join_table_run(jobs->inputs->table, jobs->step, scratch, index);
}

static Status attach_prober(Transform *transform, Worker *worker, TransformLocal **out) {
    return prober_new(CONTAINER_OF(transform, SharedJoin, transform)->table, worker, NULL, (Prober **)out);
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
    TRY(prober_new(CONTAINER_OF(producer, SharedJoin, tail)->table, worker, NULL, &cursor.prober));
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

/* Make `*pipeline`, which gives the left rows, one that probes the table with them. */
static Status add_probe(PipelineBuilder *builder, Plan *node, JoinTable *table, Pipeline **pipeline) {
    static const TransformOps transform_ops = {.attach = attach_prober, .apply = probe};
    static const ProducerOps tail_ops = {start_tail, attach_tail, seek_tail, next_of_tail};
    SharedJoin *join;
    TRY(ARENA_COPY(builder->context.arena, (&(SharedJoin){{&transform_ops}, {&tail_ops}, table}), 1, &join));
    TRY(pipelines_add_stage(builder, *pipeline, &join->transform, &node->profile));
    if (!join_tracks_right(node->join.kind)) return STATUS_OK;
    Pipeline *parts[2] = {*pipeline};
    TRY(pipelines_add(builder, &join->tail, &node->profile, &parts[1]));
    return pipelines_concat(builder, parts, 2, true, pipeline);
}

/* `*last` gives the right rows, and becomes the pipeline that completes the table. */
static Status add_steps(PipelineBuilder *builder, Plan *node, JoinInputs *inputs, Pipeline **last) {
    for (TableStep step = 0; step < TABLE_STEP_COUNT; step++) {
        if (step == STEP_SORT && !inputs->shape->inequality_count) continue;
        StepJobs *jobs;
        TRY(ARENA_COPY(builder->context.arena, (&(StepJobs){inputs, step}), 1, &jobs));
        TRY(jobs_add(builder, (Jobs){jobs, begin_step, run_step}, &node->profile, last));
    }
    return STATUS_OK;
}

static void pour(Pipeline *pipeline, Sink *sink, Plan *node) {
    pipeline->sink = sink;
    pipeline->sink_profile = &node->profile;
}

/* Make `*producer` one whose memory is the node's; and its time and rows, if `timed`. */
static Status account(Arena *arena, Plan *node, bool timed, Producer **producer) {
    Chain chain = chain_of(*producer, &node->profile, timed), *kept;
    TRY(ARENA_COPY(arena, &chain, 1, &kept));
    *producer = &kept->base;
    return STATUS_OK;
}

/* Add a pipeline that starts when `*last` has ended, and make it the last. */
static Status add_choice(PipelineBuilder *builder, JoinInputs *inputs, ChoiceRole role, Producer *if_whole,
                         Producer *if_divided, Pipeline **last) {
    Pipeline *before = *last;
    Producer *choice;
    TRY(join_choice_new(builder->context.arena, inputs, role, if_whole, if_divided, &choice));
    TRY(pipelines_add(builder, choice, NULL, last));
    return pipelines_order(builder, before, *last);
}

/* The rows of the join, should it be divided, once `*last` has ended. */
static Status add_divided(PipelineBuilder *builder, Plan *node, JoinInputs *inputs, Pipeline **last, Producer **out) {
    Arena *arena = builder->context.arena;
    Sink *restorer;
    TRY(partitioned_join_new(arena, inputs, out));
    TRY(account(arena, node, builder->context.timed, out));
    if (!node->join.keeps) return STATUS_OK;
    TRY(add_choice(builder, inputs, CHOICE_MIDDLE, NULL, *out, last));
    TRY(join_restore_new(&builder->context, node, &restorer, out));
    pour(*last, restorer, node);
    return account(arena, node, false, out);
}

static Status build_shared(PipelineBuilder *builder, Plan *node, JoinInputs *inputs, Pipeline **last) {
    Pipeline *probing;
    Chain *left;
    Producer *divided;
    TRY(pipelines_build(builder, node->inputs[1], last));
    TRY(join_filters_collect(builder, node, *last));
    pour(*last, &inputs->sinks[SIDE_RIGHT], node);
    TRY(add_steps(builder, node, inputs, last));
    TRY(pipelines_build(builder, node->inputs[0], &probing));
    TRY(ARENA_COPY(builder->context.arena, &probing->chain, 1, &left));
    TRY(add_probe(builder, node, inputs->table, &probing));
    TRY(add_choice(builder, inputs, CHOICE_LEFT, NULL, &left->base, last));
    pour(*last, &inputs->sinks[SIDE_LEFT], node);
    probing->host = *last; /* whatever the left side waits for, it does there, in either course */
    (*last)->awaited_count += probing->awaited_count;
    TRY(add_divided(builder, node, inputs, last, &divided));
    return add_choice(builder, inputs, CHOICE_OUTPUT, &probing->chain.base, divided, last);
}

/* Within one process the join is its own two exchanges. */
static Status build_partitioned(PipelineBuilder *builder, Plan *node, JoinInputs *inputs, Pipeline **out) {
    Pipeline *sides[2];
    Producer *producer;
    for (size_t side = 2; side--;) {
        Plan *exchange = node->inputs[side];
        TRY(pipelines_build(builder, exchange->inputs[0], &sides[side]));
        if (side == SIDE_RIGHT) TRY(join_filters_collect(builder, node, sides[side]));
        TRY(pipelines_count_rows(builder, sides[side], exchange));
        pour(sides[side], &inputs->sinks[side], node);
    }
    TRY(partitioned_join_new(builder->context.arena, inputs, &producer));
    TRY(pipelines_add(builder, producer, &node->profile, out));
    TRY(pipelines_order(builder, sides[SIDE_LEFT], *out));
    return pipelines_order(builder, sides[SIDE_RIGHT], *out);
}

Status join_build(PipelineBuilder *builder, Plan *node, Pipeline **out) {
    const JoinShape *shape;
    JoinInputs *inputs;
    TRY(join_shape_new(&builder->context, node, &shape));
    TRY(join_inputs_new(&builder->context, shape, &inputs));
    return (node->join.method == JOIN_PARTITIONED ? build_partitioned : build_shared)(builder, node, inputs, out);
}
