/* exec/concat.h: the morsels of several producers, one after another. */
#pragma once

#include "exec/operator.h"

/* Keeps the array. With `last_waits`, the last part gives nothing until all morsels before it have ended. */
MUST_USE Status concat_producer_new(const ExecContext *context, Producer **parts, uint32_t part_count, bool last_waits,
                                    Producer **out);
