/* exec/window/call.h: one call's results, for any rows of a piece that is in order.
 *
 * What a call needs to know of the whole piece is worked out first, and kept in its index. Results then depend on
 * nothing but the piece, so any worker can compute any batch of them. */
#pragma once

#include "exec/window/piece.h"
#include "expr/evaluate.h"

typedef struct Workbench {
    Arena *arena; /* lives as long as the piece */
    Arena *scratch;
    Error *error;
} Workbench;

typedef struct AggregateIndex AggregateIndex;

struct CallIndex {
    const WindowCall *call;
    /* For IGNORE NULLS, if there are any: the rows that have a value. */
    Marks present;
    uint32_t *present_rows; /* NULL in a paged piece, where the marks are searched instead */
    AggregateIndex *aggregate;
};

/* Set piece->indexes[call] up, fill it in ranges that start at words of marks (perhaps at once), and seal it. */
MUST_USE Status call_index_open(Piece *piece, uint32_t call, const Workbench *bench);
MUST_USE Status call_index_fill(const CallIndex *index, const Workbench *bench, uint32_t first, uint32_t count);
MUST_USE Status call_index_seal(const CallIndex *index, const Workbench *bench);

/* At most a batch of a piece's rows. */
typedef struct Stretch {
    const Piece *piece;
    uint32_t first, count;
    const Batch *columns; /* the layout's */
    Spans *peers;         /* as the piece has them, each NULL until it is asked for */
    Arena *scratch;       /* for results too */
    Error *error;
} Stretch;

/* Each row's peers on so many order keys: with none, its partition. */
MUST_USE Status stretch_peers(const Stretch *stretch, uint32_t order_count, Spans *out);

typedef struct Slider Slider;

/* One worker's. */
typedef struct CallRunner {
    const WindowCall *call;
    const CallLanes *lanes;
    uint32_t position;
    Evaluator *count;    /* ntile's or nth_value's, or lag's offset; each of these may be NULL */
    Evaluator *fallback; /* lag's default */
    Evaluator *start_offset, *end_offset;
    Slider *slider;
} CallRunner;

/* Lives in the worker's arena. */
MUST_USE Status call_runner_init(const Layout *layout, uint32_t position, Worker *worker, CallRunner *out);

MUST_USE Status call_run(const CallRunner *runner, const Stretch *stretch, Vector *out);

/* As a flat vector. */
MUST_USE Status stretch_evaluate(const Stretch *stretch, Evaluator *evaluator, Vector *out);
