/* exec/chain.c: level 0 is the producer's output and level i + 1 that of stage i. A run always works on the deepest
 * level whose batch is still wanted, which keeps every batch above it alive. When the producer's morsel has ended, the
 * stages are drained in turn. */
#include "exec/chain.h"

#include "base/cpu.h"

typedef struct Level {
    Batch batch;
    TransformLocal *consumer; /* the stage that reads this level; none at the last, which is the output */
} Level;

typedef struct ChainRun {
    const Chain *chain;
    ProducerLocal *producer;
    Level *levels;
    uint32_t *pending; /* a stack of the levels whose batches are still wanted */
    uint32_t pending_count;
    uint32_t first_open;   /* the levels before this one have had the morsel's last batch */
    uint32_t first_wanted; /* and those before this one are wanted in no morsel */
} ChainRun;

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    return producer_start(((Chain *)producer)->producer, error, morsel_count);
}

Status worker_for_operator(Worker *worker, PlanProfile *profile, Worker **out) {
    *out = worker;
    if (!profile || worker->arena->budget == &profile->memory) return STATUS_OK;
    TRY(ARENA_COPY(worker->arena, worker, 1, out));
    return arena_new_child_of(worker->arena, &profile->memory, &(*out)->arena);
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    const Chain *chain = (const Chain *)producer;
    ChainRun *run;
    Worker *own;
    TRY(ARENA_NEW(worker->arena, &run));
    run->chain = chain;
    *out = (ProducerLocal *)run;
    TRY(ARENA_ZEROS(worker->arena, chain->stages.count + 1, &run->levels));
    TRY(ARENA_ARRAY(worker->arena, chain->stages.count + 1, &run->pending));
    TRY(worker_for_operator(worker, chain->producer_profile, &own));
    TRY(chain->producer->ops->attach(chain->producer, own, &run->producer));
    for (uint32_t i = 0; i < chain->stages.count; i++) {
        Transform *transform = chain->stages.items[i].transform;
        TRY(worker_for_operator(worker, chain->stages.items[i].profile, &own));
        TRY(transform->ops->attach(transform, own, &run->levels[i].consumer));
    }
    return STATUS_OK;
}

static PlanProfile *profile_of(const Chain *chain, uint32_t level) {
    if (!chain->timed) return NULL;
    return level ? chain->stages.items[level - 1].profile : chain->producer_profile;
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    ChainRun *run = (ChainRun *)local;
    run->pending_count = 0;
    run->first_open = run->first_wanted;
    PlanProfile *profile = profile_of(run->chain, 0);
    uint64_t began = profile ? clock_nanos() : 0;
    TRY(producer_seek(run->chain->producer, run->producer, morsel));
    if (profile) profile->nanos += clock_nanos() - began;
    return STATUS_OK;
}

static Status apply_stage(ChainRun *run, uint32_t index) {
    Level *level = &run->levels[index];
    Flow flow = FLOW_NEEDS_INPUT;
    TRY(run->chain->stages.items[index].transform->ops->apply(level->consumer, &level->batch, &level[1].batch, &flow));
    if (flow == FLOW_NEEDS_INPUT) run->pending_count--;
    if (flow == FLOW_FINISHED) {
        run->pending_count = 0;
        run->first_open = run->first_wanted = index + 2;
    }
    return STATUS_OK;
}

/* The next batch of the first open level, from the producer or from a stage whose input has ended. */
static Status draw(ChainRun *run) {
    Level *level = &run->levels[run->first_open];
    Status status = STATUS_DONE;
    if (!run->first_open) {
        status = run->chain->producer->ops->next(run->producer, &level->batch);
    } else {
        const TransformOps *ops = run->chain->stages.items[run->first_open - 1].transform->ops;
        if (ops->drain) status = ops->drain(level[-1].consumer, &level->batch);
    }
    if (status != STATUS_DONE) return status;
    level->batch.row_count = 0;
    run->first_open++;
    return STATUS_OK;
}

static Status next(ProducerLocal *local, Batch *out) {
    ChainRun *run = (ChainRun *)local;
    uint32_t last = run->chain->stages.count;
    uint32_t level = run->pending_count ? run->pending[run->pending_count - 1] + 1 : run->first_open;
    if (level > last) return STATUS_DONE;
    PlanProfile *profile = profile_of(run->chain, level);
    uint64_t began = profile ? clock_nanos() : 0;
    TRY(run->pending_count ? apply_stage(run, level - 1) : draw(run));
    const Batch *made = &run->levels[level].batch;
    if (profile) {
        profile->nanos += clock_nanos() - began;
        profile->rows += made->row_count;
    }
    if (made->row_count && level < last) run->pending[run->pending_count++] = level;
    *out = level == last ? *made : (Batch){0};
    return STATUS_OK;
}

Chain chain_of(Producer *producer, PlanProfile *profile, bool timed) {
    static const ProducerOps ops = {start, attach, seek, next};
    return (Chain){.base = {&ops}, .producer = producer, .producer_profile = profile, .timed = timed};
}
