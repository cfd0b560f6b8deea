/* source/range.c: range() and generate_series(), which differ in whether they include their end.
 *
 * Values are computed in unsigned arithmetic, which wraps: every value that is returned lies between the ends. */
#include "function/cast.h"
#include "source/table_functions.h"
#include "types/value_text.h"

#define MORSEL_ROWS ((uint64_t)1 << 16)

typedef struct Range {
    Source base;
    Field column;
    int64_t start, step;
    UInt128 count; /* a series over every BIGINT has 2^64 */
} Range;

typedef struct RangeScan {
    Producer base;
    const Range *range;
    const ScanRequest *request;
    UInt128 count;
} RangeScan;

typedef struct RangeCursor {
    const RangeScan *scan;
    Vector values;
    uint32_t batch_rows;
    uint64_t next_index, rows_left;
} RangeCursor;

static int64_t value_at(const Range *range, uint64_t index) {
    return (int64_t)((uint64_t)range->start + index * (uint64_t)range->step);
}

static Status start(Producer *producer, Error *error, uint64_t *morsel_count) {
    (void)error;
    *morsel_count = (uint64_t)((((RangeScan *)producer)->count + MORSEL_ROWS - 1) / MORSEL_ROWS);
    return STATUS_OK;
}

static Status attach(Producer *producer, Worker *worker, ProducerLocal **out) {
    RangeCursor *cursor;
    TRY(ARENA_NEW(worker->arena, &cursor));
    cursor->scan = (RangeScan *)producer;
    cursor->batch_rows = worker->batch_rows;
    *out = (ProducerLocal *)cursor;
    return vector_new(worker->arena, type_of(TYPE_BIGINT), worker->batch_rows, &cursor->values);
}

static Status seek(ProducerLocal *local, uint64_t morsel) {
    RangeCursor *cursor = (RangeCursor *)local;
    cursor->next_index = morsel * MORSEL_ROWS;
    cursor->rows_left = (uint64_t)MIN(cursor->scan->count - cursor->next_index, MORSEL_ROWS);
    return STATUS_OK;
}

static Status next(ProducerLocal *local, Batch *out) {
    RangeCursor *cursor = (RangeCursor *)local;
    if (!cursor->rows_left) return STATUS_DONE;
    const Range *range = cursor->scan->range;
    uint32_t count = cursor->values.count = (uint32_t)MIN(cursor->rows_left, cursor->batch_rows);
    *out = (Batch){.columns = &cursor->values, .column_count = cursor->scan->request->output_count, .row_count = count};
    uint64_t *values = cursor->values.data, step = (uint64_t)range->step;
    uint64_t value = (uint64_t)value_at(range, cursor->next_index);
    if (out->column_count)
        for (size_t i = 0; i < count; i++, value += step) values[i] = value;
    cursor->next_index += count;
    cursor->rows_left -= count;
    return STATUS_OK;
}

static Status scan_range(Source *source, const SourceContext *context, const ScanRequest *request,
                         ScanCounters *counters, Producer **out) {
    static const ProducerOps ops = {.start = start, .attach = attach, .seek = seek, .next = next};
    (void)counters;
    assert(request->output_count <= 1);
    const Range *range = (Range *)source;
    RangeScan *scan;
    TRY(ARENA_NEW(context->arena, &scan));
    *scan = (RangeScan){.base.ops = &ops, .range = range, .request = request, .count = range->count};
    if (request->row_limit != UINT64_MAX) scan->count = MIN(scan->count, request->row_limit);
    *out = &scan->base;
    return STATUS_OK;
}

static Status bounds_of_range(Source *source, Arena *arena, uint32_t index, Bounds *out) {
    (void)arena, (void)index;
    const Range *range = (Range *)source;
    out->no_nulls = true;
    if (!range->count) return STATUS_OK;
    int64_t last = value_at(range, (uint64_t)(range->count - 1));
    out->has_min = out->has_max = true;
    out->min = value_integer(range->column.type, MIN(range->start, last));
    out->max = value_integer(range->column.type, MAX(range->start, last));
    return STATUS_OK;
}

