/* exec/window/slider.h: aggregates of how often each value is in the frame, kept up as rows enter and leave it. */
#pragma once

#include "exec/window/feed.h"
#include "exec/window/frames.h"

typedef enum SlideKind {
    SLIDE_DISTINCT_COUNT,
    SLIDE_RANKED, /* a kernel with `finish_ranked` */
    SLIDE_MODE,
} SlideKind;

/* A piece's values, numbered. Except for a distinct count, a partition's numbers ascend with its values. */
typedef struct ValueNumbers {
    uint64_t id; /* tells a slider that its counts are of these */
    const Layout *layout;
    const AggregateInput *input;
    bool counts_once;
    uint32_t *numbers; /* by row */
    uint32_t *rows;    /* by number, where they ascend */
    uint32_t count;
} ValueNumbers;

MUST_USE Status slider_new(Arena *arena, Slider **out);

/* A result for each frame, in the bench's arena. The input's mask leaves out NULLs. */
MUST_USE Status slider_run(Slider *slider, SlideKind kind, const ValueNumbers *values, const Workbench *bench,
                           const Frames *frames, Vector *out);

/* Instead of running: a zero for each number, which the caller may change if it changes them back. */
MUST_USE Status slider_lend_zeros(Slider *slider, const ValueNumbers *values, Budget *budget, uint32_t **out);
