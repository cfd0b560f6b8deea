#include "source/file_options.h"

enum { OPTION_FILENAME, OPTION_HIVE_PARTITIONING, OPTION_HIVE_TYPES, OPTION_HIVE_TYPES_AUTOCAST, OPTION_UNION_BY_NAME };
static const char *const option_names[] = {"filename", "hive_partitioning", "hive_types", "hive_types_autocast",
                                           "union_by_name"};

static Status set_option(const OptionContext *context, void *target, uint32_t option, const TableArgument *arg) {
    FileTableOptions *options = target;
    if (option == OPTION_FILENAME && arg->value.type->id == TYPE_VARCHAR && !arg->value.is_null)
        return option_text(context, arg, &options->filename_column);
    if (option == OPTION_HIVE_TYPES)
        return hive_read_types(context->arena, context->error, &arg->value, &options->hive);
    bool flag;
    TRY(option_flag(context, arg, &flag));
    if (option == OPTION_FILENAME) options->filename_column = flag ? STR("filename") : STR("");
    if (option == OPTION_HIVE_PARTITIONING) options->hive.mode = flag ? HIVE_REQUIRE : HIVE_IGNORE;
    if (option == OPTION_HIVE_TYPES_AUTOCAST) options->hive.as_text = !flag;
    return STATUS_OK; /* Columns always match by name. */
}

OptionSet file_option_set(FileTableOptions *options) {
    return (OptionSet){option_names, COUNT_OF(option_names), set_option, options};
}

static Status fail_usage(Error *error, const TableFunction *function, Span span) {
    error_hint(error, "Usage: %s.", function->usage);
    return error_at(error, STATUS_BIND, span, "%s takes one path or list of paths, and then named options",
                    function->name);
}

Status file_options_apply(const SourceContext *context, const TableFunction *function, const TableArgument *args,
                          uint32_t arg_count, const OptionSet *sets, uint32_t set_count) {
    if (!arg_count || args[0].name.len) return fail_usage(context->error, function, (Span){0, 0});
    for (uint32_t i = 1; i < arg_count; i++)
        if (!args[i].name.len) return fail_usage(context->error, function, args[i].span);
    OptionContext options = {context->arena, context->error, context->zone, context->parse_type};
    return options_apply(&options, function->name, sets, set_count, args + 1, arg_count - 1);
}