static Status read_argument(const SourceContext *context, const TableFunction *function, const TableArgument *arg,
                            Value *out) {
    const Type *type = arg->value.type;
    if (arg->name.len || !(type_is_integer(type) || type->id == TYPE_NULL || type->id == TYPE_VARCHAR)) {
        error_hint(context->error, "Usage: %s.", function->usage);
        if (arg->name.len) return error_at(context->error, STATUS_BIND, arg->span, "%s has no options", function->name);
        return error_at(context->error, STATUS_BIND, arg->span, "%s takes integers, not %s", function->name,
                        type_name(context->arena, type));
    }
    Status status = cast_value(context->arena, context->error, &arg->value, type_of(TYPE_BIGINT), CAST_OR_FAIL, out);
    if (status != STATUS_OK) error_locate(context->error, arg->span);
    return status;
}

static UInt128 count_values(Int128 start, Int128 stop, Int128 step, bool includes_stop) {
    Int128 distance = (step > 0 ? stop - start : start - stop) - !includes_stop;
    return distance < 0 ? 0 : (UInt128)(distance / (step > 0 ? step : -step)) + 1;
}

static Status open_series(const SourceContext *context, const TableFunction *function, const TableArgument *args,
                          uint32_t arg_count, Source **out) {
    static const SourceOps ops = {.bounds = bounds_of_range, .scan = scan_range};
    enum { START, STOP, STEP, MAX_ARGUMENTS };
    if (arg_count < 1 || arg_count > MAX_ARGUMENTS) {
        error_hint(context->error, "Usage: %s.", function->usage);
        return error_set(context->error, STATUS_BIND, "%s takes 1 to 3 arguments, not %u", function->name, arg_count);
    }
    int64_t numbers[MAX_ARGUMENTS] = {[STEP] = 1};
    bool has_null = false;
    Text label = {.arena = context->arena};
    text_printf(&label, "%s(", function->name);
    for (uint32_t i = 0; i < arg_count; i++) {
        Value value;
        TRY(read_argument(context, function, &args[i], &value));
        has_null |= value.is_null;
        if (!value.is_null) numbers[arg_count == 1 ? STOP : i] = (int64_t)value.integer;
        value_write_text(&value, &label);
        text_add_c(&label, i + 1 < arg_count ? ", " : ")");
    }
    if (!numbers[STEP] && !has_null)
        return error_at(context->error, STATUS_BIND, args[STEP].span, "the step of %s cannot be 0", function->name);

    Range *range;
    TRY(ARENA_NEW(context->arena, &range));
    range->column = (Field){str_from_c(function->name), type_of(TYPE_BIGINT)};
    range->start = numbers[START];
    range->step = numbers[STEP];
    if (!has_null)
        range->count = count_values(range->start, numbers[STOP], range->step, function != &table_function_range);
    range->base = (Source){.ops = &ops,
                           .alias = range->column.name,
                           .columns = &range->column,
                           .column_count = 1,
                           .visible_count = 1,
                           .row_estimate = (uint64_t)MIN(range->count, UINT64_MAX)};
    *out = &range->base;
    return text_finish(&label, &range->base.label);
}

static Status open_range(const SourceContext *context, const TableArgument *args, uint32_t arg_count, Source **out) {
    return open_series(context, &table_function_range, args, arg_count, out);
}

static Status open_generate_series(const SourceContext *context, const TableArgument *args, uint32_t arg_count,
                                   Source **out) {
    return open_series(context, &table_function_generate_series, args, arg_count, out);
}

const TableFunction table_function_range = {
    .name = "range",
    .usage = "range([start,] stop[, step])",
    .summary = "The integers from start, or 0, up to but not including stop.",
    .open = open_range,
};

const TableFunction table_function_generate_series = {
    .name = "generate_series",
    .usage = "generate_series([start,] stop[, step])",
    .summary = "The integers from start, or 0, up to and including stop.",
    .open = open_generate_series,
};
