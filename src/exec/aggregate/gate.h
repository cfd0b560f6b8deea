/* exec/aggregate/gate.h: num_groups_limit. A gate admits the first so many groups that any worker meets, and turns
 * away the rows of all others. Both verdicts are for good, so a group that is in the result has all of its rows. */
#pragma once

#include "base/worker.h"
#include "exec/aggregate/key_codec.h"
#include "plan/trim.h"

/* Shared by all workers. The admitted keys cannot spill. `keeper_bytes` is for each worker's memory of verdicts. */
typedef struct Gate Gate;
MUST_USE Status gate_new(Arena *arena, GroupTrim *trim, const KeyColumn *keys, uint32_t key_count, size_t keeper_bytes,
                         Gate **out);

/* One worker's, which remembers verdicts. */
typedef struct Gatekeeper Gatekeeper;
MUST_USE Status gatekeeper_new(Gate *gate, Worker *worker, Gatekeeper **out);

/* List the rows whose groups are admitted; or fail on one that is not, if the user prefers that. */
MUST_USE Status gatekeeper_admit(Gatekeeper *keeper, Arena *scratch, const Batch *keys, uint32_t **rows,
                                 uint32_t *count);
