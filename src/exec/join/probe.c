/* exec/join/probe.c: a batch is looked up, its candidate pairs are tested and given out in rounds, and last come the
 * rows that depend on how each left row fared. Where the look-up alone settles every row, there are no rounds. */
#include "exec/join/probe.h"

#include "base/pacer.h"
#include "exec/join/candidates.h"
#include "exec/one_row.h"
#include "exec/projection.h"
#include "vector/selection.h"

struct Prober {
    const JoinTable *table;
    const JoinShape *shape;
    const Join *join;
    const Turn *turn;
    uint32_t output_count;
    Error *error;
    Arena *batch_arena; /* for one left batch */
    Arena *scratch;     /* for one call */
    Projection left_exprs;
    Evaluator *condition, *test;

    /* The chains of the entries of a lone key's dictionary: */
    uint64_t dictionary_id, dictionary_rows;
    Block *entry_heads;
    bool has_entry_heads;

    /* Of the batch in hand: */
    bool has_begun;
    Batch keys;
    Candidates candidates;
    uint8_t *outcomes;
};

Status prober_new(const JoinTable *table, Worker *worker, const Turn *turn, Prober **out) {
    const JoinShape *shape = table->shape;
    const Join *join = shape->join;
    Arena *arena = worker->arena;
    Prober prober = {.table = table, .shape = shape, .join = join, .turn = turn, .error = worker->error};
    prober.output_count = shape->node->column_count + (table->is_part && join->keeps);
    TRY(arena_new_child(arena, &prober.batch_arena));
    TRY(arena_new_child(arena, &prober.scratch));
    TRY(arena_new_block(arena, &prober.entry_heads));
    TRY(projection_init(worker, shape->left_exprs.items, shape->left_exprs.count, shape->node->inputs[0],
                        &prober.left_exprs));
    const ColumnList *tested = &shape->tested;
    if (join->condition)
        TRY(evaluator_new(arena, worker->error, join->condition, tested->items, tested->count, &prober.condition));
    if (join->test) TRY(evaluator_new(arena, worker->error, join->test, tested->items, tested->count, &prober.test));
    return ARENA_COPY(arena, &prober, 1, out);
}

/* Looking up */

static Status look_up(const Prober *prober, const Vector *keys, uint32_t count, uint32_t *heads) {
    const JoinTable *table = prober->table;
    TRY(join_index_find(&table->index, prober->scratch, keys, count, heads));
    if (join_index_is_exact(&table->index) || table->has_collisions) return STATUS_OK;
    const uint8_t *equal;
    TRY(join_table_compare(table, prober->scratch, keys, NULL, heads, count, &equal));
    for (size_t i = 0; i < count; i++) heads[i] &= -(uint32_t)equal[i];
    return STATUS_OK;
}

static Status find_heads(Prober *prober, uint32_t *heads) {
    const Vector *keys = prober->keys.columns;
    uint32_t count = prober->keys.row_count;
    if (prober->shape->key_count != 1 || keys->kind != VECTOR_DICTIONARY) return look_up(prober, keys, count, heads);
    const Dictionary *dictionary = keys->dictionary;
    if (prober->dictionary_id != dictionary->id) {
        prober->dictionary_id = dictionary->id;
        prober->dictionary_rows = 0;
        prober->has_entry_heads = false;
    }
    prober->dictionary_rows += count;
    if (!prober->has_entry_heads) {
        if (!dictionary_pays(dictionary, prober->dictionary_rows)) return look_up(prober, keys, count, heads);
        TRY(block_reserve(prober->scratch->budget, prober->entry_heads, dictionary->values.count * sizeof *heads, 0));
        TRY(look_up(prober, &dictionary->values, dictionary->values.count, (uint32_t *)prober->entry_heads->data));
        prober->has_entry_heads = true;
    }
    selection_gather(prober->entry_heads->data, sizeof *heads, keys->codes, count, heads);
    return STATUS_OK;
}

/* Columns of pairs */

