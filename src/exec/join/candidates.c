#include "exec/join/candidates.h"

#include "vector/selection.h"

Status candidates_begin(const JoinTable *table, Arena *arena, const Batch *left, uint32_t *heads, Candidates *out) {
    uint32_t count = left->row_count, open_count = 0;
    *out = (Candidates){.table = table, .left_count = count, .chains = heads, .next_right = 1};
    TRY(ARENA_ARRAY(arena, count, &out->open));
    if (table->order) {
        TRY(ARENA_ARRAY(arena, count, &out->ranges));
        TRY(join_order_find(table->order, arena, left, heads, out->ranges));
    }
    for (uint32_t i = 0; i < count; i++) {
        out->open[open_count] = i;
        open_count += out->ranges ? out->ranges[i].first < out->ranges[i].end
                      : heads     ? heads[i] != 0
                                  : table->rows.count > 0;
    }
    out->open_count = open_count;
    return STATUS_OK;
}

static void take_round_of_chains(Candidates *candidates, uint32_t *right) {
    const uint32_t *next = candidates->table->index.next;
    uint32_t *open = candidates->open, *chains = candidates->chains, count = candidates->open_count, still_open = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = open[i];
        right[i] = chains[row];
        chains[row] = next[right[i]];
        open[still_open] = row;
        still_open += chains[row] != 0;
    }
    candidates->open_count = still_open;
}

static void take_round_of_ranges(Candidates *candidates, uint32_t *right) {
    const OrderedEntry *entries = candidates->table->order->entries;
    uint32_t *open = candidates->open, count = candidates->open_count, still_open = 0;
    for (uint32_t i = 0; i < count; i++) {
        EntryRange *range = &candidates->ranges[open[i]];
        right[i] = entries[--range->end].row;
        open[still_open] = open[i];
        still_open += range->first < range->end;
    }
    candidates->open_count = still_open;
}

static void take_product(Candidates *candidates, uint32_t right_count, Pairs *out) {
    for (uint32_t i = 0; i < candidates->open_count; i++) {
        for (uint32_t j = 0; j < right_count; j++) {
            out->left[out->count + j] = candidates->open[i];
            out->right[out->count + j] = candidates->next_right + j;
        }
        out->count += right_count;
    }
}

/* A batch against one right row is the cheap case: nothing is gathered, and the right side is constant. */
static Status next_unindexed(Candidates *candidates, Arena *scratch, Pairs *out) {
    const JoinTable *table = candidates->table;
    uint32_t open_count = candidates->open_count, rows_left = table->rows.count + 1 - candidates->next_right;
    uint32_t right_count = MIN(table->shape->batch_rows / open_count, rows_left);
    if (right_count == 1 || open_count >= BATCH_MAX_ROWS / 8) {
        right_count = 1;
        *out = (Pairs){.only_right = candidates->next_right, .count = open_count};
        if (open_count < candidates->left_count) TRY(ARENA_COPY(scratch, candidates->open, open_count, &out->left));
    } else {
        *out = (Pairs){0};
        TRY(ARENA_ARRAY(scratch, (size_t)open_count * right_count, &out->left));
        TRY(ARENA_ARRAY(scratch, (size_t)open_count * right_count, &out->right));
        take_product(candidates, right_count, out);
    }
    candidates->next_right += right_count;
    if (right_count == rows_left) candidates->open_count = 0;
    return STATUS_OK;
}

Status candidates_next(Candidates *candidates, Arena *scratch, Pairs *out) {
    const JoinTable *table = candidates->table;
    if (!table->is_indexed) return next_unindexed(candidates, scratch, out);
    uint32_t capacity = table->shape->batch_rows;
    *out = (Pairs){0};
    TRY(ARENA_ARRAY(scratch, capacity, &out->left));
    TRY(ARENA_ARRAY(scratch, capacity, &out->right));
    do {
        uint32_t count = candidates->open_count;
        memcpy(out->left + out->count, candidates->open, count * sizeof *out->left);
        (table->order ? take_round_of_ranges : take_round_of_chains)(candidates, out->right + out->count);
        out->count += count;
    } while (candidates->open_count && out->count + candidates->open_count <= capacity && !table->shape->join->nearest);
    return STATUS_OK;
}

void candidates_close(Candidates *candidates, const uint8_t *outcomes) {
    uint32_t *open = candidates->open, still_open = 0;
    for (uint32_t i = 0, count = candidates->open_count; i < count; i++) {
        uint32_t row = open[i];
        open[still_open] = row;
        still_open += ~outcomes[row] & 1;
    }
    candidates->open_count = still_open;
}

static Status keep_rows(Arena *scratch, const uint32_t *positions, uint32_t count, uint32_t **rows) {
    uint32_t *kept;
    TRY(ARENA_ARRAY(scratch, count, &kept));
    selection_gather(*rows, sizeof *kept, positions, count, kept);
    *rows = kept;
    return STATUS_OK;
}

Status pairs_keep(Arena *scratch, uint32_t *positions, uint32_t count, Pairs *pairs) {
    if (count == pairs->count) return STATUS_OK;
    pairs->count = count;
    if (pairs->right) TRY(keep_rows(scratch, positions, count, &pairs->right));
    if (pairs->left) return keep_rows(scratch, positions, count, &pairs->left);
    pairs->left = positions;
    return STATUS_OK;
}
