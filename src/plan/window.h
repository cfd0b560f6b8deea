/* plan/window.h: what a window node says: calls that share one partitioning and one order. */
#pragma once

#include "function/window.h"
#include "plan/call.h"

typedef enum FrameUnit { FRAME_ROWS, FRAME_RANGE, FRAME_GROUPS } FrameUnit;

typedef enum FrameEdgeKind { EDGE_UNBOUNDED, EDGE_CURRENT, EDGE_PRECEDING, EDGE_FOLLOWING } FrameEdgeKind;

typedef struct FrameEdge {
    FrameEdgeKind kind;
    /* Preceding or following: a BIGINT of rows or groups. In a RANGE it is where the offset leads instead, such as
     * `ts - INTERVAL 1 HOUR`, and has the type of `key`. */
    const Expr *offset;
    const Expr *key; /* with an offset in a RANGE: the order's key, cast in a way that keeps its order */
} FrameEdge;

typedef enum FrameExclusion { EXCLUDE_NOTHING, EXCLUDE_CURRENT_ROW, EXCLUDE_GROUP, EXCLUDE_TIES } FrameExclusion;

/* Zeroed, it is the whole partition. */
typedef struct Frame {
    FrameUnit unit;
    FrameEdge start, end;
    FrameExclusion exclusion;
} Frame;

static inline bool frame_starts_with_partition(const Frame *frame) {
    return frame->start.kind == EDGE_UNBOUNDED && frame->exclusion == EXCLUDE_NOTHING;
}

static inline bool frame_is_whole_partition(const Frame *frame) {
    return frame_starts_with_partition(frame) && frame->end.kind == EDGE_UNBOUNDED;
}

typedef struct WindowCall {
    const WindowFunction *function; /* or NULL for an aggregate */
    AggregateCall call;             /* beside a `function`, only its arguments, span and result type are set */
    Frame frame;
    uint32_t order_count; /* this many of the node's keys are the call's own, and decide which rows are peers */
    bool ignores_nulls;
} WindowCall;

static inline WindowKind window_call_kind(const WindowCall *call) {
    return call->function ? call->function->kind : WINDOW_AGGREGATE;
}

typedef struct Window {
    const Expr **partition_keys;
    uint32_t partition_key_count;
    SortKey *order;
    uint32_t order_count;
    WindowCall *calls;
    uint32_t call_count;
    bool keeps_partitions; /* the node above relies on each partition lying within one morsel of the output */
    uint32_t wanted_rank;  /* unless 0, rows of a greater rank() may be left out, or given any greater number */
} Window;

/* A call of row_number(), which gives a BIGINT. */
MUST_USE Status window_row_number(Arena *arena, WindowCall *out);

bool window_call_equal(const WindowCall *a, const WindowCall *b);

/* Whether it only numbers the rows as they pass, which one thread does. */
bool window_can_stream(const Window *window);

/* Call `visit` on the place of each of its expressions. */
MUST_USE Status window_call_visit_exprs(WindowCall *call, ExprVisitor *visit, void *context);
MUST_USE Status window_visit_exprs(Window *window, ExprVisitor *visit, void *context);

/* Its line of EXPLAIN. */
void window_write(const Window *window, Text *text);
