/* exec/aggregate/input.c: a batch goes through each of the layout's passes in turn. A row enters a DISTINCT table only
 * if it meets one of its conditions, and only then are the table's arguments evaluated on it. */
#include "exec/aggregate/input.h"

#include "exec/aggregate/masks.h"
#include "exec/aggregate/pairs.h"

/* A batch that has more pairs than this many steps take lets the scheduler have a turn, and so can be cancelled. */
#define STEPS_PER_TURN 256

typedef struct InputSink {
    Sink sink;
    const SetTables *sets;
} InputSink;

typedef struct Local {
    const AggregateLayout *layout;
    Waker *waker;
    Pairs *pairs;
    SetWriter **writers;  /* by set; NULL for one that is derived */
    Gatekeeper **keepers; /* by set, likewise; NULL for one without a gate */
    bool makes_groups;    /* for rows that enter no table; or else one has them all */
    bool is_in_batch;
    uint32_t pass;
} Local;

static Status attach(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    const SetTables *sets = ((const InputSink *)sink)->sets;
    const AggregateLayout *layout = sets->layout;
    Local local = {layout, worker->waker, .makes_groups = !layout->feeds_main && layout->keys.count};
    TRY(pairs_new(layout, worker, &local.pairs));
    for (uint32_t i = 0; i < layout->table_count; i++) local.makes_groups &= !layout->tables[i].plan->takes_all;
    TRY(ARENA_ZEROS(worker->arena, layout->set_count, &local.writers));
    TRY(ARENA_ZEROS(worker->arena, layout->set_count, &local.keepers));
    for (uint32_t i = 0; i < layout->set_count; i++) {
        if (layout->sets[i].plan.parent == FROM_INPUT) TRY(set_writer_new(&sets[i], worker, slot, &local.writers[i]));
        if (layout->sets[i].gate) TRY(gatekeeper_new(layout->sets[i].gate, worker, &local.keepers[i]));
    }
    return ARENA_COPY(worker->arena, &local, 1, (Local **)out);
}

static const Pass *current_pass(const Local *local) { return &local->layout->passes.items[local->pass]; }

/* `keys` are the pass's own. */
static Status spread_keys(const Local *local, const Batch *keys, Vector **out) {
    const IndexList *own = &current_pass(local)->keys;
    *out = keys->columns;
    if (own->count == local->layout->keys.count) return STATUS_OK;
    TRY(ARENA_ZEROS(local->pairs->scratch, local->layout->keys.count, out));
    for (uint32_t i = 0; i < own->count; i++) (*out)[own->items[i]] = keys->columns[i];
    return STATUS_OK;
}

static Status add_plain(const Local *local, const Batch *keys, GroupedRows rows) {
    const IndexList *sets = &current_pass(local)->sets;
    Vector *all_keys;
    TRY(spread_keys(local, keys, &all_keys));
    for (uint32_t i = 0; i < sets->count; i++)
        TRY(set_writer_add(local->writers[sets->items[i]], local->pairs->scratch, all_keys, rows));
    return STATUS_OK;
}

/* Make the groups of all pairs but these, which ascend. */
static Status make_other_groups(const Local *local, Batch keys, const uint32_t *listed, uint32_t count) {
    if (count > keys.row_count / 2) {
        uint32_t *others, other_count = 0;
        TRY(ARENA_ARRAY(local->pairs->scratch, keys.row_count, &others));
        for (uint32_t pair = 0, next = 0; pair < keys.row_count; pair++) {
            bool is_listed = next < count && listed[next] == pair;
            others[other_count] = pair;
            other_count += !is_listed;
            next += is_listed;
        }
        TRY(batch_take(local->pairs->scratch, &keys, others, other_count, &keys));
    }
    return add_plain(local, &keys, (GroupedRows){.count = keys.row_count});
}

