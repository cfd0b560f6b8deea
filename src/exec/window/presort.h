/* exec/window/presort.h: for a window that does not fit in memory, putting all its rows in order first.
 *
 * The collected segments go through the sort operator, which spills, and come back as new segments, in the order of the
 * partition keys, the window's order and the input's. Neighbouring rows are then all that a piece needs. */
#pragma once

#include "exec/build.h"
#include "exec/window/segment.h"

typedef struct Presort Presort;

/* Called once, when the input has ended: the sections to sort, or NULL for none. */
typedef Status PresortChoice(void *context, const SegmentList **sections);

/* Its pipelines run after `*last`, which becomes the last of them. */
MUST_USE Status presort_build(PipelineBuilder *builder, const Layout *layout, PlanProfile *profile,
                              PresortChoice *choose, void *context, Pipeline **last, Presort **out);

/* Once those have ended. */
MUST_USE Status presort_seal(Presort *presort, SegmentList *out);
