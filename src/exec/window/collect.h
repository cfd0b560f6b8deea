/* exec/window/collect.h: the sink that turns a window's input into segments. */
#pragma once

#include "exec/window/segment.h"

typedef struct Collection Collection;

/* The rows have the columns of `input`. The layout's lanes get their final forms when the first rows come. */
MUST_USE Status collection_new(const ExecContext *context, Layout *layout, const Plan *input, Collection **out);

Sink *collection_sink(Collection *collection);

/* Once, after the last rows: each section's segments, in the order of the input. */
MUST_USE Status collection_seal(Collection *collection, SegmentList sections[SECTION_COUNT]);
