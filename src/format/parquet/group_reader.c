/* format/parquet/group_reader.c: a column is decoded only when a filter or the output needs it, and only for batches
 * in which some row is still alive. The threshold of a top-N above the scan is one more filter, which keeps changing.
 */
#include "format/parquet/group_reader.h"

#include <stdlib.h>

#include "expr/evaluate.h"
#include "format/parquet/chunk_ranges.h"
#include "format/parquet/column.h"
#include "format/parquet/stored_request.h"

#define BATCH_TARGET_BYTES ((uint64_t)8 << 20) /* Wide rows come in shorter batches. */

typedef struct Compiled {
    Evaluator *evaluator;
    uint32_t *columns, column_count; /* that it reads, as positions in the request */
} Compiled;

typedef struct Filter {
    uint32_t index; /* among the conditions */
    Compiled compiled;
    uint32_t stage; /* filters keep the order of their stages; one that can fail has its own */
    uint64_t rows_seen, rows_dropped;
    double cost; /* bytes to decode for each row that it drops */
} Filter;

typedef struct Slot {
    ColumnReader *reader; /* if the column is stored, and needed in this row group */
    uint64_t stored_bytes;
    bool is_loaded; /* for this batch */
} Slot;

struct GroupReader {
    ReadContext context;
    const IndexedRequest *index;
    const ScanRequest *request;
    uint32_t max_batch_rows;
    Column *layout;
    ExprList conditions; /* the request's filters, and then its top-N's threshold, if it has one */
    Filter *filters;     /* one for each, in the order in which they run */
    Arena *threshold_arena;
    uint64_t threshold_version;
    uint32_t *selection;
    Vector *vectors, *outputs;
    ScanCounters *counters;
    bool reads_variants; /* then each row group has its own expressions */

    /* Of the open row group: */
    const ScanFile *file;
    StoredRequest stored;      /* if it has Variants */
    const ScanColumn *columns; /* as it stores them */
    Compiled *computed;        /* for each output; without an evaluator if that is its column as it is read */
    VariantAccess access;
    Pruning pruning;
    uint32_t next_range;
    Slot *slots;
    LeafList leaves;
    uint32_t batch_rows;
    uint64_t batch_count;
};

static Status compile(const GroupReader *reader, Arena *arena, const Expr *expr, Compiled *out) {
    ColumnList columns = {0};
    TRY(evaluator_new(arena, reader->context.error, expr, reader->layout, reader->request->column_count,
                      &out->evaluator));
    TRY(expr_collect_columns(arena, expr, &columns));
    TRY(ARENA_ARRAY(arena, columns.count, &out->columns));
    out->column_count = columns.count;
    for (uint32_t i = 0; i < columns.count; i++) out->columns[i] = request_position(reader->index, columns.items[i].id);
    return STATUS_OK;
}

static Status prepare_filters(GroupReader *reader, Arena *arena) {
    const ScanRequest *request = reader->request;
    ExprList *conditions = &reader->conditions;
    TRY(ARENA_ARRAY(arena, request->column_count, &reader->layout));
    for (uint32_t i = 0; i < request->column_count; i++) reader->layout[i] = request->columns[i].column;
    for (uint32_t i = 0; i < request->filters.count; i++) TRY(LIST_PUSH(arena, conditions, request->filters.items[i]));
    if (request->top) {
        const Expr *no_threshold;
        TRY(expr_new_constant(arena, value_boolean(true), &no_threshold));
        TRY(LIST_PUSH(arena, conditions, no_threshold));
        TRY(arena_new_child(arena, &reader->threshold_arena));
    }
    TRY(ARENA_ARRAY(arena, conditions->count, &reader->filters));
    for (uint32_t i = 0, stage = 0; i < conditions->count; i++) {
        bool can_fail = conditions->items[i]->can_fail;
        reader->filters[i] = (Filter){.index = i, .stage = stage + can_fail};
        stage += 2 * can_fail;
        TRY(compile(reader, arena, conditions->items[i], &reader->filters[i].compiled));
    }
    return STATUS_OK;
}

