/* source/file_options.h: the arguments of a table function that reads files. */
#pragma once

#include "source/file_table.h"

/* The options that every table of files has. */
OptionSet file_option_set(FileTableOptions *options);

/* Check that the paths come first, and give the rest to the sets. */
MUST_USE Status file_options_apply(const SourceContext *context, const TableFunction *function,
                                   const TableArgument *args, uint32_t arg_count, const OptionSet *sets,
                                   uint32_t set_count);
