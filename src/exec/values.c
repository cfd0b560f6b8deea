#include "exec/values.h"

#include "expr/evaluate.h"

typedef struct ValuesProducer {
    Producer producer;
    const Plan *node;
} ValuesProducer;

typedef struct Cursor {
    const Plan *node;
    Worker *worker;
    Arena *scratch;
    uint32_t next_row;
} Cursor;

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    Cursor *cursor;
    TRY(ARENA_NEW(worker->arena, &cursor));
    *cursor = (Cursor){.node = ((ValuesProducer *)producer)->node, .worker = worker};
    *out = (ProducerLocal *)cursor;
    return arena_new_child(worker->arena, &cursor->scratch);
}

static Status next(ProducerLocal *local, Batch *out) {
    Cursor *cursor = (Cursor *)local;
    const Plan *node = cursor->node;
    Arena *scratch = cursor->scratch;
    arena_reset(scratch);
    uint32_t count = MIN(node->values.row_count - cursor->next_row, cursor->worker->batch_rows);
    if (!count) return STATUS_DONE;
    *out = (Batch){.column_count = node->column_count, .row_count = count};
    Value *values;
    TRY(ARENA_ARRAY(scratch, count, &values));
    TRY(ARENA_ARRAY(scratch, node->column_count, &out->columns));
    for (uint32_t column = 0; column < node->column_count; column++) {
        for (uint32_t i = 0; i < count; i++) {
            const Expr *cell = node->values.cells[(size_t)(cursor->next_row + i) * node->column_count + column];
            TRY(expr_evaluate_constant(scratch, cursor->worker->error, cell, &values[i]));
        }
        TRY(vector_from_values(scratch, node->columns[column].type, values, count, &out->columns[column]));
    }
    cursor->next_row += count;
    return STATUS_OK;
}

Status values_producer_new(const ExecContext *context, const Plan *node, Producer **out) {
    static const ProducerOps ops = {.attach = attach, .next = next};
    ValuesProducer *values;
    TRY(ARENA_COPY(context->arena, (&(ValuesProducer){{&ops}, node}), 1, &values));
    *out = &values->producer;
    return STATUS_OK;
}
