/* source/range.c: range() and generate_series(), which differ in whether they include their end. */
#include "function/cast.h"
#include "function/series.h"
#include "source/table_functions.h"
#include "types/value_text.h"

#define MORSEL_ROWS ((uint64_t)1 << 16)

typedef struct Range {
    Source base;
    Field column;
    Series series;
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
    return vector_new(worker->arena, cursor->scan->range->column.type, worker->batch_rows, &cursor->values);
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
    if (out->column_count) series_fill(&range->series, cursor->next_index, count, cursor->values.data);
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
    *scan = (RangeScan){.base.ops = &ops, .range = range, .request = request, .count = range->series.count};
    if (request->row_limit != UINT64_MAX) scan->count = MIN(scan->count, request->row_limit);
    *out = &scan->base;
    return STATUS_OK;
}

static Status bounds_of_range(Source *source, Arena *arena, uint32_t index, Bounds *out) {
    (void)arena, (void)index;
    const Range *range = (Range *)source;
    out->no_nulls = true;
    if (!range->series.count) return STATUS_OK;
    int64_t first, last;
    series_fill(&range->series, 0, 1, &first);
    series_fill(&range->series, (uint64_t)(range->series.count - 1), 1, &last);
    out->has_min = out->has_max = true;
    out->min = value_integer(range->column.type, MIN(first, last));
    out->max = value_integer(range->column.type, MAX(first, last));
    return STATUS_OK;
}

enum { START, STOP, STEP, MAX_ARGUMENTS };

static bool is_dated(const Type *type) { return type->id == TYPE_DATE || type_is_timestamp(type); }

static const Type *choose_type(const TableArgument *args, uint32_t arg_count) {
    if (arg_count < MAX_ARGUMENTS) return type_of(TYPE_BIGINT);
    const Type *start_type = args[START].value.type, *stop_type = args[STOP].value.type;
    if (type_is_zoned(start_type) || type_is_zoned(stop_type)) return type_of(TYPE_TIMESTAMPTZ);
    bool of_moments = is_dated(start_type) || is_dated(stop_type) || args[STEP].value.type->id == TYPE_INTERVAL;
    return type_of(of_moments ? TYPE_TIMESTAMP : TYPE_BIGINT);
}

static Status read_argument(const SourceContext *context, const TableFunction *function, const TableArgument *arg,
                            const Type *wanted, Value *out) {
    const Type *type = arg->value.type;
    bool fits = wanted->id == TYPE_BIGINT ? type_is_integer(type)
                : is_dated(wanted)        ? is_dated(type)
                                          : type->id == wanted->id;
    if (arg->name.len || !(fits || type->id == TYPE_NULL || type->id == TYPE_VARCHAR)) {
        error_hint(context->error, "Usage: %s. Dates and timestamps need a step that is an interval.", function->usage);
        if (arg->name.len) return error_at(context->error, STATUS_BIND, arg->span, "%s has no options", function->name);
        return error_at(context->error, STATUS_BIND, arg->span, "%s takes %s, not %s", function->name,
                        wanted->id == TYPE_BIGINT ? "integers" : "two timestamps and an interval",
                        type_name(context->arena, type));
    }
    Status status =
        cast_value_in(context->zone, context->arena, context->error, &arg->value, wanted, CAST_OR_FAIL, out);
    if (status != STATUS_OK) error_locate(context->error, arg->span);
    return status;
}

static Status make_series(const SourceContext *context, const Value *values, bool includes_stop, Range *range) {
    int64_t first = (int64_t)values[START].integer, stop = (int64_t)values[STOP].integer;
    if (is_dated(range->column.type))
        return series_of_timestamps(context->arena, context->error, zone_for_type(context->zone, range->column.type),
                                    first, stop, values[STEP].interval, includes_stop, &range->series);
    range->series = series_of_integers(first, stop, (int64_t)values[STEP].integer, includes_stop);
    return STATUS_OK;
}

static Status open_series(const SourceContext *context, const TableFunction *function, const TableArgument *args,
                          uint32_t arg_count, Source **out) {
    static const SourceOps ops = {.bounds = bounds_of_range, .scan = scan_range};
    if (arg_count < 1 || arg_count > MAX_ARGUMENTS) {
        error_hint(context->error, "Usage: %s.", function->usage);
        return error_set(context->error, STATUS_BIND, "%s takes 1 to 3 arguments, not %u", function->name, arg_count);
    }
    const Type *type = choose_type(args, arg_count);
    Value values[MAX_ARGUMENTS] = {[STEP] = {.integer = 1}};
    bool has_null = false;
    Text label = {.arena = context->arena};
    text_printf(&label, "%s(", function->name);
    for (uint32_t i = 0; i < arg_count; i++) {
        Value *value = &values[arg_count == 1 ? STOP : i];
        TRY(read_argument(context, function, &args[i], i == STEP && is_dated(type) ? type_of(TYPE_INTERVAL) : type,
                          value));
        has_null |= value->is_null;
        value_write_text_in(context->zone, value, &label);
        text_add_c(&label, i + 1 < arg_count ? ", " : ")");
    }
    if (!has_null && (is_dated(type) ? !interval_micros(values[STEP].interval) : !values[STEP].integer))
        return error_at(context->error, STATUS_BIND, args[STEP].span, "the step of %s cannot be 0", function->name);

    Range *range;
    TRY(ARENA_NEW(context->arena, &range));
    range->column = (Field){str_from_c(function->name), type};
    if (!has_null) TRY(make_series(context, values, function != &table_function_range, range));
    range->base = (Source){.ops = &ops,
                           .alias = range->column.name,
                           .columns = &range->column,
                           .column_count = 1,
                           .visible_count = 1,
                           .row_estimate = (uint64_t)MIN(range->series.count, UINT64_MAX)};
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
    .summary = "The integers from start, or 0, or the timestamps an interval apart, up to but not including stop.",
    .open = open_range,
};

const TableFunction table_function_generate_series = {
    .name = "generate_series",
    .usage = "generate_series([start,] stop[, step])",
    .summary = "The same, including stop.",
    .open = open_generate_series,
};
