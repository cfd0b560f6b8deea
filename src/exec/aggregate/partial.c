/* exec/aggregate/partial.c: a batch takes the cheapest way to its groups that is open to it:
 *   1. all its rows have one key, as is usual for clustered data and always so without keys;
 *   2. the direct index has them, by dictionary code or small integer;
 *   3. its keys are encoded and hashed.
 *
 * When the table fills without having reduced its rows, or is on course to, batches skip it for a while, and then it is
 * tried again. If merging what has left it shows that the keys do repeat, only over a longer stretch, it is allowed to
 * outgrow the cache: one prefetched miss a row costs less than moving the row and merging it. */
#include "exec/aggregate/partial.h"

#include "exec/aggregate/compaction.h"
#include "exec/aggregate/finder.h"
#include "exec/aggregate/passed_rows.h"
#include "exec/aggregate/share.h"
#include "exec/aggregate/state_records.h"
#include "exec/aggregate/trimmer.h"
#include "plan/trim.h"

/* For each row of the batch size. With prefetching, a table in the last-level cache still beats moving rows. */
#define TABLE_MAX_GROUPS 128
#define TABLE_MAX_BYTES 8192
#define TABLE_FIRST_MARK_GROUPS 8 /* Its course is judged each time that its groups have doubled from here. */
#define LARGE_TABLE_MAX_BYTES 65536

/* Of a table that is trimmed, however much memory there is. Ranking more would take too long between looks at the time.
 */
#define TRIMMED_MIN_BYTES ((size_t)256 << 10)
#define TRIMMED_MAX_BYTES ((size_t)64 << 20)

#define MIN_REDUCTION 3
#define PASSED_PER_TRIAL_ROW 64
#define LARGE_TABLE_MIN_REPEATS 4 /* so that about as many more rows, the likeliest number, pay for filling it */

/* A point in the filling of a table. */
typedef struct Mark {
    uint64_t row_count;
    uint32_t group_count;
    double hit_rate; /* the share of the rows since the mark before that found their group */
} Mark;

struct Partial {
    const Grouping *grouping;
    Worker *worker;
    uint32_t slot;
    size_t size;      /* of its table, as a number of rows of the batch size */
    size_t max_bytes; /* of its table and what the states point to */
    Share *share;     /* NULL until the first batch, which settles the key layout that all below depends on */
    Arena *arena;     /* for those */
    Workspace workspace;
    GroupFinder finder;
    uint64_t table_rows; /* since it was last emptied */
    uint64_t all_rows;
    uint64_t rows_to_pass;
    Mark mark;
    bool is_large;
    bool has_overflowed; /* the last table filled without reducing its rows */
    Trimmer *trimmer;    /* or NULL. With one, groups stay in the table until the end. */
};

Status partial_new(const Grouping *grouping, Worker *worker, Arena *scratch, uint32_t slot, Sharing sharing,
                   Partial **out) {
    Partial partial = {.grouping = grouping,
                       .worker = worker,
                       .slot = slot,
                       .size = (grouping->batch_rows + sharing.of_cache - 1) / sharing.of_cache,
                       .max_bytes = grouping->table_max_bytes / sharing.of_bytes,
                       .workspace = {.scratch = scratch, .error = worker->error}};
    if (grouping->trimmed)
        partial.max_bytes = MAX(partial.max_bytes, TRIMMED_MIN_BYTES);
    else if (grouping->keeps_rows) /* They are copied once either way, and sooner they are still in the cache. */
        partial.max_bytes = MIN(partial.max_bytes, partial.size * TABLE_MAX_BYTES);
    TRY(arena_new_child(worker->arena, &partial.arena));
    if (grouping->trimmed) TRY(trimmer_new(grouping, worker, &partial.trimmer));
    return ARENA_COPY(worker->arena, &partial, 1, out);
}

