#include "exec/exchange/build.h"

#include "exec/exchange/hash.h"
#include "exec/exchange/local.h"
#include "exec/exchange/merge.h"
#include "exec/gather.h"
#include "plan/properties.h"

#define ENOUGH_BATCHES_PER_THREAD 64

/* Workers take a parallel producer's morsels as they become free, so with plenty of those the rows are dealt already.
 * Nor is there anything to deal in one batch, or any gain where the rows meet a single other. */
static bool needs_dealing(const ExecContext *context, const Plan *node) {
    const Settings *settings = context->settings;
    uint64_t batch_count = plan_row_estimate(node) / settings->batch_size;
    if (settings->threads == 1 || !batch_count || node->exchange.is_idle) return false;
    return plan_is_serial(node->inputs[0]) || batch_count < (uint64_t)settings->threads * ENOUGH_BATCHES_PER_THREAD;
}

static Status build_idle(PipelineBuilder *builder, Plan *node, Pipeline **out) {
    TRY(pipelines_build(builder, node->inputs[0], out));
    return pipelines_count_rows(builder, *out, node);
}

Status exchange_build(PipelineBuilder *builder, Plan *node, Pipeline **out) {
    const ExecContext *context = &builder->context;
    ExchangeKind kind = node->exchange.kind;
    Sink *sink = NULL;
    Producer *producer = NULL;
    switch (kind) {
    case EXCHANGE_BROADCAST: return build_idle(builder, node, out); /* Threads share the join's table. */
    case EXCHANGE_GATHER: {
        Gather *gather;
        TRY(gather_new(context, &gather));
        sink = gather_sink(gather);
        producer = gather_producer(gather);
        break;
    }
    case EXCHANGE_HASH: TRY(hash_exchange_new(context, node, &sink, &producer)); break;
    case EXCHANGE_MERGE: TRY(merge_exchange_new(context, node, &sink, &producer)); break;
    case EXCHANGE_LOCAL_PASSTHROUGH:
    case EXCHANGE_LOCAL_HASH:
        if (kind == EXCHANGE_LOCAL_PASSTHROUGH && !needs_dealing(context, node)) return build_idle(builder, node, out);
        TRY(local_exchange_new(context, node, NULL, &sink, &producer));
        break;
    }
    Pipeline *input;
    TRY(pipelines_build_input(builder, node, sink, &input));
    if (kind == EXCHANGE_MERGE) input->worker_count = node->exchange.stream_count;
    TRY(pipelines_add(builder, producer, kind == EXCHANGE_HASH ? NULL : &node->profile, out));
    return kind == EXCHANGE_HASH ? pipelines_order(builder, input, *out) : STATUS_OK;
}
