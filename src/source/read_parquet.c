/* source/read_parquet.c: the read_parquet table function and its options. */
#include "format/parquet/parquet.h"
#include "function/cast.h"
#include "source/file_table.h"
#include "source/table_functions.h"

typedef enum Option {
    OPTION_BINARY_AS_STRING,
    OPTION_FILE_ROW_NUMBER,
    OPTION_FILENAME,
    OPTION_HIVE_PARTITIONING,
    OPTION_HIVE_TYPES,
    OPTION_HIVE_TYPES_AUTOCAST,
    OPTION_UNION_BY_NAME,
} Option;

static const char *const option_names[] = {
    [OPTION_BINARY_AS_STRING] = "binary_as_string",
    [OPTION_FILE_ROW_NUMBER] = "file_row_number",
    [OPTION_FILENAME] = "filename",
    [OPTION_HIVE_PARTITIONING] = "hive_partitioning",
    [OPTION_HIVE_TYPES] = "hive_types",
    [OPTION_HIVE_TYPES_AUTOCAST] = "hive_types_autocast",
    [OPTION_UNION_BY_NAME] = "union_by_name",
};

typedef struct Options {
    FileTableOptions table;
    ParquetOptions parquet;
    uint32_t given; /* a bit for each Option */
} Options;

static Status fail_usage(Error *error, Span span) {
    error_hint(error, "Usage: %s.", table_function_read_parquet.usage);
    return error_at(error, STATUS_BIND, span, "read_parquet takes one path or list of paths, and then named options");
}

static Status find_option(Error *error, const TableArgument *arg, Option *out) {
    if (!arg->name.len) return fail_usage(error, arg->span);
    Suggestion suggestion = {.wanted = arg->name};
    for (size_t i = 0; i < COUNT_OF(option_names); i++) {
        *out = (Option)i;
        if (str_equal_nocase(arg->name, str_from_c(option_names[i]))) return STATUS_OK;
        suggestion_offer(&suggestion, str_from_c(option_names[i]));
    }
    suggestion_hint(&suggestion, error);
    return error_at(error, STATUS_BIND, arg->span, "read_parquet has no option \"%.*s\"", STR_ARG(arg->name));
}

static Status read_flag(const SourceContext *context, const TableArgument *arg, bool *out) {
    const Type *boolean = type_of(TYPE_BOOLEAN);
    Value flag = value_null(boolean);
    if (cast_exists(arg->value.type, boolean))
        TRY(cast_value(context->arena, context->error, &arg->value, boolean, CAST_OR_NULL, &flag));
    if (flag.is_null)
        return error_at(context->error, STATUS_BIND, arg->span, "%.*s must be true or false", STR_ARG(arg->name));
    *out = flag.integer != 0;
    return STATUS_OK;
}

static Status apply_option(const SourceContext *context, const TableArgument *arg, Options *options) {
    Option option;
    TRY(find_option(context->error, arg, &option));
    if (options->given & 1u << option)
        return error_at(context->error, STATUS_BIND, arg->span, "%s is given twice", option_names[option]);
    options->given |= 1u << option;
    if (option == OPTION_FILENAME && arg->value.type->id == TYPE_VARCHAR && !arg->value.is_null)
        return str_copy(context->arena, arg->value.bytes, &options->table.filename_column);
    if (option == OPTION_HIVE_TYPES) {
        Status status = hive_read_types(context->arena, context->error, &arg->value, &options->table.hive);
        if (status != STATUS_OK) error_locate(context->error, arg->span);
        return status;
    }
    bool flag;
    TRY(read_flag(context, arg, &flag));
    switch (option) {
    case OPTION_BINARY_AS_STRING: options->parquet.binary_as_string = flag; break;
    case OPTION_FILE_ROW_NUMBER: options->table.shows_row_number = flag; break;
    case OPTION_FILENAME: options->table.filename_column = flag ? STR("filename") : STR(""); break;
    case OPTION_HIVE_PARTITIONING: options->table.hive.mode = flag ? HIVE_REQUIRE : HIVE_IGNORE; break;
    case OPTION_HIVE_TYPES_AUTOCAST: options->table.hive.as_text = !flag; break;
    case OPTION_HIVE_TYPES: UNREACHABLE();
    case OPTION_UNION_BY_NAME: break; /* Columns always match by name. */
    }
    return STATUS_OK;
}

static Status open_parquet(const SourceContext *context, const TableArgument *args, uint32_t arg_count, Source **out) {
    if (!arg_count || args[0].name.len) return fail_usage(context->error, (Span){0, 0});
    Options options = {.table.hive.zone = context->zone, .parquet.zone = context->zone};
    const FileFormat *format;
    for (uint32_t i = 1; i < arg_count; i++) TRY(apply_option(context, &args[i], &options));
    TRY(parquet_format_new(context->arena, options.parquet, &format));
    TRY(file_table_open(context, format, &args[0].value, &options.table, out));
    (*out)->alias = STR("read_parquet");
    return STATUS_OK;
}

const TableFunction table_function_read_parquet = {
    .name = "read_parquet",
    .aliases = "parquet_scan",
    .usage = "read_parquet(path or [paths], option = value, ...)",
    .summary = "Parquet files, directories or globs as one table.",
    .open = open_parquet,
};