static bool threshold_has_moved(const GroupReader *reader) {
    return reader->request->top && reader->request->top->version != reader->threshold_version;
}

static Status renew_threshold(GroupReader *reader) {
    reader->threshold_version = reader->request->top->version;
    arena_reset(reader->threshold_arena);
    return top_bound_condition(reader->request->top, reader->threshold_arena,
                               &reader->conditions.items[reader->request->filters.count]);
}

/* Its key is an output column, and so what it reads is open already. */
static Status apply_threshold(GroupReader *reader) {
    Filter *filter = reader->filters;
    while (filter->index != reader->request->filters.count) filter++;
    const Expr *condition = reader->conditions.items[filter->index];
    if (reader->reads_variants) TRY(lower_expr(&reader->stored.lowering, condition, &condition));
    return compile(reader, reader->reads_variants ? reader->context.arena : reader->threshold_arena, condition,
                   &filter->compiled);
}

Status group_reader_new(Worker *worker, const IndexedRequest *request, ScanCounters *counters, GroupReader **out) {
    Arena *arena = worker->arena;
    TRY(ARENA_NEW(arena, out));
    GroupReader *reader = *out;
    ReadContext *context = &reader->context;
    reader->index = request;
    reader->request = request->request;
    reader->counters = counters;
    reader->reads_variants = scan_reads_variants(reader->request);
    reader->max_batch_rows = worker->batch_rows;
    context->error = worker->error;
    TRY(arena_new_child(arena, &context->arena));
    TRY(arena_new_child(arena, &context->scratch));
    TRY(arena_new_block(arena, &context->compressed));
    TRY(file_reader_new(arena, worker->error, worker->waker, &context->reader));
    TRY(decompressor_new(arena, worker->error, &context->decompressor));
    TRY(ARENA_ARRAY(arena, worker->batch_rows, &reader->selection));
    TRY(ARENA_ZEROS(arena, reader->request->column_count, &reader->vectors));
    TRY(ARENA_ZEROS(arena, reader->request->output_count, &reader->outputs));
    TRY(ARENA_ZEROS(arena, reader->request->output_count, &reader->computed));
    return prepare_filters(reader, arena);
}

static Status open_column(GroupReader *reader, uint32_t position) {
    Slot *slot = &reader->slots[position];
    Origin origin = reader->file->columns[position];
    if (slot->reader || origin.kind != ORIGIN_STORED) return STATUS_OK;
    const ScanColumn *column = &reader->columns[position];
    uint32_t first_leaf = reader->leaves.count;
    TRY(column_open(&reader->context, origin, column->column.type, &column->path, &reader->leaves, &slot->reader));
    for (uint32_t i = first_leaf; i < reader->leaves.count; i++)
        slot->stored_bytes += leaf_chunk(reader->leaves.items[i])->pages.bytes;
    return STATUS_OK;
}

