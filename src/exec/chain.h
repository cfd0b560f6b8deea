/* exec/chain.h: a producer and the transforms after it, which together are a producer with the same morsels. */
#pragma once

#include "exec/operator.h"

/* A profile may be NULL. */
typedef struct Stage {
    Transform *transform;
    PlanProfile *profile;
} Stage;

typedef struct Chain {
    Producer base; /* each call to it makes one call to one operator */
    Producer *producer;
    PlanProfile *producer_profile;
    LIST_OF(Stage) stages;
    bool timed; /* fill in the profiles */
} Chain;

Chain chain_of(Producer *producer, PlanProfile *profile, bool timed);

/* The worker as one operator sees it: with an arena that is charged to its profile, which may be NULL. */
MUST_USE Status worker_for_operator(Worker *worker, PlanProfile *profile, Worker **out);
