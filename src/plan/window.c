#include "plan/window.h"

Status window_row_number(Arena *arena, WindowCall *out) {
    *out = (WindowCall){.function = window_function_find(STR("row_number"))};
    return window_function_bind(out->function, arena, NULL, NULL, 0, &out->call.kernel.result);
}

static bool edge_equal(const FrameEdge *a, const FrameEdge *b) {
    return a->kind == b->kind && (!a->offset || expr_equal(a->offset, b->offset));
}

bool window_call_equal(const WindowCall *a, const WindowCall *b) {
    return a->function == b->function && a->order_count == b->order_count && a->ignores_nulls == b->ignores_nulls &&
           a->frame.unit == b->frame.unit && a->frame.exclusion == b->frame.exclusion &&
           edge_equal(&a->frame.start, &b->frame.start) && edge_equal(&a->frame.end, &b->frame.end) &&
           aggregate_call_equal(&a->call, &b->call);
}

bool window_can_stream(const Window *window) {
    for (uint32_t i = 0; i < window->call_count; i++)
        if (window_call_kind(&window->calls[i]) != WINDOW_ROW_NUMBER) return false;
    return !window->partition_key_count && !window->order_count;
}

static Status visit_edge(FrameEdge *edge, ExprVisitor *visit, void *context) {
    if (edge->offset) TRY(visit(context, &edge->offset));
    return edge->key ? visit(context, &edge->key) : STATUS_OK;
}

Status window_call_visit_exprs(WindowCall *call, ExprVisitor *visit, void *context) {
    TRY(aggregate_call_visit_exprs(&call->call, visit, context));
    TRY(visit_edge(&call->frame.start, visit, context));
    return visit_edge(&call->frame.end, visit, context);
}

Status window_visit_exprs(Window *window, ExprVisitor *visit, void *context) {
    for (uint32_t i = 0; i < window->partition_key_count; i++) TRY(visit(context, &window->partition_keys[i]));
    for (uint32_t i = 0; i < window->order_count; i++) TRY(visit(context, &window->order[i].expr));
    for (uint32_t i = 0; i < window->call_count; i++) TRY(window_call_visit_exprs(&window->calls[i], visit, context));
    return STATUS_OK;
}

static void write_edge(const FrameEdge *edge, const char *unbounded, Text *text) {
    if (edge->offset) expr_write(edge->offset, text);
    const char *const words[] = {unbounded, "CURRENT ROW", " PRECEDING", " FOLLOWING"};
    if (!edge->key) text_add_c(text, words[edge->kind]);
}

static void write_frame(const Frame *frame, Text *text) {
    static const char *const units[] = {"ROWS", "RANGE", "GROUPS"};
    static const char *const exclusions[] = {"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"};
    if (frame->start.kind != EDGE_UNBOUNDED || frame->end.kind != EDGE_UNBOUNDED) {
        text_printf(text, " %s ", units[frame->unit]);
        write_edge(&frame->start, "UNBOUNDED PRECEDING", text);
        text_add_c(text, " TO ");
        write_edge(&frame->end, "UNBOUNDED FOLLOWING", text);
    }
    text_add_c(text, exclusions[frame->exclusion]);
}

static void write_call(const WindowCall *call, Text *text) {
    if (call->function) {
        text_printf(text, "%s(", call->function->name);
        for (uint32_t i = 0; i < call->call.arg_count; i++) {
            if (i) text_add_c(text, ", ");
            expr_write(call->call.args[i], text);
        }
        text_add_c(text, call->ignores_nulls ? " IGNORE NULLS)" : ")");
    } else {
        aggregate_call_write(&call->call, text);
    }
    write_frame(&call->frame, text);
}

void window_write(const Window *window, Text *text) {
    if (window->wanted_rank) text_printf(text, " top %u", window->wanted_rank);
    for (uint32_t i = 0; i < window->partition_key_count; i++) {
        text_add_c(text, i ? ", " : " per ");
        expr_write(window->partition_keys[i], text);
    }
    sort_keys_write(window->order, window->order_count, text);
    for (uint32_t i = 0; i < window->call_count; i++) {
        text_add_c(text, i ? ", " : ": ");
        write_call(&window->calls[i], text);
    }
}
