#include "exec/projection.h"

Status projection_init(Worker *worker, const Expr *const *exprs, uint32_t count, const Plan *input, Projection *out) {
    out->count = count;
    TRY(ARENA_ARRAY(worker->arena, count, &out->evaluators));
    for (uint32_t i = 0; i < count; i++)
        TRY(evaluator_new(worker->arena, worker->error, exprs[i], input->columns, input->column_count,
                          &out->evaluators[i]));
    return STATUS_OK;
}

Status projection_run(const Projection *projection, Arena *scratch, const Batch *in, Batch *out) {
    *out = (Batch){.column_count = projection->count, .row_count = in->row_count};
    TRY(ARENA_ARRAY(scratch, projection->count, &out->columns));
    for (uint32_t i = 0; i < projection->count; i++)
        TRY(evaluator_run(projection->evaluators[i], scratch, in, NULL, in->row_count, &out->columns[i]));
    return STATUS_OK;
}
