#include "exec/jobs.h"

typedef struct JobProducer {
    Producer base;
    Jobs jobs;
} JobProducer;

typedef struct Cursor {
    const Jobs *jobs;
    Arena *scratch;
    Error *error;
} Cursor;

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    const Jobs *jobs = &((JobProducer *)producer)->jobs;
    return jobs->count(jobs->context, error, morsel_count);
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    Cursor *cursor;
    TRY(ARENA_NEW(worker->arena, &cursor));
    cursor->jobs = &((JobProducer *)producer)->jobs;
    cursor->error = worker->error;
    *out = (ProducerLocal *)cursor;
    return arena_new_child(worker->arena, &cursor->scratch);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Cursor *cursor = (Cursor *)local;
    arena_reset(cursor->scratch);
    return cursor->jobs->run(cursor->jobs->context, cursor->scratch, cursor->error, morsel);
}

static Status next(ProducerLocal *local, Batch *out) {
    (void)local, (void)out;
    return STATUS_DONE;
}

static Status attach_idle(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    (void)sink, (void)worker, (void)slot;
    *out = NULL;
    return STATUS_OK;
}

Status jobs_add(PipelineBuilder *builder, Jobs jobs, PlanProfile *profile, Pipeline **last) {
    static const ProducerOps ops = {start, attach, seek, next};
    static const SinkOps idle_ops = {.attach = attach_idle};
    static Sink idle = {&idle_ops};
    Pipeline *before = *last;
    JobProducer *producer;
    TRY(ARENA_COPY(builder->context.arena, (&(JobProducer){{&ops}, jobs}), 1, &producer));
    TRY(pipelines_add(builder, &producer->base, profile, last));
    (*last)->sink = &idle;
    return pipelines_order(builder, before, *last);
}
