/* exec/shared_rows.h: the rows of a WITH, kept in memory and in order for any number of readers. */
#pragma once

#include "exec/operator.h"

typedef struct SharedRows SharedRows;

MUST_USE Status shared_rows_new(const ExecContext *context, SharedRows **out);

Sink *shared_rows_sink(SharedRows *rows);

/* For a PLAN_READ, whose pipeline waits for the sink's. */
MUST_USE Status shared_rows_reader_new(const ExecContext *context, SharedRows *rows, const Plan *read, Producer **out);
