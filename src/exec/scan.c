/* exec/scan.c: the source is asked for its producer only when the pipeline starts, by which time joins have sent their
 * filters; to the source, those are conditions like any other.
 *
 * If the plan has divided the scan into partitions, each is one morsel, and what statistics claimed of its splits is
 * checked against their rows. */
#include "exec/scan.h"

#include "expr/evaluate.h"

typedef struct Scan {
    Producer base;
    Plan *node;
    SourceContext context;
    KeySummary **summaries; /* for each of the node's join filters */
    ScanRequest request;
    Producer *rows;
} Scan;

typedef struct Cursor {
    const Scan *scan;
    Error *error;
    ProducerLocal *rows;
    uint32_t split, end_split;
    Arena *split_arena, *scratch;
    Evaluator *claim; /* or NULL */
} Cursor;

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    Scan *scan = (Scan *)producer;
    Plan *node = scan->node;
    Arena *arena = scan->context.arena;
    const ScanPartitions *partitions = node->scan.partitions;
    ScanRequest *request = &scan->request;
    *request = node->scan.request;
    request->filters = (ExprList){0};
    for (uint32_t i = 0; i < node->scan.join_filters.count; i++) {
        const Expr *condition;
        TRY(key_summary_condition(scan->summaries[i], arena, node->scan.join_filters.items[i].left, &condition));
        TRY(LIST_PUSH(arena, &request->filters, condition));
    }
    for (uint32_t i = 0; i < node->scan.request.filters.count; i++)
        TRY(LIST_PUSH(arena, &request->filters, node->scan.request.filters.items[i]));
    if (partitions) request->splits = partitions->splits;
    scan->context.error = error;
    TRY(node->scan.source->ops->scan(node->scan.source, &scan->context, request, &node->profile.scan, &scan->rows));
    TRY(producer_start(scan->rows, error, morsel_count));
    if (partitions) *morsel_count = partitions->count;
    return STATUS_OK;
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    Cursor cursor = {.scan = (const Scan *)producer, .error = worker->error};
    TRY(cursor.scan->rows->ops->attach(cursor.scan->rows, worker, &cursor.rows));
    TRY(arena_new_child(worker->arena, &cursor.split_arena));
    TRY(arena_new_child(worker->arena, &cursor.scratch));
    return ARENA_COPY(worker->arena, &cursor, 1, (Cursor **)out);
}

static Status seek_split(Cursor *cursor, uint32_t split) {
    const Plan *node = cursor->scan->node;
    const Expr *claim = node->scan.partitions->claims[split];
    cursor->split = split;
    cursor->claim = NULL;
    arena_reset(cursor->split_arena);
    if (claim)
        TRY(evaluator_new(cursor->split_arena, cursor->error, claim, node->columns, node->column_count,
                          &cursor->claim));
    return producer_seek(cursor->scan->rows, cursor->rows, split);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    Cursor *cursor = (Cursor *)local;
    const ScanPartitions *partitions = cursor->scan->node->scan.partitions;
    if (!partitions) return producer_seek(cursor->scan->rows, cursor->rows, morsel);
    cursor->end_split = partitions->ends[morsel];
    return seek_split(cursor, morsel ? partitions->ends[morsel - 1] : 0);
}

static Status check_claim(const Cursor *cursor, const Batch *batch) {
    uint32_t *kept, count;
    arena_reset(cursor->scratch);
    TRY(ARENA_ARRAY(cursor->scratch, batch->row_count, &kept));
    TRY(evaluator_select(cursor->claim, cursor->scratch, batch, NULL, batch->row_count, kept, &count));
    if (count == batch->row_count) return STATUS_OK;
    const Split *split = &cursor->scan->request.splits.items[cursor->split];
    error_hint(cursor->error, "Rewrite the file, or SET enable_optimizer = false to group without statistics.");
    return error_set(cursor->error, STATUS_CORRUPT, "'%.*s': row group %u: a grouping key lies outside its statistics",
                     STR_ARG(split->path), split->part);
}

static Status next(ProducerLocal *local, Batch *out) {
    Cursor *cursor = (Cursor *)local;
    Status status = cursor->scan->rows->ops->next(cursor->rows, out);
    if (status == STATUS_OK && cursor->claim && out->row_count) return check_claim(cursor, out);
    if (status != STATUS_DONE || cursor->split + 1 >= cursor->end_split) return status;
    *out = (Batch){0};
    return seek_split(cursor, cursor->split + 1);
}

Status scan_build(PipelineBuilder *builder, Plan *node, Pipeline **out) {
    static const ProducerOps ops = {start, attach, seek, next};
    Arena *arena = builder->context.arena;
    Scan *scan;
    TRY(ARENA_NEW(arena, &scan));
    *scan = (Scan){.base = {&ops}, .node = node, .context = {.thread_count = builder->context.settings->threads}};
    TRY(arena_new_child(arena, &scan->context.arena));
    TRY(ARENA_ARRAY(arena, node->scan.join_filters.count, &scan->summaries));
    TRY(pipelines_add(builder, &scan->base, &node->profile, out));
    for (uint32_t i = 0; i < node->scan.join_filters.count; i++) {
        const Offer *offer = pipelines_find_offer(builder, node->scan.join_filters.items[i].filter);
        scan->summaries[i] = offer->summary;
        TRY(pipelines_order(builder, offer->ready, *out));
    }
    return STATUS_OK;
}
