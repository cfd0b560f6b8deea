/* format/json/layout.h: how a file holds its documents: one a line, in one array, or one after another. */
#pragma once

#include "format/json/json.h"

/* As TextOps has them. */
MUST_USE Status json_open(const TextFormat *format, const OpenContext *context, const TextPiece *head, TextFile **out);
size_t json_cut(const TextFile *file, Str text, bool is_first);
