/* format/json/parser.h: the documents of a piece as batches of rows. */
#pragma once

#include "format/json/json.h"

/* TextOps' `parser_new`, `parser_begin` and `parser_next`. */
MUST_USE Status json_rows_new(const TextFormat *format, const ParseContext *context, TextParser **out);
MUST_USE Status json_rows_begin(TextParser *parser);
MUST_USE Status json_rows_next(TextParser *parser, Arena *scratch, Batch *out);
