#include "exec/aggregate/merger.h"

#include "exec/aggregate/passed_rows.h"
#include "exec/aggregate/state_records.h"

/* However much memory there is: moving the records once more costs less than missing the cache for each. */
#define TABLE_MAX_BYTES ((size_t)32 << 20)

Status merger_init(Arena *arena, Error *error, const Grouping *grouping, Merger *out) {
    *out = (Merger){grouping, .workspace = {.error = error}};
    TRY(arena_new_child(arena, &out->workspace.arena));
    TRY(arena_new_child(arena, &out->workspace.scratch));
    TRY(record_reader_init(arena, error, &out->reader));
    return group_table_init(arena, key_codec_word_count(grouping->codec), grouping->state_bytes, &out->workspace.table);
}

bool merger_table_is_full(const Merger *merger) {
    const GroupTable *table = &merger->workspace.table;
    return table->count > 1 && group_table_used_bytes(table) > MIN(merger->grouping->merge_max_bytes, TABLE_MAX_BYTES);
}

static Status absorb_page(Merger *merger, Piece *piece) {
    const Grouping *grouping = merger->grouping;
    Workspace *workspace = &merger->workspace;
    bool are_states = piece->states.first;
    RecordFormat format = are_states ? grouping_state_format(grouping) : grouping_row_format(grouping);
    do {
        arena_reset(workspace->scratch);
        KeyBatch keys;
        const uint8_t **payloads;
        uint32_t *groups;
        TRY(records_read(&merger->reader, format, are_states ? &piece->states : &piece->rows, workspace->scratch, &keys,
                         &payloads));
        TRY(ARENA_ARRAY(workspace->scratch, keys.count, &groups));
        TRY(group_table_find_or_add(&workspace->table, &keys, groups));
        GroupedRows rows = {.count = keys.count, .groups = groups};
        if (!are_states) TRY(passed_rows_read(grouping, workspace->scratch, payloads, keys.count, &rows.inputs));
        TRY(are_states ? state_records_combine(grouping, workspace, payloads, groups, keys.count)
                       : grouping_update(grouping, workspace, &rows));
    } while (!record_reader_is_between_pages(&merger->reader));
    block_free(merger->reader.page);
    return STATUS_OK;
}

Status merger_absorb(Merger *merger, Piece *piece, size_t max_bytes) {
    while (piece_bytes(piece)) {
        TRY(absorb_page(merger, piece));
        if (workspace_bytes(&merger->workspace) > max_bytes || merger_table_is_full(merger)) break;
    }
    return STATUS_OK;
}
