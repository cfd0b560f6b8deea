#include "exec/window/steps.h"

typedef struct Task {
    LargePiece *piece;
    uint32_t number;
} Task;

/* A task is a morsel. */
typedef struct StepProducer {
    Producer producer;
    PieceSet *set;
    const LargeStep *step;
    Arena *arena;
    LIST_OF(Task) tasks;
} StepProducer;

typedef struct StepWorker {
    const StepProducer *producer;
    Arena *scratch;
    Error *error;
    Task task;
} StepWorker;

static Status start(Producer *base, Error *error, uint64_t *morsel_count) {
    StepProducer *producer = (StepProducer *)base;
    PieceSet *set = producer->set;
    if (producer->step == large_steps) TRY(set->divide(set, error));
    for (uint32_t i = 0; i < set->pieces.count; i++) {
        uint32_t task_count = 0;
        if (set->large[i]) TRY(producer->step->begin(set->large[i], error, &task_count));
        for (uint32_t number = 0; number < task_count; number++)
            TRY(LIST_PUSH(producer->arena, &producer->tasks, (Task){set->large[i], number}));
    }
    *morsel_count = producer->tasks.count;
    return STATUS_OK;
}

static Status attach(Producer *base, Worker *worker, ProducerLocal **out) {
    StepWorker *local;
    TRY(ARENA_NEW(worker->arena, &local));
    *local = (StepWorker){.producer = (StepProducer *)base, .error = worker->error};
    *out = (ProducerLocal *)local;
    return arena_new_child(worker->arena, &local->scratch);
}

static Status seek(ProducerLocal *base, uint64_t morsel) {
    StepWorker *local = (StepWorker *)base;
    local->task = local->producer->tasks.items[morsel];
    return STATUS_OK;
}

static Status next(ProducerLocal *base, Batch *out) {
    (void)out;
    StepWorker *local = (StepWorker *)base;
    arena_reset(local->scratch);
    TRY(local->producer->step->run(local->task.piece, local->task.number, local->scratch, local->error));
    return STATUS_DONE;
}

static Status attach_to_nothing(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    (void)sink, (void)worker, (void)slot;
    *out = NULL;
    return STATUS_OK;
}

Status steps_build(PipelineBuilder *builder, PieceSet *set, PlanProfile *profile, Pipeline **last) {
    static const ProducerOps producer_ops = {.start = start, .attach = attach, .seek = seek, .next = next};
    static const SinkOps sink_ops = {.attach = attach_to_nothing};
    Arena *arena = builder->context.arena;
    Sink *sink;
    TRY(ARENA_COPY(arena, &(Sink){.ops = &sink_ops}, 1, &sink));
    for (size_t i = 0; i < LARGE_STEP_COUNT; i++) {
        StepProducer *producer;
        Pipeline *pipeline;
        TRY(ARENA_NEW(arena, &producer));
        *producer = (StepProducer){.producer = {&producer_ops}, .set = set, .step = &large_steps[i]};
        TRY(arena_new_child(arena, &producer->arena));
        TRY(pipelines_add(builder, &producer->producer, profile, &pipeline));
        pipeline->sink = sink;
        TRY(pipelines_order(builder, *last, pipeline));
        *last = pipeline;
    }
    return STATUS_OK;
}
