/* format/text/sample.h: opening text files, and guessing their types. Both are as in FileFormat. */
#pragma once

#include "format/text/text_format.h"

MUST_USE Status text_open_file(const FileFormat *format, const OpenContext *context, Str path, const DataFile *like,
                               const DataFile **out);
MUST_USE Status text_settle_types(const FileFormat *format, const OpenContext *context, const DataFile *const *files,
                                  uint32_t file_count);

/* The start of a file's text, in the context's scratch arena, for choosing a format. */
MUST_USE Status text_peek(const OpenContext *context, struct Hindsight *hindsight, Str path, Str *out);
