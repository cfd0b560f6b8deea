/* source/text_table.h: what the table functions that read text have in common. */
#pragma once

#include "format/text/text_format.h"
#include "source/source.h"

/* Take the paths and the options: those of `own`, and `compression`, `encoding`, `sample_size`, `ignore_errors` and
 * the ones that every table of files has. `format` is in the context's arena, with its `ops` set. */
MUST_USE Status text_table_open(const SourceContext *context, const TableFunction *function, const TableArgument *args,
                                uint32_t arg_count, const OptionSet *own, TextFormat *format, Source **out);
