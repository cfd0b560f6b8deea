#include "exec/aggregate/grouping.h"

/* A partition's merge should fit in the second-level cache even if every row is its own group. In batches. */
#define PARTITION_LENGTH 24

Status grouping_new(const ExecContext *context, const KeyColumn *keys, uint32_t key_count, uint64_t row_estimate,
                    Grouping **out) {
    const Settings *settings = context->settings;
    uint32_t wanted_bits = bit_width(row_estimate / ((uint64_t)settings->batch_size * PARTITION_LENGTH));
    Grouping grouping = {.key_count = key_count,

                         .partition_bits = key_count ? MIN(wanted_bits, PARTITION_MAX_BITS) : 0,
                         .batch_rows = settings->batch_size,
                         .share_count = settings->threads};
    TRY(key_codec_new(context->arena, keys, key_count, &grouping.codec));
    TRY(ARENA_ZEROS(context->arena, grouping.share_count, &grouping.shares));
    for (Share *share = grouping.shares; share < grouping.shares + grouping.share_count; share++) {
        TRY(arena_new_child(context->arena, &share->arena));
        TRY(arena_new_child(context->arena, &share->pointed_to));
        TRY(arena_new_child(context->arena, &share->spare));
        /* In pieces of one size, states and records can take over each other's memory. */
        share->pointed_to->chunk_max_bytes = share->spare->chunk_max_bytes = CHUNK_BYTES;
    }
    return ARENA_COPY(context->arena, &grouping, 1, out);
}

Status grouping_add_input(Arena *arena, Grouping *grouping, const Type *type, bool no_nulls) {
    bool varies = type->physical == PHYSICAL_STRING || type_is_nested(type);
    RowField field = {type, .is_in_tail = varies, .has_validity = !no_nulls, .offset = grouping->row_bytes};
    if (!varies) grouping->row_bytes += physical_bytes(type->physical) + field.has_validity;
    grouping->rows_have_tails |= varies;
    return LIST_PUSH(arena, &grouping->row_fields, field);
}

Status grouping_add_call(Arena *arena, Grouping *grouping, GroupingCall call) {
    call.state_offset = grouping->state_bytes;
    grouping->state_bytes += call.kernel.state_bytes;
    return LIST_PUSH(arena, &grouping->calls, call);
}

/* A lone dictionary argument is not flattened: its codes are the row list, over its entries. */
static Status prepare_arguments(const GroupingCall *call, const Vector *inputs, AggregateUpdate *update) {
    if (call->arg_count == 1 && inputs[call->args[0]].kind == VECTOR_DICTIONARY) {
        update->args = vector_storage(&inputs[call->args[0]]);
        update->rows = inputs[call->args[0]].codes;
        return STATUS_OK;
    }
    Vector *args;
    TRY(ARENA_ARRAY(update->scratch, call->arg_count, &args));
    for (uint32_t i = 0; i < call->arg_count; i++)
        TRY(vector_flatten(update->scratch, &inputs[call->args[i]], &args[i]));
    update->args = args;
    return STATUS_OK;
}

Status grouping_update(const Grouping *grouping, const Workspace *workspace, const GroupedRows *rows) {
    for (uint32_t i = 0; i < grouping->calls.count; i++) {
        const GroupingCall *call = &grouping->calls.items[i];
        if (call->feed != rows->feed) continue;
        ArenaMark mark = arena_mark(workspace->scratch);
        AggregateUpdate update = {
            .kernel = &call->kernel,
            .arena = workspace->arena,
            .scratch = workspace->scratch,
            .error = workspace->error,
            .groups = rows->groups,
            .pair_count = rows->count,
            .states = group_table_states(&workspace->table, rows->groups ? 0 : rows->only_group, call->state_offset)};
        TRY(prepare_arguments(call, rows->inputs, &update));
        if (call->filter != NO_FILTER) {
            const uint8_t *truth;
            TRY(vector_truth(workspace->scratch, &rows->inputs[call->filter], &truth));
            TRY(aggregate_update_narrow(&update, truth));
        }
        TRY(call->kernel.ops->update(&update));
        arena_rewind(workspace->scratch, mark);
    }
    return STATUS_OK;
}

Status grouping_flush(Workspace *workspace, Partitions *states) {
    GroupTable *table = &workspace->table;
    size_t state_bytes = table->stride - key_bytes(table->word_count);
    for (uint32_t first = 0; first < table->count; first += BATCH_MAX_ROWS) {
        ArenaMark mark = arena_mark(workspace->scratch);
        KeyBatch keys;
        uint8_t **payloads;
        TRY(group_table_keys(table, workspace->scratch, first, MIN(table->count - first, BATCH_MAX_ROWS), &keys));
        TRY(ARENA_ARRAY(workspace->scratch, keys.count, &payloads));
        TRY(partitions_add(states, &keys, NULL, payloads));
        States from = group_table_states(table, first, 0);
        for (size_t i = 0; i < keys.count; i++) bytes_copy(payloads[i], from.base + i * from.stride, state_bytes);
        arena_rewind(workspace->scratch, mark);
    }
    group_table_clear(table);
    return STATUS_OK;
}
