/* exec/copy/copy.h: writing a query's rows to files, in their order and in bounded memory. */
#pragma once

#include "catalog/settings.h"
#include "exec/copy/target.h"

/* One thread calls these. If the arena goes before `copy_finish` has succeeded, the target is left as it was. */
typedef struct Copy Copy;

MUST_USE Status copy_start(Arena *arena, Error *error, const CopyTarget *target, const Settings *settings, Copy **out);

/* The batch is flat at every level. */
MUST_USE Status copy_add(Copy *copy, const Batch *batch);
MUST_USE Status copy_finish(Copy *copy);

/* Whether bytes have gone to a pipe or a device. */
bool copy_has_delivered(const Copy *copy);
