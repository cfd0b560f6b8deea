/* exec/sort/ranges.h: dividing sorted runs into ranges of keys that workers can finish independently.
 *
 * The pages of all runs are ranked by their first records, and a range starts at the first record of every so many
 * pages. Equal keys are ordered by run and position, so that ranges stay even when one key is most of the input. */
#pragma once

#include "exec/sort/runs.h"

typedef struct Ranges {
    RunList runs;
    RunPage **pages; /* by rank */
    size_t page_count, pages_per_range;
    uint64_t count;
} Ranges;

/* `runs` and `pages_per_range` are filled in already. */
MUST_USE Status ranges_choose(Arena *arena, Error *error, Ranges *ranges);

/* One worker's copy of a range. */
typedef struct RangeBuffer {
    Budget *budget;
    Error *error;
    Block *records;
    Block *entries; /* in order */
    size_t records_bytes, count;
} RangeBuffer;

MUST_USE Status range_buffer_init(Arena *arena, Error *error, RangeBuffer *out);

/* Once for each range. It holds three pages at a time however many runs there are, and drops those that it reads last.
 */
MUST_USE Status ranges_collect(const Ranges *ranges, uint64_t index, RangeBuffer *buffer);

/* Put one run, whose arena is a child of `arena`, in place of the list's last `count`. The writer is empty. */
MUST_USE Status runs_merge(RunList *runs, uint32_t count, size_t pages_per_range, RunWriter *writer, Arena *arena,
                           Error *error);
