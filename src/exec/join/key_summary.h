/* exec/join/key_summary.h: what a join's right side tells the scans below its left: run-time filters.
 *
 * The values of one expression are summed up as a range, and as a short list, a bitmap or a Bloom filter. The range
 * and the list prune files, row groups and pages, like conditions that the user wrote. */
#pragma once

#include "exec/operator.h"

typedef struct KeySummary KeySummary;

MUST_USE Status key_summary_new(const ExecContext *context, const JoinFilter *filter, KeySummary **out);

/* From one worker for each slot. */
MUST_USE Status key_summary_add(KeySummary *summary, uint32_t slot, Arena *scratch, const Vector *values);

/* Once, after the last values. */
MUST_USE Status key_summary_seal(KeySummary *summary);

/* From any thread, once sealed: a condition that cannot fail, and that `left` meets on every row that has a match. */
MUST_USE Status key_summary_condition(const KeySummary *summary, Arena *arena, const Expr *left, const Expr **out);
