/* exec/scheduler.h: running one query's pipelines on the calling thread and on threads lent by the pool. */
#pragma once

#include "exec/pipeline.h"
#include "exec/query.h"

typedef struct Scheduler Scheduler;

/* Nothing runs until the caller first works. The scheduler lives in `arena`, whose end stops it. */
MUST_USE Status scheduler_start(Arena *arena, const QueryOptions *options, const PipelineList *pipelines,
                                Scheduler **out);

/* The waker for whatever the calling thread pulls from. */
Waker *scheduler_caller_waker(Scheduler *scheduler);

/* Run tasks, or sleep if there are none to run, until that waker has been called or the query has failed. */
MUST_USE Status scheduler_work_until_woken(Scheduler *scheduler, Error *error);

/* The query's failure, if it has failed or been interrupted. */
MUST_USE Status scheduler_check(Scheduler *scheduler, Error *error);

/* End every task. On return no other thread is touching the query. May be called twice. */
void scheduler_stop(Scheduler *scheduler);
