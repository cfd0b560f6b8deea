/* exec/aggregate/finder.h: one worker's way from a batch's keys to their groups in a table of its own. */
#pragma once

#include "exec/aggregate/direct.h"
#include "exec/aggregate/key_codec.h"

typedef struct GroupFinder {
    GroupTable *table;
    KeyEncoder encoder;
    DirectIndex direct;
} GroupFinder;

/* The codec is settled, and the table has its word count. `max_bytes` is for the direct index. */
MUST_USE Status group_finder_init(Arena *arena, Error *error, const KeyCodec *codec, uint32_t key_count,
                                  size_t max_bytes, GroupTable *table, GroupFinder *out);

/* The group of the first row. New groups are added, here and below. */
MUST_USE Status group_finder_first(GroupFinder *finder, Arena *scratch, const Vector *keys, uint32_t *group);

/* By the direct index where that serves, and else by hashing. */
MUST_USE Status group_finder_all(GroupFinder *finder, Arena *scratch, const Vector *keys, uint32_t count,
                                 uint32_t *groups);

/* After the table has been cleared. */
static inline void group_finder_forget(GroupFinder *finder) { finder->direct.is_valid = false; }