static Status right_column(const Prober *prober, const Vector *column, const Pairs *pairs, Vector *out) {
    if (pairs->right) return vector_take(prober->scratch, column, pairs->right, pairs->count, out);
    TRY(vector_slice(prober->scratch, column, pairs->only_right, 1, out));
    TRY(vector_flatten(prober->scratch, out, out));
    out->kind = VECTOR_CONSTANT;
    out->count = pairs->count;
    return STATUS_OK;
}

static Status mark_column(const Prober *prober, uint32_t count, Vector *out) {
    TRY(vector_new(prober->scratch, type_of(TYPE_BOOLEAN), count, out));
    uint8_t *marks = out->data;
    for (size_t i = 0; i < count; i++) marks[i] = prober->outcomes[i] & OUTCOME_MATCHED;
    if (!prober->join->test && !prober->join->key_is_test) return STATUS_OK;
    TRY(ARENA_ARRAY(prober->scratch, count, &out->valid));
    for (size_t i = 0; i < count; i++) out->valid[i] = prober->outcomes[i] != OUTCOME_UNKNOWN;
    return STATUS_OK;
}

static Status gather(const Prober *prober, const Batch *left, const Pairs *pairs, const Place *places, uint32_t count,
                     Batch *out) {
    *out = (Batch){.column_count = count, .row_count = pairs->count};
    if (!pairs->count) return STATUS_OK;
    TRY(ARENA_ARRAY(prober->scratch, count, &out->columns));
    for (uint32_t i = 0; i < count; i++) {
        Vector *column = &out->columns[i];
        if (places[i].side == SIDE_RIGHT)
            TRY(right_column(prober, &prober->table->rows.columns[places[i].position], pairs, column));
        else if (places[i].side == SIDE_MARK)
            TRY(mark_column(prober, pairs->count, column));
        else if (!left)
            TRY(vector_nulls(prober->scratch, prober->shape->node->columns[i].type, pairs->count, column));
        else if (pairs->left)
            TRY(vector_take(prober->scratch, &left->columns[places[i].position], pairs->left, pairs->count, column));
        else
            *column = left->columns[places[i].position];
    }
    return STATUS_OK;
}

static Status give(const Prober *prober, const Batch *left, const Pairs *pairs, Batch *out) {
    return gather(prober, left, pairs, prober->shape->outputs, prober->output_count, out);
}

static Status keep_masked(Arena *scratch, const uint8_t *mask, Pairs *pairs) {
    uint32_t *positions;
    TRY(ARENA_ARRAY(scratch, pairs->count, &positions));
    return pairs_keep(scratch, positions, selection_from_mask(mask, pairs->count, positions), pairs);
}

/* Outcomes */

static bool is_found(const JoinTable *table, uint32_t row) {
    return atomic_load_explicit(&table->found[row], memory_order_relaxed);
}

/* Reading first keeps the cache line shared. */
static void set_found(const JoinTable *table, uint32_t row) {
    if (!is_found(table, row)) atomic_store_explicit(&table->found[row], 1, memory_order_relaxed);
}

static Status note_matches(Prober *prober, const Pairs *pairs) {
    const JoinTable *table = prober->table;
    JoinKind kind = prober->join->kind;
    for (uint32_t i = 0; table->found && i < pairs->count; i++)
        set_found(table, pairs->right ? pairs->right[i] : pairs->only_right);
    if (!join_keeps_left(kind) && !join_stops_at_match(prober->join)) return STATUS_OK;
    for (uint32_t i = 0; i < pairs->count; i++) {
        uint8_t *outcome = &prober->outcomes[pairs->left ? pairs->left[i] : i];
        if (kind == JOIN_SINGLE && *outcome) return one_row_error(prober->error, prober->join->span);
        *outcome |= OUTCOME_MATCHED;
    }
    return STATUS_OK;
}

