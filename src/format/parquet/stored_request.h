/* format/parquet/stored_request.h: a request that reads Variants, in terms of what one row group stores. */
#pragma once

#include "format/parquet/lowering.h"

/* In the context's arena. Its columns have the ids and positions of the request's. */
typedef struct StoredRequest {
    Lowering lowering;
    ScanColumn *columns;  /* in their stored types */
    const Expr **outputs; /* for each output column; NULL if it is given as it is read */
} StoredRequest;

MUST_USE Status stored_request_begin(ReadContext *context, const IndexedRequest *index, const ScanFile *file,
                                     ScanCounters *counters, StoredRequest *out);

/* The conditions, as statistics should judge them. */
MUST_USE Status stored_request_doubt(const StoredRequest *stored, const ExprList *conditions, ExprList *out);

/* Set the outputs and the columns' paths, and rewrite the conditions that are left to be evaluated. */
MUST_USE Status stored_request_finish(StoredRequest *stored, const bool *always_holds, ExprList *conditions);
