/* format/text/cutter.h: one file, from its start, as pieces of whole records. Errors do not name the file. */
#pragma once

#include "format/text/text_format.h"

typedef struct Cutter Cutter;

/* Lives in `arena`. With `is_sampling`, what it reads of a pipe can be read again. */
MUST_USE Status cutter_new(Arena *arena, Error *error, const TextFormat *format, const TextFile *file, bool is_sampling,
                           Cutter **out);

/* The next piece, of about `bytes` unless a record is longer, in `block`; STATUS_DONE after the last. A file has at
 * least one. Its encoding has not been looked at. */
MUST_USE Status cutter_next(Cutter *cutter, Error *error, size_t bytes, Block *block, TextPiece *out);

/* The first `bytes` of the file, or all of it, wherever records end. Each call asks for more than the last. */
MUST_USE Status cutter_peek(Cutter *cutter, Error *error, size_t bytes, TextPiece *out);

/* The bytes of the file that have been used so far. */
uint64_t cutter_position(const Cutter *cutter);

/* Set `is_utf8`, having converted the piece into `arena` if it is Windows-1252. */
MUST_USE Status piece_settle_encoding(Arena *arena, const TextFile *file, TextPiece *piece);

/* Whether its bytes above ASCII are mostly UTF-8 sequences. False if it has none. */
bool text_is_mostly_utf8(Str text);
