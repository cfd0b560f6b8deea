/* format/json/guess.h: a table's shape, from a sample of its documents or from the `columns` option. */
#pragma once

#include "format/json/json.h"

/* As TextOps has them. */
MUST_USE Status json_guess_begin(const TextFormat *format, const OpenContext *context, TextFile *const *files,
                                 uint32_t file_count, TextGuess **out);
MUST_USE Status json_guess_observe(TextGuess *guess, const TextFile *file, const TextPiece *piece, uint64_t *row_count);
MUST_USE Status json_guess_end(TextGuess *guess, bool has_seen_all);
