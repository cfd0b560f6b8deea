/* exec/shared_rows.h: rows kept in order, on disk if need be, for any number of readers. */
#pragma once

#include "exec/operator.h"

typedef struct SharedRows SharedRows;

MUST_USE Status shared_rows_new(const ExecContext *context, SharedRows **out);

Sink *shared_rows_sink(SharedRows *rows);

/* Its pipeline waits for the sink's. It gives the columns of a PLAN_READ or, if `read` is NULL, all. */
MUST_USE Status shared_rows_reader_new(const ExecContext *context, SharedRows *rows, const Plan *read, Producer **out);
