/* exec/aggregate/sorted.c: a group ends where a row's keys differ from those before. The last group of a batch stays
 * open, as group 0 of the next. The order is only what a file claims, so every step between rows is checked. */
#include "exec/aggregate/sorted.h"

#include "exec/aggregate/grouping.h"
#include "exec/projection.h"
#include "expr/compare.h"
#include "vector/selection.h"

#define COMPACTION_MIN_BYTES_PER_ROW 512 /* of the batch size */

typedef struct Sorted {
    Transform transform;
    const Plan *node;
    ExprList exprs; /* the keys, then the calls' inputs */
    GroupingCall *calls;
    uint32_t *order; /* the keys' positions, by significance */
    size_t stride;
} Sorted;

typedef struct Local {
    const Sorted *sorted;
    Error *error;
    Projection exprs;
    Arena *scratch;
    Arena *key_arena, *spare_key_arena;
    Arena *state_arena, *spare_state_arena;
    size_t compaction_bytes, min_compaction_bytes;
    uint8_t *states;
    bool is_open;
    uint32_t open_group;
    Batch open_key;
} Local;

static Status attach(Transform *transform, Worker *worker, TransformLocal **out) {
    const Sorted *sorted = (const Sorted *)transform;
    Local local = {.sorted = sorted, .error = worker->error};
    local.compaction_bytes = local.min_compaction_bytes = (size_t)worker->batch_rows * COMPACTION_MIN_BYTES_PER_ROW;
    Arena **arenas[] = {&local.scratch, &local.key_arena, &local.spare_key_arena, &local.state_arena,
                        &local.spare_state_arena};
    for (size_t i = 0; i < COUNT_OF(arenas); i++) TRY(arena_new_child(worker->arena, arenas[i]));
    TRY(ARENA_BYTES(worker->arena, (worker->batch_rows + 1) * sorted->stride, &local.states));
    TRY(projection_init(worker, sorted->exprs.items, sorted->exprs.count, sorted->node->inputs[0], &local.exprs));
    return ARENA_COPY(worker->arena, &local, 1, (Local **)out);
}

/* The output may still borrow from the old arena, so it is reset only when it is next taken. */
static Arena *take_spare(Arena **current, Arena **spare) {
    Arena *fresh = *spare;
    *spare = *current;
    arena_reset(fresh);
    return *current = fresh;
}

static Status keep_key(Local *local, const Batch *keys, uint32_t row) {
    Batch key;
    TRY(batch_slice(local->scratch, keys, row, 1, &key));
    return batch_copy(take_spare(&local->key_arena, &local->spare_key_arena), &key, &local->open_key);
}

/* Make the open group the first, and free what only the finished ones pointed to. */
static Status carry_over(Local *local) {
    const Sorted *sorted = local->sorted;
    memmove(local->states, local->states + local->open_group * sorted->stride, sorted->stride);
    local->open_group = 0;
    if (arena_used_bytes(local->state_arena) < local->compaction_bytes) return STATUS_OK;
    const uint8_t *old;
    TRY(ARENA_COPY(local->scratch, local->states, sorted->stride, &old));
    memset(local->states, 0, sorted->stride);
    Workspace workspace = {.arena = take_spare(&local->state_arena, &local->spare_state_arena),
                           .scratch = local->scratch,
                           .error = local->error};
    States states = {local->states, sorted->stride};
    for (uint32_t i = 0; i < sorted->node->aggregate.call_count; i++)
        TRY(grouping_call_combine(&sorted->calls[i], &workspace, &old, sorted->calls[i].state_offset, &(uint32_t){0}, 1,
                                  states));
    local->compaction_bytes = MAX(local->min_compaction_bytes, 4 * arena_used_bytes(local->state_arena));
    return STATUS_OK;
}