static int compare_filters(const void *left, const void *right) {
    const Filter *a = left, *b = right;
    if (a->stage != b->stage) return a->stage < b->stage ? -1 : 1;
    if (a->cost != b->cost) return a->cost < b->cost ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Cheap filters that have dropped many rows so far go first. */
static Status open_filters(GroupReader *reader) {
    uint32_t count = reader->conditions.count;
    for (Filter *filter = reader->filters; filter < reader->filters + count; filter++) {
        if (reader->pruning.always_holds[filter->index]) continue;
        double bytes = 1;
        for (uint32_t i = 0; i < filter->compiled.column_count; i++) {
            TRY(open_column(reader, filter->compiled.columns[i]));
            bytes += (double)reader->slots[filter->compiled.columns[i]].stored_bytes;
        }
        filter->cost = bytes * (double)(filter->rows_seen + 1) / (double)(filter->rows_dropped + 1);
    }
    qsort(reader->filters, count, sizeof *reader->filters, compare_filters);
    return STATUS_OK;
}

static Status open_outputs(GroupReader *reader) {
    for (uint32_t i = 0; i < reader->request->output_count; i++) {
        const Compiled *computed = &reader->computed[i];
        if (!computed->evaluator) TRY(open_column(reader, i));
        for (uint32_t j = 0; j < computed->column_count; j++) TRY(open_column(reader, computed->columns[j]));
    }
    return STATUS_OK;
}

/* Prune, and compile the filters and outputs for the way in which this row group stores its Variants. */
static Status prepare_variants(GroupReader *reader) {
    ReadContext *context = &reader->context;
    StoredRequest *stored = &reader->stored;
    ExprList doubted, filters = {.count = reader->conditions.count};
    TRY(stored_request_begin(context, reader->index, reader->file, reader->counters, stored));
    TRY(stored_request_doubt(stored, &reader->conditions, &doubted));
    TRY(prune_row_group(context, reader->index, &doubted, reader->file, &reader->pruning));
    if (!reader->pruning.rows.count) return STATUS_OK;
    TRY(ARENA_COPY(context->arena, reader->conditions.items, filters.count, &filters.items));
    TRY(stored_request_finish(stored, reader->pruning.always_holds, &filters));
    reader->columns = stored->columns;
    reader->access = stored->lowering.holder.access;
    for (Filter *filter = reader->filters; filter < reader->filters + reader->conditions.count; filter++)
        if (!reader->pruning.always_holds[filter->index])
            TRY(compile(reader, context->arena, filters.items[filter->index], &filter->compiled));
    for (uint32_t i = 0; i < reader->request->output_count; i++) {
        reader->computed[i] = (Compiled){0};
        if (stored->outputs[i]) TRY(compile(reader, context->arena, stored->outputs[i], &reader->computed[i]));
    }
    return STATUS_OK;
}

static uint32_t choose_batch_rows(const GroupReader *reader) {
    uint64_t row_bytes = 1, row_count = reader->context.group->row_count;
    for (uint32_t i = 0; i < reader->leaves.count; i++) {
        const ColumnChunk *chunk = leaf_chunk(reader->leaves.items[i]);
        uint64_t values_per_row = MIN(chunk->value_count / row_count, BATCH_TARGET_BYTES);
        row_bytes =
            add_saturating(row_bytes, chunk->uncompressed_bytes / row_count + values_per_row * sizeof(uint64_t));
    }
    uint64_t rows = MAX(BATCH_TARGET_BYTES / row_bytes, 1);
    return (uint32_t)MIN(rows, reader->max_batch_rows);
}

Status group_reader_open(GroupReader *reader, const ScanFile *file, uint32_t group, const Pruning **out) {
    ReadContext *context = &reader->context;
    arena_reset(context->scratch);
    arena_reset(context->arena);
    context->file = (const ParquetFile *)file->file;
    context->group = &context->file->groups[group];
    context->pruning_dictionaries = NULL;
    reader->file = file;
    reader->columns = reader->request->columns;
    reader->access = ACCESS_NONE;
    reader->next_range = 0;
    reader->batch_count = 0;
    reader->leaves = (LeafList){0};
    *out = &reader->pruning;
    if (threshold_has_moved(reader)) {
        TRY(renew_threshold(reader));
        if (!reader->reads_variants) TRY(apply_threshold(reader));
    }
    TRY(reader->reads_variants ? prepare_variants(reader)
                               : prune_row_group(context, reader->index, &reader->conditions, file, &reader->pruning));
    if (!reader->pruning.rows.count) return STATUS_OK;
    TRY(ARENA_ZEROS(context->arena, reader->request->column_count, &reader->slots));
    TRY(open_filters(reader));
    TRY(open_outputs(reader));
    reader->batch_rows = choose_batch_rows(reader);
    return reader->leaves.count ? file_reopen(context->reader, &file->file->info) : STATUS_OK;
}

static Status find_ranges(GroupReader *reader, RowRange rows, ByteRanges *out) {
    arena_reset(reader->context.scratch);
    return chunk_ranges_find(&reader->context, &reader->leaves, &reader->pruning.rows, rows, out);
}

void group_reader_make_scout(GroupReader *reader) { file_reader_make_scout(reader->context.reader); }

Status group_reader_prefetch(GroupReader *reader, RowRange rows, uint64_t *bytes) {
    ByteRanges ranges;
    TRY(find_ranges(reader, rows, &ranges));
    *bytes = ranges.count ? file_prefetch(reader->context.reader, ranges.items, ranges.count) : 0;
    return STATUS_OK;
}

static Status request_remote(GroupReader *reader, RowRange rows) {
    ByteRanges ranges;
    TRY(find_ranges(reader, rows, &ranges));
    return ranges.count ? file_request(reader->context.reader, ranges.items, ranges.count) : STATUS_OK;
}

/* Local chunks are announced only when most of their rows are wanted; otherwise the few pages are read as they are met.
 */
Status group_reader_request(GroupReader *reader, RowRange rows) {
    if (reader->context.file->base.info.remote) return request_remote(reader, rows);
    uint64_t wanted = 0;
    for (uint32_t i = 0; i < reader->pruning.rows.count; i++) {
        RowRange kept = reader->pruning.rows.items[i];
        if (kept.end > rows.first && kept.first < rows.end)
            wanted += MIN(kept.end, rows.end) - MAX(kept.first, rows.first);
    }
    if (!reader->leaves.count || wanted <= reader->context.group->row_count / 2) return STATUS_OK;
    ByteRange *ranges;
    TRY(ARENA_ARRAY(reader->context.scratch, reader->leaves.count, &ranges));
    for (uint32_t i = 0; i < reader->leaves.count; i++) ranges[i] = leaf_chunk(reader->leaves.items[i])->pages;
    return file_request(reader->context.reader, ranges, reader->leaves.count);
}

static Status number_rows(ReadContext *context, uint64_t first_row, uint32_t count, Vector *out) {
    TRY(vector_new(context->scratch, type_of(TYPE_BIGINT), count, out));
    for (uint32_t i = 0; i < count; i++) ((uint64_t *)out->data)[i] = context->group->first_row + first_row + i;
    return STATUS_OK;
}

static Status load_column(GroupReader *reader, uint32_t position, uint64_t first_row, uint32_t count) {
    Slot *slot = &reader->slots[position];
    if (slot->is_loaded) return STATUS_OK;
    slot->is_loaded = true;
    Origin origin = reader->file->columns[position];
    Arena *scratch = reader->context.scratch;
    Vector *out = &reader->vectors[position];
    switch (origin.kind) {
    case ORIGIN_ABSENT: return vector_nulls(scratch, reader->request->columns[position].column.type, count, out);
    case ORIGIN_STORED: return column_read(slot->reader, first_row, count, out);
    case ORIGIN_CONSTANT: return vector_constant(scratch, &reader->file->constants[origin.index], count, out);
    case ORIGIN_FALLBACK: return vector_constant(scratch, origin.fallback, count, out);
    case ORIGIN_ROW_NUMBER: return number_rows(&reader->context, first_row, count, out);
    }
    UNREACHABLE();
}

static Status load_inputs(GroupReader *reader, const Compiled *compiled, uint64_t first_row, uint32_t count) {
    for (uint32_t i = 0; i < compiled->column_count; i++)
        TRY(load_column(reader, compiled->columns[i], first_row, count));
    return STATUS_OK;
}

/* If fewer than `count` rows pass, they are in reader->selection. */
static Status apply_filters(GroupReader *reader, uint64_t first_row, uint32_t count, uint32_t *alive) {
    Batch batch = {.columns = reader->vectors, .column_count = reader->request->column_count, .row_count = count};
    const RowSet *dropped = reader->file->dropped;
    *alive = dropped
                 ? row_set_list_others(dropped, reader->context.group->first_row + first_row, count, reader->selection)
                 : count;
    for (uint32_t i = 0; i < reader->conditions.count && *alive; i++) {
        Filter *filter = &reader->filters[i];
        if (reader->pruning.always_holds[filter->index]) continue;
        TRY(load_inputs(reader, &filter->compiled, first_row, count));
        uint32_t seen = *alive;
        TRY(evaluator_select(filter->compiled.evaluator, reader->context.scratch, &batch,
                             seen < count ? reader->selection : NULL, seen, reader->selection, alive));
        filter->rows_seen += seen;
        filter->rows_dropped += seen - *alive;
    }
    return STATUS_OK;
}

static Status give_output(GroupReader *reader, uint32_t position, uint64_t first_row, uint32_t count, uint32_t alive) {
    const Compiled *computed = &reader->computed[position];
    const uint32_t *rows = alive < count ? reader->selection : NULL;
    Vector *out = &reader->outputs[position];
    if (computed->evaluator) {
        Batch batch = {.columns = reader->vectors, .column_count = reader->request->column_count, .row_count = count};
        TRY(load_inputs(reader, computed, first_row, count));
        return evaluator_run(computed->evaluator, reader->context.scratch, &batch, rows, alive, out);
    }
    TRY(load_column(reader, position, first_row, count));
    *out = reader->vectors[position];
    return rows ? vector_take(reader->context.scratch, out, rows, alive, out) : STATUS_OK;
}

static Status read_batch(GroupReader *reader, uint64_t first_row, uint32_t count, Batch *out) {
    const ScanRequest *request = reader->request;
    arena_reset(reader->context.scratch);
    for (uint32_t i = 0; i < request->column_count; i++) reader->slots[i].is_loaded = false;
    *out = (Batch){.columns = reader->outputs, .column_count = request->output_count};
    TRY(apply_filters(reader, first_row, count, &out->row_count));
    for (uint32_t i = 0; out->row_count && i < request->output_count; i++)
        TRY(give_output(reader, i, first_row, count, out->row_count));
    return STATUS_OK;
}

Status group_reader_next(GroupReader *reader, RowRange *rows, Batch *out) {
    const RowRanges *kept = &reader->pruning.rows;
    while (reader->next_range < kept->count && kept->items[reader->next_range].end <= rows->first) reader->next_range++;
    RowRange range = reader->next_range < kept->count ? kept->items[reader->next_range] : (RowRange){0, 0};
    uint64_t first = MAX(range.first, rows->first), end = MIN(range.end, rows->end);
    if (first >= end) {
        if (reader->leaves.count || reader->context.file->base.info.remote)
            TRY(file_check_unchanged(reader->context.reader));
        return STATUS_DONE;
    }
    uint32_t count = (uint32_t)MIN(end - first, reader->batch_rows);
    rows->first = first + count;
    /* Ever more rarely, since a new evaluator starts its work on the key's dictionary again. */
    uint64_t batch = reader->batch_count++;
    if ((batch & (batch - 1)) == 0 && threshold_has_moved(reader)) {
        TRY(renew_threshold(reader));
        TRY(apply_threshold(reader));
        reader->pruning.always_holds[reader->request->filters.count] = false;
    }
    return read_batch(reader, first, count, out);
}

VariantAccess group_reader_variant_access(const GroupReader *reader) { return reader->access; }

void group_reader_report(GroupReader *reader, ScanCounters *counters) {
    uint64_t bytes = file_take_bytes_read(reader->context.reader);
    uint64_t nanos = decompressor_take_nanos(reader->context.decompressor);
    if (bytes) counters->bytes_read += bytes; /* All workers share the counters' cache line. */
    if (nanos) counters->decompress_nanos += nanos;
}

Status group_reader_explain(GroupReader *reader, Status status) {
    if (status == STATUS_CORRUPT) TRY(file_check_unchanged(reader->context.reader));
    return status;
}
