#include "exec/one_row.h"

typedef struct OneRow {
    Sink sink;
    Producer producer;
    const Plan *node;
    Arena *arena;
    _Atomic uint64_t row_count;
    Batch row;
    bool is_given;
} OneRow;

typedef struct Writer {
    OneRow *one;
    Error *error;
} Writer;

Status one_row_error(Error *error, Span span) {
    error_hint(error, "Aggregate its rows, or add LIMIT 1.");
    return error_at(error, STATUS_VALUE, span, "more than one row was returned by a subquery used as an expression");
}

static Status attach_writer(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    (void)slot;
    return ARENA_COPY(worker->arena, (&(Writer){(OneRow *)sink, worker->error}), 1, (Writer **)out);
}

static Status keep_row(SinkLocal *local, const Batch *in, uint64_t morsel) {
    (void)morsel;
    const Writer *writer = (const Writer *)local;
    OneRow *one = writer->one;
    if (atomic_fetch_add(&one->row_count, in->row_count) + in->row_count > 1)
        return one_row_error(writer->error, one->node->one_row.span);
    return batch_copy(one->arena, in, &one->row);
}

static Status attach_reader(Producer *producer, Worker *worker, ProducerLocal **out) {
    (void)worker;
    *out = (ProducerLocal *)CONTAINER_OF(producer, OneRow, producer);
    return STATUS_OK;
}

static Status give_row(ProducerLocal *local, Batch *out) {
    OneRow *one = (OneRow *)local;
    if (one->is_given) return STATUS_DONE;
    one->is_given = true;
    *out = one->row;
    return STATUS_OK;
}

Status one_row_operator_new(const ExecContext *context, const Plan *node, Sink **sink, Producer **producer) {
    static const SinkOps sink_ops = {.attach = attach_writer, .consume = keep_row};
    static const ProducerOps producer_ops = {.attach = attach_reader, .next = give_row};
    OneRow *one;
    TRY(ARENA_NEW(context->arena, &one));
    *one = (OneRow){{&sink_ops}, {&producer_ops}, node, .row = {.column_count = node->column_count, .row_count = 1}};
    *sink = &one->sink;
    *producer = &one->producer;
    TRY(ARENA_ARRAY(context->arena, node->column_count, &one->row.columns));
    for (uint32_t i = 0; i < node->column_count; i++)
        TRY(vector_nulls(context->arena, node->columns[i].type, 1, &one->row.columns[i]));
    return arena_new_child(context->arena, &one->arena);
}
