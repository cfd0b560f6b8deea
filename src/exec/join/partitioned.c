#include "exec/join/partitioned.h"

#include "exec/join/probe.h"
#include "exec/projection.h"

typedef struct PartitionedJoin {
    Producer base;
    const JoinShape *shape;
    Producer *left, *right;
} PartitionedJoin;

typedef enum Phase { PHASE_FILL, PHASE_INDEX, PHASE_PROBE, PHASE_FINISH } Phase;

typedef struct Cursor {
    const PartitionedJoin *join;
    Worker worker; /* with an arena for one partition */
    Arena *scratch;
    ProducerLocal *left, *right;
    Projection right_exprs;

    Phase phase;
    JoinTable *table;
    TableStep step;
    uint64_t next_job, job_count;
    Prober *prober;
    Batch probing;
    Flow flow;
    uint64_t finished_rows;
} Cursor;

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    const PartitionedJoin *join = (const PartitionedJoin *)producer;
    TRY(producer_start(join->left, error, morsel_count));
    return producer_start(join->right, error, morsel_count);
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    const PartitionedJoin *join = (const PartitionedJoin *)producer;
    const JoinShape *shape = join->shape;
    Cursor cursor = {.join = join, .worker = *worker};
    TRY(arena_new_child(worker->arena, &cursor.worker.arena));
    TRY(arena_new_child(worker->arena, &cursor.scratch));
    TRY(join->left->ops->attach(join->left, worker, &cursor.left));
    TRY(join->right->ops->attach(join->right, worker, &cursor.right));
    TRY(projection_init(worker, shape->right_exprs.items, shape->right_exprs.count, shape->node->inputs[1],
                        &cursor.right_exprs));
    return ARENA_COPY(worker->arena, &cursor, 1, (Cursor **)out);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Cursor *cursor = (Cursor *)local;
    arena_reset(cursor->worker.arena);
    cursor->phase = PHASE_FILL;
    cursor->flow = FLOW_NEEDS_INPUT;
    cursor->finished_rows = 0;
    TRY(producer_seek(cursor->join->left, cursor->left, morsel));
    TRY(producer_seek(cursor->join->right, cursor->right, morsel));
    return join_table_new(cursor->worker.arena, cursor->join->shape, 1, &cursor->table);
}

static Status begin_step(Cursor *cursor, TableStep step) {
    cursor->phase = step < TABLE_STEP_COUNT ? PHASE_INDEX : PHASE_PROBE;
    cursor->step = step;
    cursor->next_job = 0;
    if (cursor->phase == PHASE_PROBE) return prober_new(cursor->table, &cursor->worker, &cursor->prober);
    return join_table_begin(cursor->table, step, cursor->worker.error, &cursor->job_count);
}

static Status fill(Cursor *cursor) {
    Batch rows;
    Status status = cursor->join->right->ops->next(cursor->right, &rows);
    if (status == STATUS_DONE) return begin_step(cursor, STEP_CLEAR);
    if (status != STATUS_OK || !rows.row_count) return status;
    Batch stored;
    TRY(projection_run(&cursor->right_exprs, cursor->scratch, &rows, &stored));
    return join_table_add(cursor->table, 0, cursor->scratch, &stored);
}

static Status probe(Cursor *cursor, Batch *out) {
    if (cursor->flow == FLOW_FINISHED) return STATUS_DONE;
    if (cursor->flow == FLOW_NEEDS_INPUT) {
        Status status = cursor->join->left->ops->next(cursor->left, &cursor->probing);
        if (status == STATUS_DONE && cursor->table->found) {
            cursor->phase = PHASE_FINISH;
            return STATUS_OK;
        }
        if (status != STATUS_OK || !cursor->probing.row_count) return status;
    }
    cursor->flow = FLOW_NEEDS_INPUT;
    return prober_apply(cursor->prober, &cursor->probing, out, &cursor->flow);
}

static Status next(ProducerLocal *local, Batch *out) {
    Cursor *cursor = (Cursor *)local;
    arena_reset(cursor->scratch);
    *out = (Batch){0};
    switch (cursor->phase) {
    case PHASE_FILL: return fill(cursor);
    case PHASE_INDEX:
        if (cursor->next_job == cursor->job_count) return begin_step(cursor, cursor->step + 1);
        return join_table_run(cursor->table, cursor->step, cursor->scratch, cursor->next_job++);
    case PHASE_PROBE: return probe(cursor, out);
    case PHASE_FINISH:
        cursor->finished_rows += cursor->worker.batch_rows;
        return prober_finish(cursor->prober, cursor->finished_rows - cursor->worker.batch_rows, out);
    }
    UNREACHABLE();
}

Status partitioned_join_new(Arena *arena, const JoinShape *shape, Producer *left, Producer *right, Producer **out) {
    static const ProducerOps ops = {start, attach, seek, next};
    PartitionedJoin *join;
    TRY(ARENA_COPY(arena, (&(PartitionedJoin){{&ops}, shape, left, right}), 1, &join));
    *out = &join->base;
    return STATUS_OK;
}
