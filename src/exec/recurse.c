/* exec/recurse.c: each round is a query of its own, over a table of the rows that the last round gave.
 *
 * A round's rows are passed on as they come, and a round starts only when more are asked for, so a LIMIT ends a
 * recursion that has no end of its own. Without ALL, every row that has been given is remembered. */
#include "exec/recurse.h"

#include "base/hash.h"
#include "base/index.h"
#include "exec/query.h"
#include "source/memory_table.h"
#include "vector/row_codec.h"
#include "vector/variant_keys.h"

typedef struct RecurseProducer {
    Producer producer;
    Plan *node;
    QueryOptions options;
} RecurseProducer;

typedef struct Rounds {
    const RecurseProducer *shared;
    Worker *worker;
    Arena *scratch;
    Query *query;      /* of the current round, or NULL between rounds */
    MemoryTable *rows; /* of the current round, or of the last between rounds; NULL before the first */
    Arena *arenas[2];  /* of this round's rows, and of the last one's */
    LIST_OF(Str) seen; /* encoded rows */
    HashIndex seen_index;
} Rounds;

static void stop_query(void *resource) {
    Rounds *rounds = resource;
    query_destroy(rounds->query);
    rounds->query = NULL;
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    Rounds *rounds;
    TRY(ARENA_NEW(worker->arena, &rounds));
    *rounds = (Rounds){.shared = (RecurseProducer *)producer, .worker = worker};
    *out = (ProducerLocal *)rounds;
    TRY(arena_new_child(worker->arena, &rounds->scratch));
    for (size_t i = 0; i < 2; i++) TRY(arena_new_child(worker->arena, &rounds->arenas[i]));
    return arena_defer(worker->arena, stop_query, rounds); /* last, so that it ends before the rows that it reads */
}

/* A top-N's threshold is kept in the plan, and holds for one execution only. */
static void forget_thresholds(const Plan *node) {
    if (node->kind == PLAN_SORT && node->sort.bound) node->sort.bound->version = 0;
    for (uint32_t i = 0; i < node->input_count; i++) forget_thresholds(node->inputs[i]);
}

static Status start_round(Rounds *rounds) {
    Plan *node = rounds->shared->node;
    Source *source = node->recurse.last_round;
    bool is_step = rounds->rows != NULL;
    if (is_step && !memory_table_row_count(rounds->rows)) return STATUS_DONE;
    if (is_step) memory_source_set_table(source, rounds->rows);
    Arena *spare = rounds->arenas[1];
    rounds->arenas[1] = rounds->arenas[0];
    rounds->arenas[0] = spare;
    arena_reset(spare);
    TRY(memory_table_new(spare, source->columns, source->column_count, false, &rounds->rows));
    forget_thresholds(node->inputs[is_step]);
    return query_start(node->inputs[is_step], &rounds->shared->options, rounds->worker->error, &rounds->query);
}

static Status encode_rows(Arena *arena, const Batch *batch, Str **out) {
    const Vector *keys;
    TRY(vectors_variant_keys(arena, batch->columns, batch->column_count, &keys));
    TRY(ARENA_ARRAY(arena, batch->row_count, out));
    return rows_as_bytes(arena, keys, batch->column_count, ROW_CANONICAL, *out);
}

static bool has_seen(const Rounds *rounds, Str row, uint64_t hash) {
    for (uint32_t cursor = 0, at; (at = hash_index_next(&rounds->seen_index, hash, &cursor)) != INDEX_NONE;)
        if (str_equal(rounds->seen.items[at], row)) return true;
    return false;
}

static Status keep_new_rows(Rounds *rounds, Batch *batch) {
    Arena *arena = rounds->worker->arena;
    Str *rows;
    uint32_t *kept, kept_count = 0;
    arena_reset(rounds->scratch);
    TRY(encode_rows(rounds->scratch, batch, &rows));
    TRY(ARENA_ARRAY(rounds->scratch, batch->row_count, &kept));
    for (uint32_t i = 0; i < batch->row_count; i++) {
        uint64_t hash = hash_bytes(rows[i].ptr, rows[i].len);
        if (has_seen(rounds, rows[i], hash)) continue;
        TRY(str_copy(arena, rows[i], &rows[i]));
        TRY(hash_index_add(arena, &rounds->seen_index, hash, rounds->seen.count));
        TRY(LIST_PUSH(arena, &rounds->seen, rows[i]));
        kept[kept_count++] = i;
    }
    Batch all = *batch;
    return batch_take(rounds->scratch, &all, kept, kept_count, batch);
}

static Status next(ProducerLocal *local, Batch *out) {
    Rounds *rounds = (Rounds *)local;
    if (!rounds->query) TRY(start_round(rounds));
    Status status = query_next(rounds->query, rounds->worker->error, out);
    if (status == STATUS_DONE) {
        stop_query(rounds);
        *out = (Batch){0};
        return memory_table_finish(rounds->rows);
    }
    TRY(status);
    if (rounds->shared->node->recurse.distinct) TRY(keep_new_rows(rounds, out));
    return memory_table_append(rounds->rows, out);
}

Status recurse_producer_new(const ExecContext *context, Plan *node, Producer **out) {
    static const ProducerOps ops = {.attach = attach, .next = next};
    RecurseProducer *self;
    TRY(ARENA_NEW(context->arena, &self));
    *self = (RecurseProducer){.producer = {&ops}, .node = node};
    self->options = (QueryOptions){.settings = *context->settings, .budget = context->arena->budget};
    *out = &self->producer;
    return STATUS_OK;
}
