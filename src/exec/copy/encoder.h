/* exec/copy/encoder.h: groups of rows, encoded by the pool's threads and handed back in order. One thread calls these.
 */
#pragma once

#include <pthread.h>

#include "base/thread_pool.h"
#include "exec/copy/target.h"

typedef struct Encoder Encoder;

typedef struct Group Group;
struct Group {
    Job job;
    Arena arena;      /* holds the group itself, and its bytes */
    Arena rows_arena; /* freed as soon as they are encoded */
    LIST_OF(Batch) batches;
    uint32_t row_count;
    uint32_t file;
    const WrittenFile *written;
    bool is_first;
    Encoded encoded;
    /* The encoder's: */
    Encoder *encoder;
    size_t bytes;
    bool is_done;
    Status status;
    Error *error;
    Group *next;
};

MUST_USE Status group_new(Budget *budget, Group **out);
void group_free(Group *group); /* accepts NULL */

static inline RowGroupRows group_rows(const Group *group) {
    return (RowGroupRows){group->batches.items, group->batches.count, group->row_count, group->is_first};
}

/* With the arena it stops, and frees the groups that it has. */
MUST_USE Status encoder_new(Arena *arena, const CopyTarget *target, uint32_t thread_count, Encoder **out);

/* Takes the group over. */
void encoder_submit(Encoder *encoder, Group *group);

/* The oldest group, which is the caller's again, if it is ready; else NULL. While the encoder holds more than
 * `max_bytes`, or more groups than its threads can use, this helps or waits rather than give NULL. */
Group *encoder_take(Encoder *encoder, size_t max_bytes);

/* Compress each part, if the file is compressed as a whole. Both codecs allow such parts to be joined. */
MUST_USE Status compress_parts(const CopyTarget *target, Arena *arena, Str *parts, uint32_t count);
