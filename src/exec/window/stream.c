#include "exec/window/stream.h"

#include "exec/gather.h"

typedef struct Numbering {
    Transform transform;
    const Plan *node;
} Numbering;

typedef struct Numberer {
    uint32_t passed_count;
    uint32_t *positions; /* in the input, of the columns passed on */
    Batch batch;
    Vector numbers;
    int64_t last_number;
} Numberer;

static Status attach(Transform *transform, Worker *worker, TransformLocal **out) {
    const Plan *node = ((Numbering *)transform)->node, *input = node->inputs[0];
    Numberer *numberer;
    TRY(ARENA_NEW(worker->arena, &numberer));
    *out = (TransformLocal *)numberer;
    numberer->passed_count = node->column_count - node->window.call_count;
    TRY(ARENA_ARRAY(worker->arena, numberer->passed_count, &numberer->positions));
    for (uint32_t i = 0; i < numberer->passed_count; i++)
        numberer->positions[i] = column_position(input->columns, input->column_count, node->columns[i].id);
    numberer->batch.column_count = node->column_count;
    TRY(ARENA_ARRAY(worker->arena, node->column_count, &numberer->batch.columns));
    return vector_new(worker->arena, type_of(TYPE_BIGINT), worker->batch_rows, &numberer->numbers);
}

static Status apply(TransformLocal *local, const Batch *in, Batch *out, Flow *flow) {
    Numberer *numberer = (Numberer *)local;
    int64_t *numbers = numberer->numbers.data, first = numberer->last_number + 1;
    for (int64_t i = 0, count = in->row_count; i < count; i++) numbers[i] = first + i;
    numberer->last_number += in->row_count;
    *flow = FLOW_NEEDS_INPUT;
    *out = numberer->batch;
    out->row_count = numberer->numbers.count = in->row_count;
    for (uint32_t i = 0; i < out->column_count; i++)
        out->columns[i] = i < numberer->passed_count ? in->columns[numberer->positions[i]] : numberer->numbers;
    return STATUS_OK;
}

Status window_build_streaming(PipelineBuilder *builder, Plan *node, Pipeline *input, Pipeline **out) {
    static const TransformOps ops = {.attach = attach, .apply = apply};
    Arena *arena = builder->context.arena;
    Gather *gather;
    Numbering *numbering;
    TRY(gather_new(&builder->context, &gather));
    input->sink = gather_sink(gather);
    input->sink_profile = &node->profile;
    TRY(pipelines_add(builder, gather_producer(gather), NULL, out));
    TRY(ARENA_COPY(arena, (&(Numbering){{.ops = &ops}, node}), 1, &numbering));
    return pipelines_add_stage(builder, *out, &numbering->transform, &node->profile);
}
