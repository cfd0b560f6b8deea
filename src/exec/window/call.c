#include "exec/window/call.h"

#include "exec/window/aggregate.h"
#include "exec/window/pick.h"
#include "exec/window/rank.h"
#include "exec/window/slider.h"

static Status locate(const WindowCall *call, Error *error, Status status) {
    if (status != STATUS_OK) error_locate(error, call->call.span);
    return status;
}

Status call_index_open(Piece *piece, uint32_t call, const Workbench *bench) {
    CallIndex *index = &piece->indexes[call];
    const CallLanes *lanes = &piece->layout->calls[call];
    index->call = &piece->layout->window->calls[call];
    if (index->call->function) return index->call->ignores_nulls ? pick_index(piece, lanes, bench, index) : STATUS_OK;
    return locate(index->call, bench->error, aggregate_index_open(piece, index->call, lanes, bench, &index->aggregate));
}

Status call_index_fill(const CallIndex *index, const Workbench *bench, uint32_t first, uint32_t count) {
    if (!index->aggregate) return STATUS_OK;
    return locate(index->call, bench->error, aggregate_index_fill(index->aggregate, bench, first, count));
}

Status call_index_seal(const CallIndex *index, const Workbench *bench) {
    if (!index->aggregate) return STATUS_OK;
    return locate(index->call, bench->error, aggregate_index_seal(index->aggregate, bench));
}

Status stretch_peers(const Stretch *stretch, uint32_t order_count, Spans *out) {
    Spans *peers = &stretch->peers[order_count];
    if (!peers->starts) {
        TRY(spans_new(stretch->scratch, stretch->count, peers));
        marks_runs(&stretch->piece->peers[order_count], stretch->first, stretch->count, *peers);
    }
    *out = *peers;
    return STATUS_OK;
}

Status stretch_evaluate(const Stretch *stretch, Evaluator *evaluator, Vector *out) {
    TRY(evaluator_run(evaluator, stretch->scratch, stretch->columns, NULL, stretch->count, out));
    return vector_flatten(stretch->scratch, out, out);
}

static Status new_evaluator(const Layout *layout, Worker *worker, const Expr *expr, Evaluator **out) {
    if (!expr) return STATUS_OK;
    return evaluator_new(worker->arena, worker->error, expr, layout->columns.items, layout->columns.count, out);
}

Status call_runner_init(const Layout *layout, uint32_t position, Worker *worker, CallRunner *out) {
    const WindowCall *call = &layout->window->calls[position];
    *out = (CallRunner){.call = call, .lanes = &layout->calls[position], .position = position};
    TRY(new_evaluator(layout, worker, call->frame.start.offset, &out->start_offset));
    TRY(new_evaluator(layout, worker, call->frame.end.offset, &out->end_offset));
    if (!call->function) return slider_new(worker->arena, &out->slider);
    uint32_t count_at = window_kind_picks_value(call->function->kind);
    if (call->call.arg_count > count_at) TRY(new_evaluator(layout, worker, call->call.args[count_at], &out->count));
    return call->call.arg_count > 2 ? new_evaluator(layout, worker, call->call.args[2], &out->fallback) : STATUS_OK;
}

Status call_run(const CallRunner *runner, const Stretch *stretch, Vector *out) {
    WindowKind kind = window_call_kind(runner->call);
    Status status = kind == WINDOW_AGGREGATE        ? aggregate_run(runner, stretch, out)
                    : window_kind_picks_value(kind) ? pick_run(runner, stretch, out)
                                                    : rank_run(runner, stretch, out);
    return locate(runner->call, stretch->error, status);
}