static Status fail_unsorted(const Local *local) {
    const Plan *scan = local->sorted->node;
    while (scan->kind != PLAN_SCAN) scan = scan->inputs[0];
    error_hint(local->error, "Rewrite the files, or SET enable_optimizer = false to group without their order.");
    return error_set(local->error, STATUS_CORRUPT, "%.*s: the rows are not sorted as the files declare",
                     STR_ARG(scan->scan.source->label));
}

/* Set `ends[i]` where row i + 1 of the flat `key` differs from row i, and check the step if no earlier key has. */
static Status mark_ends(const Local *local, const SortKey *order, const Vector *key, uint8_t *restrict ends) {
    Arena *scratch = local->scratch;
    uint32_t count = key->count - 1;
    Vector before, after, differs, falls;
    const uint8_t *fell;
    TRY(vector_slice(scratch, key, 0, count, &before));
    TRY(vector_slice(scratch, key, 1, count, &after));
    TRY(compare_vectors(scratch, COMPARE_DISTINCT, &before, &after, &differs));
    TRY(compare_vectors(scratch, order->descending ? COMPARE_LESS : COMPARE_GREATER, &before, &after, &falls));
    TRY(vector_truth(scratch, &falls, &fell));
    const uint8_t *valid = key->valid, *changed = differs.data;
    uint8_t is_wrong = 0, nulls_first = order->nulls_first;
    for (size_t i = 0; valid && i < count; i++)
        is_wrong |= ~ends[i] & (valid[i] ^ valid[i + 1]) & ~(valid[i] ^ nulls_first) & 1;
    for (size_t i = 0; i < count; i++) {
        is_wrong |= ~ends[i] & fell[i];
        ends[i] |= changed[i];
    }
    return is_wrong ? fail_unsorted(local) : STATUS_OK;
}

/* `*keys` gets the open key in front. `*ends` says which of its rows are the last of a group. */
static Status find_ends(const Local *local, Batch *keys, uint8_t **ends) {
    const Sorted *sorted = local->sorted;
    TRY(ARENA_ZEROS(local->scratch, keys->row_count++, ends));
    for (uint32_t i = 0; i < keys->column_count; i++) {
        Vector *key = &keys->columns[sorted->order[i]], parts[] = {local->open_key.columns[sorted->order[i]], *key};
        TRY(vector_concat(local->scratch, parts, 2, key));
        TRY(mark_ends(local, &sorted->node->aggregate.order[i], key, *ends));
    }
    return STATUS_OK;
}

/* The first `out->row_count` groups, whose keys `out` has. */
static Status finish_groups(const Local *local, Batch *out) {
    const Sorted *sorted = local->sorted;
    const Vector *keys = out->columns;
    uint32_t key_count = out->column_count;
    out->column_count = sorted->node->column_count;
    TRY(ARENA_ARRAY(local->scratch, out->column_count, &out->columns));
    for (uint32_t i = 0; i < key_count; i++) out->columns[i] = keys[i];
    Workspace workspace = {.scratch = local->scratch, .error = local->error};
    for (uint32_t i = key_count; i < out->column_count; i++)
        TRY(grouping_call_finish(&sorted->calls[i - key_count], &workspace, (States){local->states, sorted->stride},
                                 out->row_count, &out->columns[i]));
    return STATUS_OK;
}

