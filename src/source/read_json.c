/* source/read_json.c: the read_json and read_json_objects table functions, and their options. */
#include "base/index.h"
#include "base/limits.h"
#include "format/json/json.h"
#include "source/table_functions.h"
#include "source/text_table.h"

enum {
    OPTION_FORMAT,
    OPTION_MAXIMUM_OBJECT_SIZE,
    OPTION_COLUMNS, /* read_json_objects has none from here on */
    OPTION_RECORDS,
    OPTION_AUTO_DETECT,
    OPTION_MAXIMUM_DEPTH,
    OPTION_DATEFORMAT,
    OPTION_TIMESTAMPFORMAT,
    OPTION_MAXIMUM_SAMPLE_FILES,
    OPTION_FIELD_APPEARANCE_THRESHOLD,
    OPTION_MAP_INFERENCE_THRESHOLD,
    OPTION_CONVERT_STRINGS_TO_INTEGERS,
};
static const char *const option_names[] = {
    "format",
    "maximum_object_size",
    "columns",
    "records",
    "auto_detect",
    "maximum_depth",
    "dateformat date_format",
    "timestampformat timestamp_format",
    "maximum_sample_files",
    "field_appearance_threshold",
    "map_inference_threshold",
    "convert_strings_to_integers",
};

typedef struct Options {
    JsonFormat *format;
    bool detects;
} Options;

static Status set_layout(const OptionContext *context, const TableArgument *arg, JsonLayout *out) {
    static const JsonLayout meanings[] = {LAYOUT_DETECT, LAYOUT_LINES, LAYOUT_LINES, LAYOUT_ARRAY, LAYOUT_CONCATENATED};
    uint32_t word;
    TRY(option_word(context, arg, "auto newline_delimited nd array unstructured", &word));
    *out = meanings[word];
    return STATUS_OK;
}

static Status set_records(const OptionContext *context, const TableArgument *arg, JsonRecords *out) {
    uint32_t word;
    if (arg->value.type->id == TYPE_BOOLEAN && !arg->value.is_null)
        word = arg->value.integer ? RECORDS_YES : RECORDS_NO;
    else
        TRY(option_word(context, arg, "auto true false", &word));
    *out = (JsonRecords)word;
    return STATUS_OK;
}

static Status set_columns(const OptionContext *context, const TableArgument *arg, FieldList *out) {
    NameIndex names = {0};
    TRY(option_types(context, arg, out));
    if (!out->count || !out->items[0].name.len)
        return error_set(context->error, STATUS_BIND, "columns must give names and types, as in {'day': 'DATE'}");
    if (out->count > LIMIT_COLUMNS)
        return error_set(context->error, STATUS_LIMIT, "columns exceeds the limit of %u columns", LIMIT_COLUMNS);
    for (uint32_t i = 0; i < out->count; i++) {
        Str name = out->items[i].name;
        if (name_index_find(&names, name) != INDEX_NONE)
            return error_set(context->error, STATUS_BIND, "columns has \"%.*s\" twice", STR_ARG(name));
        TRY(name_index_set(context->arena, &names, name, i));
    }
    return STATUS_OK;
}

static Status refuse_conversion(const OptionContext *context, const TableArgument *arg) {
    bool converts;
    TRY(option_flag(context, arg, &converts));
    if (!converts) return STATUS_OK;
    error_hint(context->error, "Cast the column, or give its type with the columns option.");
    return error_set(context->error, STATUS_UNSUPPORTED, "convert_strings_to_integers is not supported");
}

/* The limits and thresholds of DuckDB are taken, so that its queries run, and have no effect. */
static Status set_option(const OptionContext *context, void *target, uint32_t option, const TableArgument *arg) {
    Options *options = target;
    JsonFormat *format = options->format;
    int64_t number;
    switch (option) {
    case OPTION_FORMAT: return set_layout(context, arg, &format->layout);
    case OPTION_COLUMNS: return set_columns(context, arg, &format->columns);
    case OPTION_RECORDS: return set_records(context, arg, &format->records);
    case OPTION_AUTO_DETECT: return option_flag(context, arg, &options->detects);
    case OPTION_DATEFORMAT: return json_option_format(context, arg, &format->date_format);
    case OPTION_TIMESTAMPFORMAT: return json_option_format(context, arg, &format->timestamp_format);
    case OPTION_CONVERT_STRINGS_TO_INTEGERS: return refuse_conversion(context, arg);
    case OPTION_MAXIMUM_DEPTH:
        TRY(option_integer(context, arg, -1, INT64_MAX, &number));
        format->maximum_depth = (uint32_t)MIN((uint64_t)number, UINT32_MAX);
        return STATUS_OK;
    default: return option_integer(context, arg, -1, INT64_MAX, &number);
    }
}

static Status check_options(const Options *options, Error *error) {
    const JsonFormat *format = options->format;
    if (!options->detects && !format->columns.count)
        return error_set(error, STATUS_BIND, "auto_detect = false needs the columns option");
    if (format->records == RECORDS_NO && format->columns.count > 1)
        return error_set(error, STATUS_BIND, "records = false gives one column, but columns has %u",
                         format->columns.count);
    return STATUS_OK;
}

static Status open_json(const SourceContext *context, const TableArgument *args, uint32_t arg_count, Source **out) {
    Options options = {.detects = true};
    JsonFormat format = {.base.ops = &json_text_ops, .maximum_depth = UINT32_MAX};
    TRY(ARENA_COPY(context->arena, &format, 1, &options.format));
    OptionSet own = {option_names, COUNT_OF(option_names), set_option, &options};
    TRY(text_table_open(context, &table_function_read_json, args, arg_count, &own, &options.format->base, out));
    return check_options(&options, context->error);
}

static Status open_objects(const SourceContext *context, const TableArgument *args, uint32_t arg_count, Source **out) {
    Options options = {0};
    JsonFormat format = {.base.ops = &json_text_ops, .records = RECORDS_NO, .keeps_null = true};
    TRY(LIST_PUSH(context->arena, &format.columns, (Field){STR("json"), type_of(TYPE_VARIANT)}));
    TRY(ARENA_COPY(context->arena, &format, 1, &options.format));
    OptionSet own = {option_names, OPTION_COLUMNS, set_option, &options};
    return text_table_open(context, &table_function_read_json_objects, args, arg_count, &own, &options.format->base,
                           out);
}

const TableFunction table_function_read_json = {
    .name = "read_json",
    .aliases = "read_json_auto read_ndjson read_ndjson_auto",
    .usage = "read_json(path or [paths], option = value, ...)",
    .summary = "[JSON files](json.md) as one table, with a column for each top-level key.",
    .open = open_json,
};

const TableFunction table_function_read_json_objects = {
    .name = "read_json_objects",
    .aliases = "read_json_objects_auto read_ndjson_objects",
    .usage = "read_json_objects(path or [paths], option = value, ...)",
    .summary = "Each document of [JSON files](json.md) as a VARIANT, in a column named `json`.",
    .open = open_objects,
};
