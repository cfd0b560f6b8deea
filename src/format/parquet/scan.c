/* format/parquet/scan.c: morsels are row groups, in file order; under a top-N, the most promising first.
 *
 * Row groups that are too few to keep the threads busy, or huge, are split by rows. Each worker that takes a part has
 * to load the dictionaries and find its first page, so parts are no smaller than they must be, and a worker that moves
 * on within a row group keeps its readers. Remote row groups are not split, so that no two workers need the same bytes.
 */
#include "format/parquet/scan.h"

#include <stdlib.h>

#include "format/parquet/read_ahead.h"
#include "format/parquet/stored_request.h"

#define MORSELS_PER_THREAD 4
#define MORSEL_MIN_ROWS ((uint64_t)1 << 16)
#define MORSEL_MAX_ROWS ((uint64_t)1 << 20)
#define GROUP_MAX_MORSELS 1024

typedef struct Scan {
    Producer base;
    FileScan input;
    Arena *arena;
    IndexedRequest request;
    LIST_OF(Morsel) morsels;
    ReadAhead *ahead; /* or NULL */
} Scan;

typedef enum Stage { STAGE_OPEN, STAGE_REQUEST, STAGE_READ } Stage;

typedef struct Cursor {
    Scan *scan;
    Error *error;
    GroupReader *reader;
    uint32_t index;
    Morsel morsel; /* its rows are those not yet read */
    Stage stage;
    uint64_t rows_returned; /* from this morsel */
} Cursor;

/* Filters and dropped rows decide how many rows it takes to reach the limit. */
static uint64_t rows_to_scan(const FileScan *input) {
    uint64_t total = 0;
    bool drops_rows = input->request->filters.count;
    for (uint32_t i = 0; i < input->file_count; i++) {
        total = add_saturating(total, input->files[i].file->row_count);
        drops_rows |= input->files[i].dropped != NULL;
    }
    return drops_rows ? total : MIN(total, input->request->row_limit);
}

static uint64_t morsel_max_rows(const FileScan *input, uint64_t row_count) {
    if (input->thread_count == 1) return UINT64_MAX;
    uint64_t share = row_count / input->thread_count / MORSELS_PER_THREAD;
    return MIN(MAX(share, MORSEL_MIN_ROWS), MORSEL_MAX_ROWS);
}

static Status add_morsels(Scan *scan, const ScanFile *file, uint32_t group, uint64_t row_count, uint64_t max_rows) {
    if (scan_file_is_remote(file)) max_rows = UINT64_MAX;
    uint64_t part_count = MIN(MAX(row_count / max_rows, 1), GROUP_MAX_MORSELS), part_rows = row_count / part_count;
    for (uint64_t i = 0; i < part_count; i++) {
        RowRange rows = {i * part_rows, i + 1 == part_count ? row_count : (i + 1) * part_rows};
        TRY(LIST_PUSH(scan->arena, &scan->morsels, (Morsel){file, group, rows}));
    }
    return STATUS_OK;
}

static Status list_morsels(Scan *scan) {
    const FileScan *input = &scan->input;
    for (uint32_t i = 0; i < input->request->splits.count; i++) {
        FilePart part = input->parts[i];
        RowRange rows = {0, input->request->splits.items[i].row_count};
        TRY(LIST_PUSH(scan->arena, &scan->morsels, (Morsel){part.file, part.part, rows}));
    }
    if (scan->morsels.count) return STATUS_OK;
    uint64_t rows_left = rows_to_scan(input), max_rows = morsel_max_rows(input, rows_left);
    for (uint32_t i = 0; i < input->file_count; i++) {
        const ParquetFile *file = (const ParquetFile *)input->files[i].file;
        for (uint32_t group = 0; group < file->group_count && rows_left; group++) {
            uint64_t row_count = MIN(file->groups[group].row_count, rows_left);
            if (row_count) TRY(add_morsels(scan, &input->files[i], group, row_count, max_rows));
            rows_left -= row_count;
        }
    }
    return STATUS_OK;
}

/* A morsel, with the best key that it may hold. */
typedef struct Prospect {
    enum { KEY_UNKNOWN, KEY_BOUNDED, KEY_ONLY_NULLS } kind;
    int direction;
    Value best;
    uint32_t position;
    Morsel morsel;
} Prospect;

