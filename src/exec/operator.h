/* exec/operator.h: the parts of a pipeline after its producer, and what operators are built with.
 *
 * No operator ever waits. One that cannot go on answers STATUS_BLOCKED, having kept the worker's waker, and is
 * called again with the same arguments. */
#pragma once

#include "catalog/settings.h"
#include "io/spill.h"
#include "plan/plan.h"

typedef struct ExecContext {
    Arena *arena; /* lives as long as the query, and is charged to the operator; running tasks may not share it */
    Error *error;
    const Settings *settings;
    Spill *spill;
    bool timed; /* fill in the plan's profiles */
} ExecContext;

typedef struct Transform Transform;
typedef struct TransformLocal TransformLocal;

typedef enum Flow {
    FLOW_NEEDS_INPUT,
    FLOW_HAS_MORE, /* call again with the same input */
    FLOW_FINISHED, /* this worker needs no more rows */
} Flow;

typedef struct TransformOps {
    /* Once for each worker. `*out` lives in the worker's arena. */
    Status (*attach)(Transform *transform, Worker *worker, TransformLocal **out);
    /* `in` has rows; `out` need not. `*flow` comes as FLOW_NEEDS_INPUT. */
    Status (*apply)(TransformLocal *local, const Batch *in, Batch *out, Flow *flow);
    /* Optional. After each morsel's last batch: the rows that were held back, until STATUS_DONE. */
    Status (*drain)(TransformLocal *local, Batch *out);
} TransformOps;

struct Transform {
    const TransformOps *ops;
};

typedef struct Sink Sink;
typedef struct SinkLocal SinkLocal;

typedef struct SinkOps {
    /* Once for each worker; `slot` is below the `threads` setting. What must outlive the worker is the sink's. */
    Status (*attach)(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out);
    /* `in` has rows. STATUS_DONE means that no more are wanted. */
    Status (*consume)(SinkLocal *local, const Batch *in, uint64_t morsel);
    /* The rest are optional. After each morsel, even one without rows; may answer as `consume` does. */
    Status (*end_morsel)(SinkLocal *local, uint64_t morsel);
    /* The worker has failed in this morsel, with its Error set. STATUS_DONE if the sink takes the failure over, to
     * raise it should the rows turn out to be wanted; the worker then stops. Otherwise `status`. */
    Status (*defer_failure)(SinkLocal *local, uint64_t morsel, Status status);
    /* After the worker's last morsel. */
    Status (*finish)(SinkLocal *local);
    /* Once, when every worker has finished. */
    void (*close)(Sink *sink);
    /* A partial aggregate's: whether this worker's table is making fewer groups than it gets rows. */
    bool (*is_reducing)(const SinkLocal *local);
} SinkOps;

struct Sink {
    const SinkOps *ops;
};
