#include "exec/transforms.h"

#include "exec/projection.h"

typedef struct PlanTransform {
    Transform transform;
    const Plan *node;
} PlanTransform;

typedef struct Local {
    const Plan *node;
    Arena *scratch;
    union {
        struct {
            Evaluator *condition;
            uint32_t *positions; /* in the input, of the columns passed on */
        } filter;
        Projection projection;
        struct {
            uint64_t to_skip, to_pass;
        } limit;
    };
} Local;

static Status attach(Transform *transform, Worker *worker, TransformLocal **out) {
    const Plan *node = ((PlanTransform *)transform)->node, *input = node->inputs[0];
    Local *local;
    TRY(ARENA_NEW(worker->arena, &local));
    TRY(arena_new_child(worker->arena, &local->scratch));
    local->node = node;
    *out = (TransformLocal *)local;
    switch (node->kind) {
    case PLAN_FILTER:
        TRY(ARENA_ARRAY(worker->arena, node->column_count, &local->filter.positions));
        for (uint32_t i = 0; i < node->column_count; i++)
            local->filter.positions[i] = column_position(input->columns, input->column_count, node->columns[i].id);
        return evaluator_new(worker->arena, worker->error, node->filter.condition, input->columns, input->column_count,
                             &local->filter.condition);
    case PLAN_PROJECT:
        return projection_init(worker, node->project.exprs, node->column_count, input, &local->projection);
    default:
        local->limit.to_skip = node->limit.offset;
        local->limit.to_pass = node->limit.count;
        return STATUS_OK;
    }
}

static Status apply_filter(TransformLocal *state, const Batch *in, Batch *out, Flow *flow) {
    Local *local = (Local *)state;
    Arena *scratch = local->scratch;
    arena_reset(scratch);
    *flow = FLOW_NEEDS_INPUT;
    *out = (Batch){.column_count = local->node->column_count};
    uint32_t *kept;
    TRY(ARENA_ARRAY(scratch, in->row_count, &kept));
    TRY(evaluator_select(local->filter.condition, scratch, in, NULL, in->row_count, kept, &out->row_count));
    if (!out->row_count) return STATUS_OK;
    TRY(ARENA_ARRAY(scratch, out->column_count, &out->columns));
    for (uint32_t i = 0; i < out->column_count; i++) out->columns[i] = in->columns[local->filter.positions[i]];
    return out->row_count < in->row_count ? batch_take(scratch, out, kept, out->row_count, out) : STATUS_OK;
}

static Status apply_project(TransformLocal *state, const Batch *in, Batch *out, Flow *flow) {
    Local *local = (Local *)state;
    arena_reset(local->scratch);
    *flow = FLOW_NEEDS_INPUT;
    return projection_run(&local->projection, local->scratch, in, out);
}

static Status apply_limit(TransformLocal *state, const Batch *in, Batch *out, Flow *flow) {
    Local *local = (Local *)state;
    arena_reset(local->scratch);
    uint32_t first = (uint32_t)MIN(local->limit.to_skip, in->row_count);
    uint32_t count = (uint32_t)MIN(local->limit.to_pass, in->row_count - first);
    local->limit.to_skip -= first;
    local->limit.to_pass -= count;
    if (!local->limit.to_pass) *flow = FLOW_FINISHED;
    return batch_slice(local->scratch, in, first, count, out);
}

static Status attach_identity(Transform *transform, Worker *worker, TransformLocal **out) {
    (void)transform, (void)worker;
    *out = NULL;
    return STATUS_OK;
}

static Status apply_identity(TransformLocal *state, const Batch *in, Batch *out, Flow *flow) {
    (void)state;
    *out = *in;
    *flow = FLOW_NEEDS_INPUT;
    return STATUS_OK;
}

Transform *transform_identity(void) {
    static const TransformOps ops = {.attach = attach_identity, .apply = apply_identity};
    static Transform identity = {&ops};
    return &identity;
}

Status transform_new(const ExecContext *context, const Plan *node, Transform **out) {
    static const TransformOps ops[] = {
        [PLAN_FILTER] = {.attach = attach, .apply = apply_filter},
        [PLAN_PROJECT] = {.attach = attach, .apply = apply_project},
        [PLAN_LIMIT] = {.attach = attach, .apply = apply_limit},
    };
    PlanTransform *transform;
    TRY(ARENA_NEW(context->arena, &transform));
    *transform = (PlanTransform){{&ops[node->kind]}, node};
    *out = &transform->transform;
    return STATUS_OK;
}
