/* source/read_parquet.c: the read_parquet table function and its options. */
#include "format/parquet/parquet.h"
#include "source/file_options.h"
#include "source/table_functions.h"

enum { OPTION_BINARY_AS_STRING, OPTION_FILE_ROW_NUMBER };
static const char *const option_names[] = {"binary_as_string", "file_row_number"};

typedef struct Options {
    FileTableOptions table;
    ParquetOptions parquet;
} Options;

static Status set_option(const OptionContext *context, void *target, uint32_t option, const TableArgument *arg) {
    Options *options = target;
    return option_flag(context, arg,
                       option == OPTION_BINARY_AS_STRING ? &options->parquet.binary_as_string
                                                         : &options->table.shows_row_number);
}

static Status open_parquet(const SourceContext *context, const TableArgument *args, uint32_t arg_count, Source **out) {
    Options options = {.table.hive.zone = context->zone, .parquet.zone = context->zone};
    OptionSet sets[] = {{option_names, COUNT_OF(option_names), set_option, &options}, file_option_set(&options.table)};
    const FileFormat *format;
    TRY(file_options_apply(context, &table_function_read_parquet, args, arg_count, sets, COUNT_OF(sets)));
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
