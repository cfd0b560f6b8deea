#include "exec/aggregate/relay.h"

typedef struct RelaySink {
    Sink sink;
    const SetTables *sets, *own;
    const StreamLayout *stream; /* or NULL */
    Sink *results;
} RelaySink;

typedef struct Local {
    const RelaySink *relay;
    Arena *scratch;
    SetWriter **writers; /* of the set itself, then of its children */
    uint32_t writer_count;
    Vector *keys; /* one for each of the node's */
    SinkLocal *results;
} Local;

static Status attach(Sink *sink, Worker *worker, uint32_t slot, SinkLocal **out) {
    const RelaySink *relay = (const RelaySink *)sink;
    const IndexList *children = &relay->own->set->children;
    Local local = {.relay = relay, .writer_count = children->count + 1};
    TRY(arena_new_child(worker->arena, &local.scratch));
    TRY(ARENA_ZEROS(worker->arena, relay->own->layout->keys.count, &local.keys));
    TRY(ARENA_ARRAY(worker->arena, local.writer_count, &local.writers));
    for (uint32_t i = 0; i < local.writer_count; i++)
        TRY(set_writer_new(i ? &relay->sets[children->items[i - 1]] : relay->own, worker, slot, &local.writers[i]));
    if (relay->results) TRY(relay->results->ops->attach(relay->results, worker, slot, &local.results));
    return ARENA_COPY(worker->arena, &local, 1, (Local **)out);
}

/* Take the keys that the batch starts with, and give the columns after them. */
static const Vector *take_keys(const Local *local, const Batch *in) {
    const IndexList *keys = &local->relay->own->set->keys;
    for (uint32_t i = 0; i < keys->count; i++) local->keys[keys->items[i]] = in->columns[i];
    return in->columns + keys->count;
}

/* The batch has the keys, `skipped` more columns, the table's values, its mask, and any spellings. */
static Status carry(const Local *local, uint32_t table, const Batch *in, uint32_t skipped) {
    const DistinctTable *plan = local->relay->own->layout->tables[table].plan;
    const Vector *rest = take_keys(local, in) + skipped;
    Vector *values;
    const Vector *shown = plan->spellings ? in->columns + in->column_count - plan->arg_count : rest;
    TRY(ARENA_COPY(local->scratch, shown, plan->arg_count, &values));
    values->type = plan->args[0]->type; /* A shared slot has the type of the stream's first table. */
    DistinctRows rows = {table, local->keys, values, rest + plan->arg_count, in->row_count};
    if (!local->relay->stream && !bitmap_is_complete(local->relay->own->bitmaps[table]))
        return set_writer_enter_hashed(local->writers[0], local->scratch, &rows);
    TRY(set_writer_feed_calls(local->writers[0], local->scratch, &rows));
    for (uint32_t i = 1; i < local->writer_count; i++) TRY(set_writer_enter(local->writers[i], local->scratch, &rows));
    return STATUS_OK;
}

static Status carry_by_tag(const Local *local, const Batch *in) {
    const IndexList *tables = &local->relay->stream->tables;
    const uint32_t *tags = in->columns[local->relay->own->set->keys.count].data;
    uint32_t *ends, *order;
    TRY(ARENA_ZEROS(local->scratch, tables->count + 1, &ends));
    TRY(ARENA_ARRAY(local->scratch, in->row_count, &order));
    for (uint32_t i = 0; i < in->row_count; i++) ends[tags[i] + 1]++;
    for (uint32_t tag = 1; tag < tables->count; tag++) ends[tag] += ends[tag - 1];
    for (uint32_t i = 0; i < in->row_count; i++) order[ends[tags[i]]++] = i;
    for (uint32_t tag = 0, first = 0; tag < tables->count; first = ends[tag++]) {
        Batch own = *in;
        if (ends[tag] == first) continue;
        if (ends[tag] - first < in->row_count)
            TRY(batch_take(local->scratch, in, order + first, ends[tag] - first, &own));
        TRY(carry(local, tables->items[tag], &own, 1));
    }
    return STATUS_OK;
}

static Status consume_values(SinkLocal *state, const Batch *in, uint64_t morsel) {
    (void)morsel;
    const Local *local = (const Local *)state;
    const StreamLayout *stream = local->relay->stream;
    arena_reset(local->scratch);
    if (!stream) return carry(local, *(const uint32_t *)in->columns[local->relay->own->set->keys.count].data, in, 1);
    return stream->tables.count > 1 ? carry_by_tag(local, in) : carry(local, stream->tables.items[0], in, 0);
}

static Status consume_states(SinkLocal *state, const Batch *in, uint64_t morsel) {
    const Local *local = (const Local *)state;
    Batch results = {in->columns, in->column_count - 1, in->row_count};
    arena_reset(local->scratch);
    take_keys(local, in);
    for (uint32_t i = 1; i < local->writer_count; i++)
        TRY(set_writer_add(local->writers[i], local->scratch, local->keys,
                           (GroupedRows){.states = in->columns[results.column_count].data, .count = in->row_count}));
    return local->results ? local->relay->results->ops->consume(local->results, &results, morsel) : STATUS_OK;
}

static Status finish(SinkLocal *state) {
    const Local *local = (const Local *)state;
    for (uint32_t i = 0; i < local->writer_count; i++) TRY(set_writer_finish(local->writers[i]));
    return local->results ? local->relay->results->ops->finish(local->results) : STATUS_OK;
}

static const SinkOps value_ops = {.attach = attach, .consume = consume_values, .finish = finish};
static const SinkOps state_ops = {.attach = attach, .consume = consume_states, .finish = finish};

Status stream_relay_new(Arena *arena, const SetTables *sets, uint32_t index, uint32_t stream, Sink **out) {
    RelaySink relay = {{&value_ops}, sets, &sets[index], .stream = &sets->layout->streams.items[stream]};
    return ARENA_COPY(arena, &relay, 1, (RelaySink **)out);
}

Status bitmap_relay_new(Arena *arena, const SetTables *sets, uint32_t index, Sink **out) {
    RelaySink relay = {{&value_ops}, sets, .own = &sets[index]};
    return ARENA_COPY(arena, &relay, 1, (RelaySink **)out);
}

Status state_relay_new(Arena *arena, const SetTables *sets, uint32_t index, Sink *results, Sink **out) {
    RelaySink relay = {{&state_ops}, sets, &sets[index], .results = results};
    return ARENA_COPY(arena, &relay, 1, (RelaySink **)out);
}