static Status enter(const Local *local, uint32_t index, Batch keys) {
    const TableLayout *table = &local->layout->tables[index];
    Pairs *pairs = local->pairs;
    Arena *scratch = pairs->scratch;
    Batch words = {.column_count = table->words.count, .row_count = pairs->count};
    uint32_t *listed = NULL, count = pairs->count;
    TRY(ARENA_ARRAY(scratch, words.column_count, &words.columns));
    for (uint32_t i = 0; i < words.column_count; i++) {
        TRY(pairs_evaluate(pairs, table->words.items[i], &words.columns[i]));
        TRY(vector_flatten(scratch, &words.columns[i], &words.columns[i]));
    }
    if (!table->plan->takes_all) {
        TRY(ARENA_ARRAY(scratch, count, &listed));
        TRY(masks_select(scratch, words.columns, words.column_count, count, listed, &count));
    }
    if (!listed || count == pairs->count) {
        listed = NULL;
    } else {
        if (!index && local->makes_groups) TRY(make_other_groups(local, keys, listed, count));
        if (!count) return STATUS_OK;
        TRY(batch_take(scratch, &keys, listed, count, &keys));
        TRY(batch_take(scratch, &words, listed, count, &words));
    }
    Vector *all_keys;
    TRY(spread_keys(local, &keys, &all_keys));
    DistinctRows entered = {index, all_keys, .words = words.columns, .count = count};
    TRY(pairs_evaluate_values(pairs, index, listed, count, &entered.values));
    const IndexList *sets = &current_pass(local)->sets;
    for (uint32_t i = 0; i < sets->count; i++) TRY(set_writer_enter(local->writers[sets->items[i]], scratch, &entered));
    return STATUS_OK;
}

static Status pass_gate(Gatekeeper *keeper, Pairs *pairs, Batch *keys) {
    uint32_t *admitted, count;
    TRY(gatekeeper_admit(keeper, pairs->scratch, keys, &admitted, &count));
    if (count == pairs->count) return STATUS_OK;
    TRY(batch_take(pairs->scratch, keys, admitted, count, keys));
    return pairs_narrow(pairs, admitted, count);
}

static Status add_pairs(const Local *local) {
    const AggregateLayout *layout = local->layout;
    const Pass *pass = current_pass(local);
    Pairs *pairs = local->pairs;
    Batch keys = {.column_count = pass->keys.count, .row_count = pairs->count};
    TRY(ARENA_ARRAY(pairs->scratch, keys.column_count, &keys.columns));
    for (uint32_t i = 0; i < keys.column_count; i++)
        TRY(pairs_evaluate(pairs, layout->keys.items[pass->keys.items[i]], &keys.columns[i]));
    Gatekeeper *keeper = local->keepers[pass->sets.items[0]];
    if (keeper) TRY(pass_gate(keeper, pairs, &keys));
    if (!pairs->count) return STATUS_OK;
    if (pass->calls->has_plain_feed) {
        GroupedRows rows;
        TRY(pairs_evaluate_inputs(pairs, &pass->calls->inputs, &rows));
        rows.feed = pass->calls->feed;
        TRY(add_plain(local, &keys, rows));
    }
    for (uint32_t i = 0; i < pass->calls->tables.count; i++) {
        ArenaMark mark = arena_mark(pairs->scratch);
        TRY(enter(local, pass->calls->tables.items[i], keys));
        arena_rewind(pairs->scratch, mark);
    }
    return STATUS_OK;
}

static Status consume(SinkLocal *state, const Batch *in, uint64_t morsel) {
    (void)morsel;
    Local *local = (Local *)state;
    if (!local->is_in_batch) TRY(pairs_start(local->pairs, in));
    local->is_in_batch = true;
    for (uint32_t step = 0; step < STEPS_PER_TURN; step++) {
        Status status = pairs_next(local->pairs, local->pass);
        if (status == STATUS_DONE && ++local->pass == local->layout->passes.count) {
            local->pass = 0;
            local->is_in_batch = false;
            return STATUS_OK;
        }
        if (status == STATUS_DONE) continue;
        TRY(status);
        if (local->pairs->count) TRY(add_pairs(local));
    }
    local->waker->wake(local->waker);
    return STATUS_BLOCKED;
}

/* The rest of a batch cannot go elsewhere. */
static bool is_reducing(const SinkLocal *state) {
    const Local *local = (const Local *)state;
    return local->is_in_batch || set_writer_is_reducing(local->writers[0]);
}

static Status finish(SinkLocal *state) {
    const Local *local = (const Local *)state;
    for (uint32_t i = 0; i < local->layout->set_count; i++)
        if (local->writers[i]) TRY(set_writer_finish(local->writers[i]));
    return STATUS_OK;
}

Status aggregate_input_new(Arena *arena, const SetTables *sets, Sink **out) {
    static const SinkOps ops = {.attach = attach, .consume = consume, .finish = finish, .is_reducing = is_reducing};
    return ARENA_COPY(arena, (&(InputSink){{&ops}, sets}), 1, (InputSink **)out);
}
