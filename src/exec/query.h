/* exec/query.h: running an optimized plan, and pulling its rows. One thread at a time calls these. */
#pragma once

#include "catalog/settings.h"
#include "plan/plan.h"

typedef struct Query Query;

typedef struct QueryOptions {
    Settings settings;
    Budget *budget;
    const atomic_bool *interrupted; /* polled; setting it is all that a signal handler has to do */
    bool timed;                     /* fill in PlanProfile.nanos, for EXPLAIN ANALYZE */
} QueryOptions;

/* The plan outlives the query, and runs in one query at a time. */
MUST_USE Status query_start(Plan *plan, const QueryOptions *options, Error *error, Query **out);

/* The next rows in order, at least one; STATUS_DONE after the last. The calling thread works on the query while it
 * waits, and the other threads run ahead only by a bounded amount. The vectors are flat at every level. */
MUST_USE Status query_next(Query *query, Error *error, Batch *out);

/* Stops what is still running, waits for it and frees everything. Accepts NULL. */
void query_destroy(Query *query);
