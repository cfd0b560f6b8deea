/* source/read_csv.c: the read_csv table function. */
#include "format/csv/csv.h"
#include "source/table_functions.h"
#include "source/text_table.h"

static Status open_csv(const SourceContext *context, const TableArgument *args, uint32_t arg_count, Source **out) {
    CsvFormat *format;
    TRY(ARENA_NEW(context->arena, &format));
    format->base.ops = &csv_ops;
    OptionSet options = csv_option_set(&format->options);
    return text_table_open(context, &table_function_read_csv, args, arg_count, &options, &format->base, out);
}

const TableFunction table_function_read_csv = {
    .name = "read_csv",
    .aliases = "read_csv_auto",
    .usage = "read_csv(path or [paths], option = value, ...)",
    .summary = "[CSV](csv.md) files, directories or globs as one table.",
    .open = open_csv,
};
