/* exec/aggregate/trimmer.h: is_enable_group_trim. Ranks a worker's groups by their results so far, and forgets all but
 * the best. A group that comes back starts from nothing, which is why the result may be inexact. */
#pragma once

#include "exec/aggregate/grouping.h"

typedef struct Trimmer Trimmer;

/* The grouping has a node to trim for. Lives in the worker's arena. */
MUST_USE Status trimmer_new(const Grouping *grouping, Worker *worker, Trimmer **out);

/* Renumbers the groups. */
MUST_USE Status trimmer_trim(Trimmer *trimmer, Workspace *workspace);