static int compare_prospects(const void *left, const void *right) {
    const Prospect *a = left, *b = right;
    int order = (int)a->kind - (int)b->kind;
    if (!order && a->kind == KEY_BOUNDED) order = value_compare(&a->best, &b->best) * a->direction;
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static Status bounds_of_key(const Scan *scan, ReadContext *context, const ScanFile *file, Bounds *out) {
    const Expr *key = scan->input.request->top->key;
    if (scan_reads_variants(scan->input.request)) {
        StoredRequest stored;
        TRY(stored_request_begin(context, &scan->request, file, scan->input.counters, &stored));
        TRY(lower_expr(&stored.lowering, key, &key));
    }
    return prune_group_bounds(context, &scan->request, key, file, out);
}

static Status appraise(Scan *scan, ReadContext *context, uint32_t position, Prospect *out) {
    const TopBound *top = scan->input.request->top;
    Morsel morsel = scan->morsels.items[position];
    *out = (Prospect){.direction = top->descending ? -1 : 1, .position = position, .morsel = morsel};
    context->file = (const ParquetFile *)morsel.file->file;
    context->group = &context->file->groups[morsel.group];
    arena_reset(context->arena);
    Bounds bounds;
    Status status = bounds_of_key(scan, context, morsel.file, &bounds);
    if (status != STATUS_OK) return status == STATUS_MEMORY ? status : STATUS_OK; /* Reading it will say why. */
    if (top->nulls_first && !bounds.no_nulls) return STATUS_OK;
    if (top->descending ? bounds.has_max : bounds.has_min) out->kind = KEY_BOUNDED;
    if (bounds.all_null) out->kind = KEY_ONLY_NULLS;
    out->best = top->descending ? bounds.max : bounds.min;
    return STATUS_OK;
}

/* The sooner the best rows are seen, the more row groups their threshold prunes. */
static Status put_best_first(Scan *scan, Arena *scratch) {
    ReadContext context = {.scratch = scratch};
    Prospect *prospects;
    uint32_t count = scan->morsels.count;
    TRY(ARENA_NEW(scratch, &context.error));
    TRY(arena_new_child(scratch, &context.arena));
    TRY(ARENA_ARRAY(scratch, count, &prospects));
    for (uint32_t i = 0; i < count; i++) TRY(appraise(scan, &context, i, &prospects[i]));
    qsort(prospects, count, sizeof *prospects, compare_prospects);
    for (uint32_t i = 0; i < count; i++) scan->morsels.items[i] = prospects[i].morsel;
    return STATUS_OK;
}

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    *morsel_count = ((Scan *)producer)->morsels.count;
    return STATUS_OK;
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    Cursor *cursor;
    TRY(ARENA_NEW(worker->arena, &cursor));
    cursor->scan = (Scan *)producer;
    cursor->error = worker->error;
    *out = (ProducerLocal *)cursor;
    return group_reader_new(worker, &cursor->scan->request, cursor->scan->input.counters, &cursor->reader);
}

static Status seek(ProducerLocal *local, uint64_t index) {
    Cursor *cursor = (Cursor *)local;
    Morsel last = cursor->morsel, next = cursor->scan->morsels.items[index];
    bool continues = cursor->stage != STAGE_OPEN && next.file == last.file && next.group == last.group &&
                     next.rows.first >= last.rows.end;
    cursor->stage = continues ? STAGE_REQUEST : STAGE_OPEN;
    cursor->index = (uint32_t)index;
    cursor->morsel = next;
    cursor->rows_returned = 0;
    return STATUS_OK;
}

static Status open_group(Cursor *cursor) {
    const Pruning *pruning;
    TRY(group_reader_open(cursor->reader, cursor->morsel.file, cursor->morsel.group, &pruning));
    if (cursor->morsel.rows.first) return STATUS_OK; /* The first part counts for the whole row group. */
    ScanCounters *counters = cursor->scan->input.counters;
    counters->pages_pruned += pruning->pages_pruned;
    counters->variant_row_groups[group_reader_variant_access(cursor->reader)]++;
    ++*(pruning->rows.count ? &counters->row_groups_read : &counters->row_groups_pruned);
    return STATUS_OK;
}

static Status next_batch(Cursor *cursor, Batch *out) {
    uint64_t row_limit = cursor->scan->input.request->row_limit;
    if (cursor->scan->ahead && cursor->stage != STAGE_READ) read_ahead_advance(cursor->scan->ahead, cursor->index);
    if (cursor->stage == STAGE_OPEN) {
        TRY(open_group(cursor));
        cursor->stage = STAGE_REQUEST;
    }
    RowRange *rows = &cursor->morsel.rows;
    if (cursor->stage == STAGE_REQUEST) {
        if (row_limit >= rows->end - rows->first || scan_file_is_remote(cursor->morsel.file))
            TRY(group_reader_request(cursor->reader, *rows));
        cursor->stage = STAGE_READ;
    }
    if (cursor->rows_returned >= row_limit) rows->first = rows->end;
    TRY(group_reader_next(cursor->reader, rows, out));
    cursor->rows_returned += out->row_count;
    return STATUS_OK;
}

static Status next(ProducerLocal *local, Batch *out) {
    Cursor *cursor = (Cursor *)local;
    if (!cursor->morsel.file) return STATUS_DONE;
    Status status = next_batch(cursor, out);
    group_reader_report(cursor->reader, cursor->scan->input.counters);
    if (status == STATUS_CORRUPT || status == STATUS_LIMIT) cursor->error->span = (Span){0};
    if (status <= STATUS_BLOCKED || cursor->error->span.length) return status; /* A filter's error is in the SQL. */
    status = group_reader_explain(cursor->reader, status);
    error_prefix(cursor->error, "'%s': row group %u", cursor->morsel.file->file->info.path.ptr, cursor->morsel.group);
    return status;
}

Status parquet_scan(Arena *arena, const FileScan *input, Producer **out) {
    static const ProducerOps ops = {.start = start, .attach = attach, .seek = seek, .next = next};
    Scan *scan;
    TRY(ARENA_NEW(arena, &scan));
    *scan = (Scan){.base.ops = &ops, .input = *input, .arena = arena};
    *out = &scan->base;
    TRY(request_index(arena, input->request, &scan->request));
    TRY(list_morsels(scan));
    if (input->request->top) {
        Arena scratch;
        arena_init(&scratch, arena->budget);
        Status status = put_best_first(scan, &scratch);
        arena_destroy(&scratch);
        TRY(status);
    }
    return read_ahead_new(arena, &scan->request, scan->morsels.items, scan->morsels.count, &scan->ahead);
}
