#include "plan/window.h"

Status window_visit_exprs(Window *window, ExprVisitor *visit, void *context) {
    for (uint32_t i = 0; i < window->partition_key_count; i++) TRY(visit(context, &window->partition_keys[i]));
    for (uint32_t i = 0; i < window->order_count; i++) TRY(visit(context, &window->order[i].expr));
    for (uint32_t i = 0; i < window->call_count; i++)
        TRY(aggregate_call_visit_exprs(&window->calls[i].call, visit, context));
    return STATUS_OK;
}

void window_write(const Window *window, Text *text) {
    text_add_c(text, "Window");
    for (uint32_t i = 0; i < window->partition_key_count; i++) {
        text_add_c(text, i ? ", " : " per ");
        expr_write(window->partition_keys[i], text);
    }
    sort_keys_write(window->order, window->order_count, text);
    for (uint32_t i = 0; i < window->call_count; i++) {
        text_add_c(text, i ? ", " : ": ");
        aggregate_call_write(&window->calls[i].call, text);
    }
}
