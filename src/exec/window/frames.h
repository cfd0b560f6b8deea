/* exec/window/frames.h: which rows are in each row's frame. */
#pragma once

#include "exec/window/call.h"

#define FRAME_MAX_PARTS 3

/* An exclusion cuts a frame into parts: the rows before the gap, perhaps the current row, and the rows after. Any may
 * be empty, but none ends before it starts. */
typedef struct Frames {
    Spans parts[FRAME_MAX_PARTS];
    uint32_t part_count;
    uint32_t count;
} Frames;

/* The arrays are the caller's to change. */
MUST_USE Status frames_find(const CallRunner *runner, const Stretch *stretch, Frames *out);

/* Keep one of each run of equal frames. If that leaves fewer, `kept` says which stands for each row. */
void frames_merge_equal(Frames *frames, uint32_t *kept);
