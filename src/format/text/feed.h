/* format/text/feed.h: one file's pieces, shared among the workers that have its morsels.
 *
 * Only one of them at a time can read, decompress and cut, since where a record starts depends on all before it. A
 * morsel is the pieces that start within a range of the file's bytes. Whoever asks for a later morsel first cuts the
 * earlier ones' pieces and leaves them for their workers, so nobody waits for another's parsing. */
#pragma once

#include "format/text/text_format.h"

typedef struct Feed Feed;

/* Opens the file only while its pieces are being cut. With `is_shared` unset there is one morsel. */
MUST_USE Status feed_new(Arena *arena, const TextFormat *format, const TextFile *file, ScanCounters *counters,
                         bool is_shared, Feed **out);

uint64_t feed_morsel_count(const Feed *feed);

/* From any thread: the morsel's next piece, of about `bytes`, in `block`; STATUS_DONE after its last. */
MUST_USE Status feed_next(Feed *feed, Error *error, uint64_t morsel, size_t bytes, Block *block, TextPiece *out);
