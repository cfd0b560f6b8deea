/* exec/pipeline.c: a worker's progress is kept as data rather than on the stack, so that it can pause anywhere.
 *
 * Level 0 is the producer's output and level i + 1 that of stage i. The run always works on the deepest level whose
 * batch is still wanted, which keeps every batch above it alive. */
#include "exec/pipeline.h"

#include "base/cpu.h"

typedef struct Level {
    Batch batch;
    TransformLocal *consumer; /* the stage that reads this level; none at the last, which the sink reads */
} Level;

typedef enum Phase { PHASE_SEEK, PHASE_PRODUCE, PHASE_END_MORSEL, PHASE_FINISH } Phase;

struct PipelineRun {
    Pipeline *pipeline;
    ProducerLocal *producer;
    SinkLocal *sink;
    Level *levels;
    uint32_t *pending; /* a stack of the levels whose batches are still wanted */
    uint32_t pending_count;
    Phase phase; /* what comes when none is */
    uint64_t morsel;
    bool timed;
};

Status pipeline_start(Pipeline *pipeline, Error *error) {
    Producer *producer = pipeline->producer;
    pipeline->morsel_count = 1;
    return producer->ops->start ? producer->ops->start(producer, error, &pipeline->morsel_count) : STATUS_OK;
}

Status pipeline_attach(Pipeline *pipeline, Worker *worker, uint32_t slot, bool timed, PipelineRun **out) {
    PipelineRun run = {.pipeline = pipeline, .timed = timed};
    TRY(ARENA_ZEROS(worker->arena, pipeline->stages.count + 1, &run.levels));
    TRY(ARENA_ARRAY(worker->arena, pipeline->stages.count + 1, &run.pending));
    TRY(pipeline->producer->ops->attach(pipeline->producer, worker, &run.producer));
    for (uint32_t i = 0; i < pipeline->stages.count; i++) {
        Transform *transform = pipeline->stages.items[i].transform;
        TRY(transform->ops->attach(transform, worker, &run.levels[i].consumer));
    }
    TRY(pipeline->sink->ops->attach(pipeline->sink, worker, slot, &run.sink));
    return ARENA_COPY(worker->arena, &run, 1, out);
}

static void offer_level(PipelineRun *run, uint32_t level, PlanProfile *profile) {
    uint32_t row_count = run->levels[level].batch.row_count;
    if (row_count) run->pending[run->pending_count++] = level;
    if (run->timed && profile) profile->rows += row_count;
}

static void stop_input(PipelineRun *run, Phase phase) {
    run->pipeline->satisfied = true;
    run->pending_count = 0;
    run->phase = phase;
}

static Status apply_stage(PipelineRun *run, uint32_t index) {
    const Stage *stage = &run->pipeline->stages.items[index];
    Level *level = &run->levels[index];
    Flow flow = FLOW_NEEDS_INPUT;
    TRY(stage->transform->ops->apply(level->consumer, &level->batch, &level[1].batch, &flow));
    if (flow == FLOW_NEEDS_INPUT) run->pending_count--;
    if (flow == FLOW_FINISHED) stop_input(run, PHASE_END_MORSEL);
    offer_level(run, index + 1, stage->profile);
    return STATUS_OK;
}

static Status sink_answered(PipelineRun *run, Status status) {
    if (status != STATUS_DONE) return status;
    stop_input(run, PHASE_FINISH);
    return STATUS_OK;
}

static Status feed_sink(PipelineRun *run, const Batch *batch) {
    Status status = run->pipeline->sink->ops->consume(run->sink, batch, run->morsel);
    if (status == STATUS_OK) run->pending_count--;
    return sink_answered(run, status);
}

static Status advance_producer(PipelineRun *run) {
    Pipeline *pipeline = run->pipeline;
    if (run->phase == PHASE_SEEK) {
        run->morsel = pipeline->next_morsel++;
        run->phase = run->morsel < pipeline->morsel_count && !pipeline->satisfied ? PHASE_PRODUCE : PHASE_FINISH;
        bool must_seek = run->phase == PHASE_PRODUCE && pipeline->producer->ops->seek;
        return must_seek ? pipeline->producer->ops->seek(run->producer, run->morsel) : STATUS_OK;
    }
    Status status =
        pipeline->satisfied ? STATUS_DONE : pipeline->producer->ops->next(run->producer, &run->levels->batch);
    if (status == STATUS_OK) offer_level(run, 0, pipeline->producer_profile);
    if (status != STATUS_DONE) return status;
    run->phase = PHASE_END_MORSEL;
    return STATUS_OK;
}

static Status advance_sink(PipelineRun *run) {
    const SinkOps *ops = run->pipeline->sink->ops;
    if (run->phase == PHASE_FINISH) {
        if (ops->finish) TRY(ops->finish(run->sink));
        return STATUS_DONE;
    }
    Status status = ops->end_morsel ? ops->end_morsel(run->sink, run->morsel) : STATUS_OK;
    if (status == STATUS_OK) run->phase = PHASE_SEEK;
    return sink_answered(run, status);
}

static bool is_fault_in_rows(Status status) {
    return status > STATUS_BLOCKED && status != STATUS_MEMORY && status != STATUS_CANCELLED;
}

Status pipeline_advance(PipelineRun *run) {
    Pipeline *pipeline = run->pipeline;
    uint64_t began = run->timed ? clock_nanos() : 0;
    PlanProfile *profile = pipeline->sink_profile;
    Status status;
    if (run->pending_count) {
        uint32_t level = run->pending[run->pending_count - 1];
        bool is_last = level == pipeline->stages.count;
        if (!is_last) profile = pipeline->stages.items[level].profile;
        status = is_last ? feed_sink(run, &run->levels[level].batch) : apply_stage(run, level);
    } else if (run->phase == PHASE_SEEK || run->phase == PHASE_PRODUCE) {
        profile = pipeline->producer_profile;
        status = advance_producer(run);
    } else {
        status = advance_sink(run);
    }
    if (run->timed && profile) profile->nanos += clock_nanos() - began;
    bool may_defer = is_fault_in_rows(status) && pipeline->sink->ops->defer_failure;
    return may_defer ? pipeline->sink->ops->defer_failure(run->sink, run->morsel, status) : status;
}
