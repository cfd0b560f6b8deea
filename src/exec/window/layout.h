/* exec/window/layout.h: which lanes a window node needs, and what each is for. */
#pragma once

#include "exec/operator.h"
#include "exec/window/lane.h"

#define NO_LANE UINT32_MAX

/* Lanes by number. */
typedef struct CallLanes {
    uint32_t *args; /* all of an aggregate's, or the value that a function picks */
    uint32_t *keys; /* an aggregate's arguments again, where they have to be compared; else NULL */
    uint32_t filter;
    uint32_t start_key, end_key; /* of a RANGE's edges */
} CallLanes;

typedef struct Layout {
    const Window *window;
    uint32_t batch_rows;
    uint32_t thread_count;
    Budget *budget;
    Spill *spill;
    LIST_OF(Lane) lanes;
    uint32_t *partition_lanes, *order_lanes;
    /* The columns that the node passes on, then any more that offsets and defaults read. These expressions concern one
     * row only, so they are evaluated as it leaves. */
    ColumnList columns;
    uint32_t *column_lanes;
    uint32_t passed_count;
    CallLanes *calls;
    bool *needs_peers; /* by the number of order keys on which they agree; with none, peers are a partition */
} Layout;

MUST_USE Status layout_init(const ExecContext *context, const Plan *node, Layout *out);

/* For work on a whole piece, which cannot return to the scheduler. */
MUST_USE static inline Status layout_check_interrupt(const Layout *layout) { return budget_check_time(layout->budget); }
