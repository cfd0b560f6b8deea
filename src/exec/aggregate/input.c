/* exec/aggregate/input.c: a row enters a DISTINCT table only if it meets one of its conditions, and only then are the
 * table's arguments evaluated on it. */
#include "exec/aggregate/input.h"

#include "exec/aggregate/masks.h"
#include "exec/projection.h"

typedef struct InputSink {
    Sink sink;
    const SetTables *sets;
} InputSink;

typedef struct Local {
    const AggregateLayout *layout;
    Arena *scratch;
    Projection exprs;
    Projection *values; /* by DISTINCT table */
    LIST_OF(SetWriter *) writers;
    bool makes_groups; /* for rows that enter no table; or else one has them all */
} Local;

static Status attach(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    const SetTables *sets = ((const InputSink *)sink)->sets;
    const AggregateLayout *layout = sets->layout;
    const Plan *input = layout->node->inputs[0];
    Local local = {.layout = layout, .makes_groups = !layout->feeds_main && layout->keys.count};
    TRY(arena_new_child(worker->arena, &local.scratch));
    TRY(projection_init(worker, layout->exprs.items, layout->exprs.count, input, &local.exprs));
    TRY(ARENA_ARRAY(worker->arena, layout->table_count, &local.values));
    for (uint32_t i = 0; i < layout->table_count; i++) {
        const DistinctTable *table = layout->tables[i].plan;
        TRY(projection_init(worker, table->args, table->arg_count, input, &local.values[i]));
        local.makes_groups &= !table->takes_all;
    }
    for (uint32_t i = 0; i < layout->set_count; i++) {
        SetWriter *writer;
        if (layout->sets[i].plan.parent != FROM_INPUT) continue;
        TRY(set_writer_new(&sets[i], worker, slot, &writer));
        TRY(LIST_PUSH(worker->arena, &local.writers, writer));
    }
    return ARENA_COPY(worker->arena, &local, 1, (Local **)out);
}

static Status pick(Arena *arena, const Batch *batch, const IndexList *indexes, Batch *out) {
    *out = (Batch){.column_count = indexes->count, .row_count = batch->row_count};
    TRY(ARENA_ARRAY(arena, indexes->count, &out->columns));
    for (uint32_t i = 0; i < indexes->count; i++) out->columns[i] = batch->columns[indexes->items[i]];
    return STATUS_OK;
}

static Status add_plain(const Local *local, const Batch *keys, const Vector *inputs) {
    for (uint32_t i = 0; i < local->writers.count; i++)
        TRY(set_writer_add_plain(local->writers.items[i], local->scratch, keys->columns, inputs, keys->row_count));
    return STATUS_OK;
}

/* Make the groups of all rows but these, which ascend. */
static Status make_other_groups(const Local *local, Batch keys, const uint32_t *rows, uint32_t count) {
    if (count > keys.row_count / 2) {
        uint32_t *others, other_count = 0;
        TRY(ARENA_ARRAY(local->scratch, keys.row_count, &others));
        for (uint32_t row = 0, next = 0; row < keys.row_count; row++) {
            bool is_listed = next < count && rows[next] == row;
            others[other_count] = row;
            other_count += !is_listed;
            next += is_listed;
        }
        TRY(batch_take(local->scratch, &keys, others, other_count, &keys));
    }
    return add_plain(local, &keys, NULL);
}

static Status enter(const Local *local, uint32_t index, const Batch *in, const Batch *evaluated, Batch keys) {
    const TableLayout *table = &local->layout->tables[index];
    Arena *scratch = local->scratch;
    Batch words;
    uint32_t *rows = NULL, count = in->row_count;
    TRY(pick(scratch, evaluated, &table->words, &words));
    for (uint32_t i = 0; i < words.column_count; i++)
        TRY(vector_flatten(scratch, &words.columns[i], &words.columns[i]));
    if (!table->plan->takes_all) {
        TRY(ARENA_ARRAY(scratch, count, &rows));
        TRY(masks_select(scratch, words.columns, words.column_count, count, rows, &count));
    }
    if (count == in->row_count) {
        rows = NULL;
    } else {
        if (!index && local->makes_groups) TRY(make_other_groups(local, keys, rows, count));
        if (!count) return STATUS_OK;
        TRY(batch_take(scratch, &keys, rows, count, &keys));
        TRY(batch_take(scratch, &words, rows, count, &words));
    }
    Vector *values;
    TRY(ARENA_ARRAY(scratch, table->plan->arg_count, &values));
    for (uint32_t i = 0; i < table->plan->arg_count; i++)
        TRY(evaluator_run(local->values[index].evaluators[i], scratch, in, rows, count, &values[i]));
    DistinctRows entered = {index, keys.columns, values, words.columns, count};
    for (uint32_t i = 0; i < local->writers.count; i++)
        TRY(set_writer_enter(local->writers.items[i], scratch, &entered));
    return STATUS_OK;
}

static Status consume(SinkLocal *state, const Batch *in, uint64_t morsel) {
    (void)morsel;
    const Local *local = (const Local *)state;
    const AggregateLayout *layout = local->layout;
    Arena *scratch = local->scratch;
    Batch evaluated, keys, inputs;
    arena_reset(scratch);
    TRY(projection_run(&local->exprs, scratch, in, &evaluated));
    TRY(pick(scratch, &evaluated, &layout->keys, &keys));
    TRY(pick(scratch, &evaluated, &layout->inputs, &inputs));
    if (layout->feeds_main) TRY(add_plain(local, &keys, inputs.columns));
    for (uint32_t i = 0; i < layout->table_count; i++) {
        ArenaMark mark = arena_mark(scratch);
        TRY(enter(local, i, in, &evaluated, keys));
        arena_rewind(scratch, mark);
    }
    return STATUS_OK;
}

static bool is_reducing(const SinkLocal *state) {
    return set_writer_is_reducing(((const Local *)state)->writers.items[0]);
}

static Status finish(SinkLocal *state) {
    const Local *local = (const Local *)state;
    for (uint32_t i = 0; i < local->writers.count; i++) TRY(set_writer_finish(local->writers.items[i]));
    return STATUS_OK;
}

Status aggregate_input_new(Arena *arena, const SetTables *sets, Sink **out) {
    static const SinkOps ops = {.attach = attach, .consume = consume, .finish = finish, .is_reducing = is_reducing};
    return ARENA_COPY(arena, (&(InputSink){{&ops}, sets}), 1, (InputSink **)out);
}