static Status apply(TransformLocal *state, const Batch *in, Batch *out, Flow *flow) {
    Local *local = (Local *)state;
    const Sorted *sorted = local->sorted;
    Arena *scratch = local->scratch;
    Batch values;
    arena_reset(scratch);
    *flow = FLOW_NEEDS_INPUT;
    TRY(projection_run(&local->exprs, scratch, in, &values));
    Batch keys = {values.columns, sorted->node->aggregate.key_count, in->row_count};
    if (!local->is_open) {
        memset(local->states, 0, sorted->stride);
        local->is_open = true;
        local->open_group = 0;
        TRY(keep_key(local, &keys, 0));
    }
    TRY(carry_over(local));
    bool has_one_key = keys_are_alike(keys.columns, keys.column_count, keys.row_count);
    if (has_one_key) TRY(batch_slice(scratch, &keys, 0, 1, &keys));
    uint8_t *ends;
    uint32_t *last_rows, *groups = NULL;
    TRY(find_ends(local, &keys, &ends));
    TRY(ARENA_ARRAY(scratch, in->row_count, &last_rows));
    local->open_group = selection_from_mask(ends, keys.row_count - 1, last_rows);
    memset(local->states + sorted->stride, 0, local->open_group * sorted->stride);
    if (!has_one_key) {
        TRY(ARENA_ARRAY(scratch, in->row_count, &groups));
        for (uint32_t i = 0, group = 0; i < in->row_count; i++) groups[i] = group += ends[i];
    }
    GroupedRows rows = {.inputs = values.columns, .count = in->row_count, .groups = groups, .only_group = ends[0]};
    Workspace workspace = {.arena = local->state_arena, .scratch = scratch, .error = local->error};
    for (uint32_t i = 0; i < sorted->node->aggregate.call_count; i++)
        TRY(grouping_call_update(&sorted->calls[i], &workspace, &rows, (States){local->states, sorted->stride}));
    *out = (Batch){0};
    if (!local->open_group) return STATUS_OK;
    TRY(batch_take(scratch, &keys, last_rows, local->open_group, out));
    TRY(finish_groups(local, out));
    return keep_key(local, &keys, keys.row_count - 1);
}

static Status drain(TransformLocal *state, Batch *out) {
    Local *local = (Local *)state;
    if (!local->is_open) return STATUS_DONE;
    local->is_open = false;
    arena_reset(local->scratch);
    TRY(carry_over(local));
    *out = local->open_key;
    return finish_groups(local, out);
}

static Status add_input(Arena *arena, Sorted *sorted, const Expr *expr, uint32_t *position) {
    *position = sorted->exprs.count;
    return LIST_PUSH(arena, &sorted->exprs, expr);
}

static Status add_call(Arena *arena, Sorted *sorted, const AggregateCall *call, GroupingCall *out) {
    const Expr **exprs;
    uint32_t *args;
    TRY(aggregate_call_guard_arguments(arena, call, &exprs));
    TRY(ARENA_ARRAY(arena, call->arg_count, &args));
    *out = (GroupingCall){call->kernel,        call->span,
                          .args = args,        .arg_count = call->arg_count,
                          .filter = NO_FILTER, .state_offset = sorted->stride};
    sorted->stride += call->kernel.state_bytes;
    for (uint32_t i = 0; i < call->arg_count; i++) TRY(add_input(arena, sorted, exprs[i], &args[i]));
    return call->filter ? add_input(arena, sorted, call->filter, &out->filter) : STATUS_OK;
}

Status sorted_aggregate_new(const ExecContext *context, const Plan *node, Transform **out) {
    static const TransformOps ops = {.attach = attach, .apply = apply, .drain = drain};
    Arena *arena = context->arena;
    uint32_t key_count = node->aggregate.key_count;
    Sorted sorted = {.transform = {&ops}, .node = node};
    bool *is_placed;
    TRY(ARENA_ZEROS(arena, key_count, &sorted.order));
    TRY(ARENA_ZEROS(arena, key_count, &is_placed));
    for (uint32_t i = 0; i < key_count; i++) {
        uint32_t *key = &sorted.order[i];
        while (is_placed[*key] || !expr_equal(node->aggregate.keys[*key], node->aggregate.order[i].expr)) ++*key;
        is_placed[*key] = true;
        TRY(LIST_PUSH(arena, &sorted.exprs, node->aggregate.keys[i]));
    }
    TRY(ARENA_ARRAY(arena, node->aggregate.call_count, &sorted.calls));
    for (uint32_t i = 0; i < node->aggregate.call_count; i++)
        TRY(add_call(arena, &sorted, &node->aggregate.calls[i], &sorted.calls[i]));
    return ARENA_COPY(arena, &sorted, 1, (Sorted **)out);
}