/* Note the pairs on which the test is NULL, and keep those on which it is true. */
static Status apply_test(Prober *prober, const Batch *left, Pairs *pairs) {
    const JoinShape *shape = prober->shape;
    Batch tested;
    Vector result;
    const uint8_t *valid, *truth;
    TRY(gather(prober, left, pairs, shape->tested_places, shape->tested.count, &tested));
    TRY(evaluator_run(prober->test, prober->scratch, &tested, NULL, pairs->count, &result));
    TRY(vector_validity(prober->scratch, &result, &valid));
    for (uint32_t i = 0; valid && i < pairs->count; i++)
        prober->outcomes[pairs->left ? pairs->left[i] : i] |= valid[i] ? 0 : OUTCOME_UNKNOWN;
    TRY(vector_truth(prober->scratch, &result, &truth));
    return keep_masked(prober->scratch, truth, pairs);
}

static Status next_matches(Prober *prober, const Batch *left, Pairs *pairs) {
    const JoinShape *shape = prober->shape;
    Arena *scratch = prober->scratch;
    TRY(candidates_next(&prober->candidates, scratch, pairs));
    if (prober->table->has_collisions) {
        const uint8_t *equal;
        TRY(join_table_compare(prober->table, scratch, prober->keys.columns, pairs->left, pairs->right, pairs->count,
                               &equal));
        TRY(keep_masked(scratch, equal, pairs));
    }
    if (prober->condition && pairs->count) {
        Batch tested;
        uint32_t *positions, count;
        TRY(gather(prober, left, pairs, shape->tested_places, shape->tested.count, &tested));
        TRY(ARENA_ARRAY(scratch, pairs->count, &positions));
        TRY(evaluator_select(prober->condition, scratch, &tested, NULL, pairs->count, positions, &count));
        TRY(pairs_keep(scratch, positions, count, pairs));
    }
    if (prober->test && pairs->count) TRY(apply_test(prober, left, pairs));
    TRY(note_matches(prober, pairs));
    if (pairs->count && join_stops_at_match(prober->join)) candidates_close(&prober->candidates, prober->outcomes);
    return STATUS_OK;
}

/* When the key is the test, it is NULL on some pair if either side has a NULL and there is a pair at all. */
static Status note_null_keys(Prober *prober) {
    const JoinTable *table = prober->table;
    const uint8_t *valid = NULL;
    if (table->rows.count || table->is_part) TRY(vector_validity(prober->scratch, prober->keys.columns, &valid));
    bool has_null_key = table->has_null_key;
    for (size_t i = 0; (valid || has_null_key) && i < prober->keys.row_count; i++)
        prober->outcomes[i] |= has_null_key || !valid[i] ? OUTCOME_UNKNOWN : 0;
    return STATUS_OK;
}

/* The left rows that come out once, by how they fared. */
static Status give_by_outcome(Prober *prober, const Batch *left, Batch *out) {
    JoinKind kind = prober->join->kind;
    Pairs rows = {.count = left->row_count};
    if (prober->turn && !prober->turn->is_last) return STATUS_OK;
    if (kind != JOIN_SEMI && !join_keeps_left(kind)) rows.count = 0;
    if (prober->join->key_is_test) TRY(note_null_keys(prober));
    if (kind != JOIN_MARK && rows.count) {
        uint8_t *wanted, outcome = kind == JOIN_SEMI ? OUTCOME_MATCHED : 0;
        TRY(ARENA_ARRAY(prober->scratch, rows.count, &wanted));
        const uint8_t *outcomes = prober->outcomes;
        for (size_t i = 0; i < left->row_count; i++) wanted[i] = outcomes[i] == outcome;
        TRY(keep_masked(prober->scratch, wanted, &rows));
    }
    return give(prober, left, &rows, out);
}

/* Whether a row's chain says all that there is to know of it. */
static bool heads_settle_it(const Prober *prober) {
    const JoinTable *table = prober->table;
    if (!table->is_indexed || table->order || table->has_collisions || prober->condition || prober->test) return false;
    return prober->join->kind >= JOIN_SEMI || (join_index_is_unique(&table->index) && !prober->turn);
}

