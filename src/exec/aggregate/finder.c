#include "exec/aggregate/finder.h"

Status group_finder_init(Arena *arena, Error *error, const KeyCodec *codec, uint32_t key_count, size_t max_bytes,
                         GroupTable *table, GroupFinder *out) {
    out->table = table;
    TRY(key_encoder_init(arena, error, codec, &out->encoder));
    return direct_index_init(arena, key_count, max_bytes, &out->direct);
}

/* The groups of the listed rows, or of the first `count` if there is no list. */
static Status hash_rows(GroupFinder *finder, Arena *scratch, const Vector *keys, const uint32_t *rows, uint32_t count,
                        uint32_t *groups) {
    Batch listed = {(Vector *)keys, finder->direct.axis_count, count};
    KeyBatch encoded;
    if (rows) TRY(batch_take(scratch, &listed, rows, count, &listed));
    TRY(key_encode(&finder->encoder, scratch, listed.columns, count, &encoded));
    return group_table_find_or_add(finder->table, &encoded, groups);
}

Status group_finder_first(GroupFinder *finder, Arena *scratch, const Vector *keys, uint32_t *group) {
    return hash_rows(finder, scratch, keys, &(uint32_t){0}, 1, group);
}

Status group_finder_all(GroupFinder *finder, Arena *scratch, const Vector *keys, uint32_t count, uint32_t *groups) {
    DirectLookup lookup;
    TRY(direct_index_look_up(&finder->direct, scratch, keys, count, groups, &lookup));
    if (!lookup.cells) return hash_rows(finder, scratch, keys, NULL, count, groups);
    if (!lookup.miss_count) return STATUS_OK;
    uint32_t *missing_groups;
    TRY(ARENA_ARRAY(scratch, lookup.miss_count, &missing_groups));
    TRY(hash_rows(finder, scratch, keys, lookup.misses, lookup.miss_count, missing_groups));
    direct_index_learn(&finder->direct, &lookup, missing_groups, groups);
    return STATUS_OK;
}
