/* source/open_files.h: opening many files at once. */
#pragma once

#include "format/format.h"
#include "source/source.h"

/* Fills `out`, which has room for `count`. Of several failures, that of the earliest file is reported. */
MUST_USE Status open_files(const SourceContext *context, const FileFormat *format, const Str *paths, uint32_t count,
                           const DataFile **out);
