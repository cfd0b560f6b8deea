#include "exec/build.h"

#include "exec/aggregate/operator.h"
#include "exec/gather.h"
#include "exec/recurse.h"
#include "exec/sort/operator.h"
#include "exec/transforms.h"
#include "exec/values.h"
#include "exec/window/operator.h"

Status pipelines_add(PipelineBuilder *builder, Producer *producer, PlanProfile *profile, Pipeline **out) {
    TRY(ARENA_NEW(builder->context.arena, out));
    (*out)->producer = producer;
    (*out)->producer_profile = profile;
    return LIST_PUSH(builder->context.arena, &builder->pipelines, *out);
}

Status pipelines_order(PipelineBuilder *builder, Pipeline *first, Pipeline *then) {
    then->awaited_count++;
    return LIST_PUSH(builder->context.arena, &first->dependents, then);
}

/* The pipeline that pours the node's input into `sink`. */
static Status build_input(PipelineBuilder *builder, Plan *node, Sink *sink, Pipeline **out) {
    TRY(pipelines_build(builder, node->inputs[0], out));
    (*out)->sink = sink;
    (*out)->sink_profile = &node->profile;
    return STATUS_OK;
}

static Status build_scan(PipelineBuilder *builder, Plan *node, Pipeline **out) {
    const ExecContext *context = &builder->context;
    Source *source = node->scan.source;
    SourceContext scan_context = {.error = context->error, .thread_count = context->settings->threads};
    Producer *producer;
    TRY(arena_new_child(context->arena, &scan_context.arena)); /* The producer may use it when it starts. */
    TRY(source->ops->scan(source, &scan_context, &node->scan.request, &node->profile.scan, &producer));
    return pipelines_add(builder, producer, &node->profile, out);
}

/* Within one process, a partial step, its exchange and its final step are the two ends of one operator. */
static Status build_aggregate(PipelineBuilder *builder, Plan *node, Pipeline **out) {
    bool is_split = node->aggregate.step == AGGREGATE_FINAL;
    Plan *exchange = is_split ? node->inputs[0] : NULL, *first = is_split ? exchange->inputs[0] : node;
    AggregateOperator aggregate;
    Pipeline *input;
    TRY(aggregate_operator_new(&builder->context, first, exchange, &aggregate));
    TRY(build_input(builder, first, aggregate.input, &input));
    TRY(pipelines_add(builder, aggregate.output, &node->profile, out));
    TRY(pipelines_order(builder, input, *out));
    for (uint32_t i = 0; i < aggregate.relay_count; i++) {
        Pipeline *relay;
        TRY(pipelines_add(builder, aggregate.relays[i].producer, NULL, &relay));
        relay->sink = aggregate.relays[i].sink;
        relay->sink_profile = &node->profile;
        TRY(pipelines_order(builder, input, relay));
        TRY(pipelines_order(builder, relay, *out));
        input = relay;
    }
    return STATUS_OK;
}

static Status build_sort(PipelineBuilder *builder, Plan *node, Pipeline **out) {
    Sink *sink;
    Producer *producer;
    Pipeline *input;
    TRY(sort_operator_new(&builder->context, node, &sink, &producer));
    TRY(build_input(builder, node, sink, &input));
    TRY(pipelines_add(builder, producer, &node->profile, out));
    return pipelines_order(builder, input, *out);
}

static Status build_gather(PipelineBuilder *builder, Plan *node, Pipeline **out) {
    assert(node->exchange.kind == EXCHANGE_GATHER);
    Gather *gather;
    Pipeline *input;
    TRY(gather_new(&builder->context, &gather));
    TRY(build_input(builder, node, gather_sink(gather), &input));
    return pipelines_add(builder, gather_producer(gather), &node->profile, out);
}

static void clear_profile(Plan *node) {
    node->profile = (PlanProfile){0};
    if (node->kind == PLAN_AGGREGATE && node->aggregate.step == AGGREGATE_FINAL) {
        clear_profile(node->inputs[0]);
        clear_profile(node->inputs[0]->inputs[0]);
    }
}

Status pipelines_build(PipelineBuilder *builder, Plan *node, Pipeline **out) {
    clear_profile(node);
    switch (node->kind) {
    case PLAN_SCAN: return build_scan(builder, node, out);
    case PLAN_AGGREGATE: return build_aggregate(builder, node, out);
    case PLAN_SORT: return build_sort(builder, node, out);
    case PLAN_EXCHANGE: return build_gather(builder, node, out);
    case PLAN_VALUES: {
        Producer *producer;
        TRY(values_producer_new(&builder->context, node, &producer));
        return pipelines_add(builder, producer, &node->profile, out);
    }
    case PLAN_RECURSE: {
        Producer *producer;
        TRY(recurse_producer_new(&builder->context, node, &producer));
        return pipelines_add(builder, producer, &node->profile, out);
    }
    case PLAN_WINDOW:
        TRY(pipelines_build(builder, node->inputs[0], out));
        return window_build(builder, node, *out, out);
    case PLAN_JOIN:
    case PLAN_UNION:
    case PLAN_ONE_ROW:
    case PLAN_WITH:
    case PLAN_READ: return error_set(builder->context.error, STATUS_UNSUPPORTED, "this operator is not supported");
    case PLAN_FILTER:
    case PLAN_PROJECT:
    case PLAN_LIMIT: {
        Stage stage = {.profile = &node->profile};
        TRY(transform_new(&builder->context, node, &stage.transform));
        TRY(pipelines_build(builder, node->inputs[0], out));
        return LIST_PUSH(builder->context.arena, &(*out)->stages, stage);
    }
    }
    UNREACHABLE();
}