static Status begin(Partial *partial, const Vector *keys) {
    const Grouping *grouping = partial->grouping;
    Workspace *workspace = &partial->workspace;
    TRY(key_codec_settle(grouping->codec, keys));
    TRY(arena_new_child(partial->arena, &workspace->arena));
    TRY(group_table_init(partial->arena, key_codec_word_count(grouping->codec), grouping->state_bytes,
                         &workspace->table));
    TRY(group_finder_init(partial->arena, workspace->error, grouping->codec, grouping->key_count, partial->max_bytes,
                          &workspace->table, &partial->finder));
    partial->share = &grouping->shares[partial->slot];
    return share_open(grouping, grouping->fanout, partial->share);
}

static Status pass_rows(Partial *partial, const Vector *keys, const GroupedRows *rows) {
    Arena *scratch = partial->workspace.scratch;
    Batch inputs = {(Vector *)rows->inputs, partial->grouping->row_fields.count, rows->count};
    KeyBatch encoded;
    partial->rows_to_pass -= MIN(partial->rows_to_pass, rows->count);
    if (rows->rows) TRY(batch_take(scratch, &inputs, rows->rows, rows->count, &inputs));
    TRY(key_encode(&partial->finder.encoder, scratch, keys, rows->count, &encoded));
    return passed_rows_write(partial->grouping, &partial->workspace, &encoded, inputs.columns, partial->share->rows);
}

static Status flush_table(Partial *partial) {
    partial->table_rows = 0;
    partial->mark = (Mark){0};
    group_finder_forget(&partial->finder);
    return state_records_flush(partial->grouping, &partial->workspace, partial->share->states);
}

static size_t large_table_bytes(const Partial *partial) {
    return MIN(partial->size * LARGE_TABLE_MAX_BYTES, partial->max_bytes);
}

static Status compact_if_grown(Partial *partial) {
    Share *share = partial->share;
    uint32_t sample_count = share->sample_count;
    TRY(share_compact_if_grown(partial->grouping, share, partial->workspace.error));
    if (share->sample_count == sample_count) return STATUS_OK;
    partial->is_large = share->group_count && share->group_count * LARGE_TABLE_MIN_REPEATS <= partial->all_rows &&
                        share->table_bytes <= large_table_bytes(partial) / 2;
    if (!partial->is_large) return STATUS_OK;
    partial->rows_to_pass = 0;
    return partitions_pause(share->rows);
}

/* The pages of rows stay open during a trial. Parked half empty at each one, they would take twice the memory. */
static Status empty_table(Partial *partial) {
    bool reduces = partial->table_rows >= (uint64_t)partial->workspace.table.count * MIN_REDUCTION;
    partial->has_overflowed = !reduces;
    partial->is_large &= reduces;
    partial->rows_to_pass =
        !partial->grouping->keeps_order && !reduces ? partial->table_rows * PASSED_PER_TRIAL_ROW : 0;
    if (!partial->rows_to_pass) TRY(partitions_pause(partial->share->rows));
    TRY(flush_table(partial));
    if (partial->rows_to_pass) TRY(partitions_pause(partial->share->states));
    return compact_if_grown(partial);
}

/* The hit rate rises in proportion to the groups if all keys are equally likely, and otherwise more slowly. So a line
 * through the last two marks tells the best that a full table could do. */
static bool is_off_course(Partial *partial) {
    Mark last = partial->mark, now = {partial->table_rows, partial->workspace.table.count, 0};
    if (now.group_count < MAX(partial->size * TABLE_FIRST_MARK_GROUPS, (size_t)2 * last.group_count)) return false;
    now.hit_rate = 1 - (double)(now.group_count - last.group_count) / (double)(now.row_count - last.row_count);
    partial->mark = now;
    if (!last.group_count) return false;
    /* Each rate holds midway through its stretch, and those points are at least this far apart. */
    double slope = (now.hit_rate - last.hit_rate) / (last.group_count * 0.75);
    double best_rate = now.hit_rate + MAX(slope, 0) * (double)(partial->size * TABLE_MAX_GROUPS);
    return best_rate < 1 - 1.0 / MIN_REDUCTION;
}