/* Which chains are new cannot be predicted, so they are picked without a branch, and their cache misses overlap. */
static Status set_chains_found(const JoinTable *table, Arena *scratch, const uint32_t *heads, size_t count) {
    uint32_t *fresh, fresh_count = 0;
    TRY(ARENA_ARRAY(scratch, count, &fresh));
    for (size_t i = 0; i < count; i++) {
        fresh[fresh_count] = heads[i];
        fresh_count += (heads[i] != 0) & !is_found(table, heads[i]);
    }
    for (size_t i = 0; i < fresh_count; i++) __builtin_prefetch(&table->index.next[fresh[i]]);
    for (uint32_t i = 0, steps = 0; i < fresh_count; i++) {
        for (uint32_t row = fresh[i]; row && !is_found(table, row); row = table->index.next[row]) {
            set_found(table, row);
            TRY(pace_item(scratch->budget, steps++));
        }
    }
    return STATUS_OK;
}

static Status give_by_heads(Prober *prober, const Batch *left, uint32_t *heads, Batch *out) {
    const JoinTable *table = prober->table;
    JoinKind kind = prober->join->kind;
    Pairs pairs = {.right = heads, .count = left->row_count};
    uint8_t *outcomes = prober->outcomes;
    for (size_t i = 0; i < left->row_count; i++) outcomes[i] |= heads[i] != 0;
    if (table->found) TRY(set_chains_found(table, prober->scratch, heads, left->row_count));
    if (kind >= JOIN_SEMI) return give_by_outcome(prober, left, out);
    if (!join_keeps_left(kind)) TRY(keep_masked(prober->scratch, outcomes, &pairs));
    return give(prober, left, &pairs, out);
}

Status prober_apply(Prober *prober, const Batch *in, Batch *out, Flow *flow) {
    const JoinTable *table = prober->table;
    JoinKind kind = prober->join->kind;
    arena_reset(prober->scratch);
    *out = (Batch){0};
    if (!table->rows.count && !join_keeps_left(kind)) {
        *flow = FLOW_FINISHED;
        return STATUS_OK;
    }
    if (!prober->has_begun) {
        uint32_t *heads = NULL;
        arena_reset(prober->batch_arena);
        TRY(projection_run(&prober->left_exprs, prober->batch_arena, in, &prober->keys));
        if (prober->turn)
            prober->outcomes = prober->turn->outcomes;
        else
            TRY(ARENA_ZEROS(prober->batch_arena, in->row_count, &prober->outcomes));
        if (table->is_indexed) {
            TRY(ARENA_ARRAY(prober->batch_arena, in->row_count, &heads));
            TRY(find_heads(prober, heads));
            if (heads_settle_it(prober)) return give_by_heads(prober, in, heads, out);
        }
        TRY(candidates_begin(table, prober->batch_arena, &prober->keys, heads, &prober->candidates));
        if (prober->turn && join_stops_at_match(prober->join)) candidates_close(&prober->candidates, prober->outcomes);
    }
    prober->has_begun = prober->candidates.open_count;
    if (!prober->has_begun) return give_by_outcome(prober, in, out);
    *flow = FLOW_HAS_MORE;
    Pairs pairs;
    TRY(next_matches(prober, in, &pairs));
    uint32_t *matches = prober->turn ? prober->turn->matches : NULL;
    for (uint32_t i = 0; matches && i < pairs.count; i++) matches[pairs.left[i]] = pairs.right[i];
    return kind < JOIN_SEMI && !matches ? give(prober, in, &pairs, out) : STATUS_OK;
}

Status prober_finish(Prober *prober, uint64_t first, Batch *out) {
    const JoinTable *table = prober->table;
    if (first >= table->rows.count) return STATUS_DONE;
    arena_reset(prober->scratch);
    uint32_t count = (uint32_t)MIN(table->rows.count - first, prober->shape->batch_rows);
    bool wants_found = prober->join->kind == JOIN_RIGHT_SEMI;
    Pairs rows = {0};
    TRY(ARENA_ARRAY(prober->scratch, count, &rows.right));
    for (uint32_t row = (uint32_t)first + 1; row <= first + count; row++) {
        rows.right[rows.count] = row;
        rows.count += is_found(table, row) == wants_found;
    }
    return give(prober, NULL, &rows, out);
}
