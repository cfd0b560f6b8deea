/* plan/window.h: what a window node says: calls that share one partitioning and one order. */
#pragma once

#include "plan/call.h"

typedef struct WindowCall {
    AggregateCall call;
} WindowCall;

typedef struct Window {
    const Expr **partition_keys;
    uint32_t partition_key_count;
    SortKey *order;
    uint32_t order_count;
    WindowCall *calls;
    uint32_t call_count;
    bool keeps_partitions; /* the node above relies on each partition lying within one morsel of the output */
} Window;

/* Call `visit` on the place of each of its expressions. */
MUST_USE Status window_visit_exprs(Window *window, ExprVisitor *visit, void *context);

/* Its line of EXPLAIN. */
void window_write(const Window *window, Text *text);