static bool table_is_full(Partial *partial) {
    const GroupTable *table = &partial->workspace.table;
    size_t batch_rows = partial->size, bytes = workspace_bytes(&partial->workspace);
    if (partial->is_large) return bytes > large_table_bytes(partial);
    return table->count >= batch_rows * TABLE_MAX_GROUPS || bytes > partial->max_bytes ||
           (table->count > batch_rows && group_table_bytes(table) >= batch_rows * TABLE_MAX_BYTES) ||
           is_off_course(partial);
}

static bool is_too_large_to_trim(const Partial *partial) {
    return workspace_bytes(&partial->workspace) > partial->max_bytes ||
           group_table_used_bytes(&partial->workspace.table) > TRIMMED_MAX_BYTES;
}

/* Seldom enough to take time in proportion to the groups that are made. If the groups to keep do not fit, it trims no
 * more: what it has written could not be ranked with the rest. */
static Status trim_if_grown(Partial *partial) {
    size_t keep_groups = partial->grouping->trimmed->aggregate.hints.trim->keep_groups;
    size_t usual_groups = is_too_large_to_trim(partial) ? 0 : partial->size * TABLE_MAX_GROUPS;
    if (partial->workspace.table.count >= MAX(usual_groups, keep_groups * 2)) {
        group_finder_forget(&partial->finder);
        TRY(trimmer_trim(partial->trimmer, &partial->workspace));
    }
    if (!is_too_large_to_trim(partial)) return STATUS_OK;
    partial->trimmer = NULL;
    return empty_table(partial);
}

/* STATUS_DONE, with no row added, if the keys find their interner full. */
static Status add(Partial *partial, const Vector *keys, GroupedRows rows) {
    const Grouping *grouping = partial->grouping;
    Arena *scratch = partial->workspace.scratch;
    if (!partial->share) {
        TRY(begin(partial, keys));
        if (rows.feed > 1) TRY(compact_if_grown(partial)); /* Each earlier feed left its own copy of the groups. */
    }
    arena_reset(scratch);
    partial->all_rows += rows.count;
    bool may_pass = partial->rows_to_pass && !rows.feed && !rows.states;
    if (!rows.states && keys_are_alike(keys, grouping->key_count, rows.count)) {
        TRY(group_finder_first(&partial->finder, scratch, keys, &rows.only_group));
    } else if (may_pass && passed_rows_fit(grouping, rows.inputs)) {
        TRY(pass_rows(partial, keys, &rows));
        return compact_if_grown(partial);
    } else {
        uint32_t *groups;
        TRY(ARENA_ARRAY(scratch, rows.count, &groups));
        TRY(group_finder_all(&partial->finder, scratch, keys, rows.count, groups));
        rows.groups = groups;
    }
    TRY(grouping_update(grouping, &partial->workspace, &rows));
    partial->table_rows += rows.count;
    if (partial->trimmer) return trim_if_grown(partial);
    return table_is_full(partial) ? empty_table(partial) : STATUS_OK;
}

static Status end(Partial *partial) {
    TRY(flush_table(partial));
    arena_destroy(partial->arena);
    partial->share = NULL;
    return STATUS_OK;
}

Status partial_add(Partial *partial, const Vector *keys, GroupedRows rows) {
    Status status = add(partial, keys, rows);
    if (status != STATUS_DONE) return status;
    TRY(end(partial));
    TRY(share_fall_back(partial->grouping, partial->slot, partial->workspace.error));
    partial->grouping = partial->grouping->fallback;
    return add(partial, keys, rows);
}

bool partial_is_reducing(const Partial *partial) { return !partial->has_overflowed; }

Status partial_finish(Partial *partial) {
    if (!partial->share) return STATUS_OK;
    if (partial->trimmer) TRY(trimmer_trim(partial->trimmer, &partial->workspace));
    return end(partial);
}
