/* exec/window/feed.h: handing a piece's rows, and states made of them, to an aggregate, a batch of pairs at a time. */
#pragma once

#include "exec/window/call.h"

/* An aggregate's view of a piece. */
typedef struct AggregateInput {
    const AggregateKernel *kernel;
    Vector *args;        /* flat */
    const uint8_t *mask; /* of the rows that count, or NULL for all */
    /* In place of those two, if the rows have to be fetched as they are fed: */
    const Piece *paged;
    const CallLanes *lanes;
    uint32_t arg_count;
} AggregateInput;

/* Set `args` and `mask` to the listed rows of a piece, or to its first `count`. */
MUST_USE Status aggregate_input_load(AggregateInput *input, const Piece *piece, const uint32_t *rows, uint32_t count,
                                     Arena *arena, Error *error);

/* Pairs that wait to be handed over. Flush them at the end. */
typedef struct RowFeed {
    const AggregateInput *input;
    const Workbench *bench; /* its arena gets what the states point to */
    uint8_t *states;
    uint32_t count;
    uint32_t *rows, *groups;
} RowFeed;

MUST_USE Status row_feed_init(const AggregateInput *input, const Workbench *bench, uint8_t *states, RowFeed *out);
MUST_USE Status row_feed_flush(RowFeed *feed);

/* Add the rows from `start` to `end` that count to a group's state. */
MUST_USE static inline Status row_feed_add(RowFeed *feed, uint32_t start, uint32_t end, uint32_t group) {
    const uint8_t *mask = feed->input->mask;
    while (start < end) {
        if (UNLIKELY(feed->count == BATCH_MAX_ROWS)) TRY(row_feed_flush(feed));
        uint32_t count = feed->count, stop = start + MIN(end - start, BATCH_MAX_ROWS - count);
        uint32_t *restrict rows = feed->rows, *restrict groups = feed->groups;
        for (; start < stop; start++) {
            rows[count] = start, groups[count] = group;
            count += !mask || mask[start];
        }
        feed->count = count;
    }
    return STATUS_OK;
}

/* The same for states. They are combined in the order given, so a source may be an earlier pair's target. */
typedef struct StateFeed {
    const AggregateKernel *kernel;
    const Workbench *bench;
    uint8_t *states;
    uint32_t count;
    const uint8_t **sources;
    uint32_t *groups;
} StateFeed;

MUST_USE Status state_feed_init(const AggregateKernel *kernel, const Workbench *bench, uint8_t *states, StateFeed *out);
MUST_USE Status state_feed_flush(StateFeed *feed);

MUST_USE static inline Status state_feed_add(StateFeed *feed, const uint8_t *source, uint32_t group) {
    feed->sources[feed->count] = source;
    feed->groups[feed->count] = group;
    return UNLIKELY(++feed->count == BATCH_MAX_ROWS) ? state_feed_flush(feed) : STATUS_OK;
}

/* Empty ones, end to end. */
MUST_USE Status states_new(const AggregateKernel *kernel, Arena *arena, size_t count, uint8_t **out);

/* The results may borrow from the states. */
MUST_USE Status states_finish(const AggregateKernel *kernel, const Workbench *bench, uint8_t *states, uint32_t count,
                              Vector *out);
