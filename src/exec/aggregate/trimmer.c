#include "exec/aggregate/trimmer.h"

#include <stdlib.h>

#include "exec/projection.h"
#include "exec/sort/key.h"
#include "plan/trim.h"

struct Trimmer {
    const Grouping *grouping;
    GroupTrim *trim;
    Projection order;
    Arena *arena; /* for one trimming */
    Error *error;
    bool has_given_up;
};

typedef struct Rank {
    Str key;
    uint32_t group;
} Rank;

Status trimmer_new(const Grouping *grouping, Worker *worker, Trimmer **out) {
    Trimmer trimmer = {.grouping = grouping, .trim = grouping->trimmed->aggregate.hints.trim, .error = worker->error};
    const Expr **exprs;
    TRY(ARENA_ARRAY(worker->arena, trimmer.trim->order_count, &exprs));
    for (uint32_t i = 0; i < trimmer.trim->order_count; i++) exprs[i] = trimmer.trim->order[i].expr;
    TRY(projection_init(worker, exprs, trimmer.trim->order_count, grouping->trimmed, &trimmer.order));
    TRY(arena_new_child(worker->arena, &trimmer.arena));
    return ARENA_COPY(worker->arena, &trimmer, 1, out);
}

/* For `count` groups from `first` on. */
static Status rank_groups(const Trimmer *trimmer, const Workspace *workspace, uint32_t first, uint32_t count,
                          Rank *ranks) {
    Arena *scratch = workspace->scratch;
    Batch results = {.row_count = count}, keys;
    size_t *sizes;
    uint8_t **cursors;
    TRY(grouping_finish(trimmer->grouping, workspace, first, true, &results));
    TRY(projection_run(&trimmer->order, scratch, &results, &keys));
    TRY(ARENA_ZEROS(scratch, count, &sizes));
    TRY(ARENA_ARRAY(scratch, count, &cursors));
    for (uint32_t i = 0; i < keys.column_count; i++) sort_key_measure(&keys.columns[i], sizes);
    for (uint32_t i = 0; i < count; i++) {
        TRY(ARENA_ARRAY(trimmer->arena, sizes[i], &cursors[i]));
        ranks[i] = (Rank){{(const char *)cursors[i], sizes[i]}, first + i};
    }
    for (uint32_t i = 0; i < keys.column_count; i++)
        sort_key_encode(&keys.columns[i], &trimmer->trim->order[i], cursors);
    return STATUS_OK;
}

/* Among equals, the older group is the better. */
static int compare_ranks(const void *left, const void *right) {
    const Rank *a = left, *b = right;
    int order = str_compare(a->key, b->key);
    return order ? order : (a->group > b->group) - (a->group < b->group);
}

/* Put the best `wanted` first, in no order. The pivot is a median of three, and a range that keeps resisting it is
 * sorted. */
static void select_best(Rank *ranks, size_t count, size_t wanted) {
    for (uint32_t rounds = 2 * bit_width(count); wanted && wanted < count; rounds--) {
        if (!rounds || count < 16) {
            qsort(ranks, count, sizeof *ranks, compare_ranks);
            return;
        }
        Rank sample[] = {ranks[0], ranks[count / 2], ranks[count - 1]};
        qsort(sample, COUNT_OF(sample), sizeof *sample, compare_ranks);
        size_t better_count = 0;
        for (size_t i = 0; i < count; i++) {
            Rank rank = ranks[i];
            if (compare_ranks(&rank, &sample[1]) >= 0) continue;
            ranks[i] = ranks[better_count];
            ranks[better_count++] = rank;
        }
        if (better_count > wanted) {
            count = better_count;
        } else {
            ranks += better_count;
            count -= better_count;
            wanted -= better_count;
        }
    }
}

Status trimmer_trim(Trimmer *trimmer, Workspace *workspace) {
    uint32_t count = workspace->table.count, keep_groups = trimmer->trim->keep_groups;
    if (count <= keep_groups || trimmer->has_given_up) return STATUS_OK;
    Rank *ranks;
    uint8_t *is_kept;
    arena_reset(trimmer->arena);
    TRY(ARENA_ARRAY(trimmer->arena, count, &ranks));
    TRY(ARENA_ZEROS(trimmer->arena, count, &is_kept));
    for (uint32_t first = 0; first < count; first += BATCH_MAX_ROWS) {
        arena_reset(workspace->scratch);
        Status status = rank_groups(trimmer, workspace, first, MIN(count - first, BATCH_MAX_ROWS), ranks + first);
        if (status == STATUS_OK) status = budget_check_time(trimmer->arena->budget);
        if (status == STATUS_OK) continue;
        if (status == STATUS_MEMORY) return status;
        /* The order can fail on a value so far, such as a sum that is still negative, and not on the final one. */
        error_clear(trimmer->error);
        trimmer->has_given_up = true;
        return STATUS_OK;
    }
    select_best(ranks, count, keep_groups);
    for (uint32_t i = 0; i < keep_groups; i++) is_kept[ranks[i].group] = 1;
    trimmer->trim->has_trimmed = true;
    return group_table_keep(&workspace->table, trimmer->arena, is_kept);
}
