#include "format/text/feed.h"

#include <pthread.h>

#include "format/text/cutter.h"

#define MORSEL_BYTES ((uint64_t)1 << 20)

typedef struct Waiting Waiting;
struct Waiting {
    uint64_t morsel;
    Block block;
    TextPiece piece;
    Waiting *next;
};

struct Feed {
    const TextFormat *format;
    const TextFile *file;
    ScanCounters *counters;
    uint64_t morsel_bytes, morsel_count;

    pthread_mutex_t lock;
    Arena arena; /* holds the cutter, until the file's end */
    Arena nodes;
    Cutter *cutter;
    uint64_t morsel; /* of the next piece */
    uint64_t position;
    Waiting *first, **end, *spare;
    Status status; /* STATUS_OK until the file has ended or failed */
    Error *failure;
};

static void destroy_feed(void *resource) {
    Feed *feed = resource;
    for (Waiting *waiting = feed->first; waiting; waiting = waiting->next) block_free(&waiting->block);
    arena_destroy(&feed->arena);
    arena_destroy(&feed->nodes);
}

Status feed_new(Arena *arena, const TextFormat *format, const TextFile *file, ScanCounters *counters, bool is_shared,
                Feed **out) {
    TRY(ARENA_NEW(arena, out));
    Feed *feed = *out;
    uint64_t bytes = MORSEL_BYTES / text_likely_expansion(file);
    uint64_t count = is_shared ? file->base.info.size / bytes + 1 : 1;
    *feed = (Feed){format, file, counters, bytes, count, .lock = PTHREAD_MUTEX_INITIALIZER, .end = &feed->first};
    arena_init(&feed->arena, arena->budget);
    arena_init(&feed->nodes, arena->budget);
    return arena_defer(arena, destroy_feed, feed);
}

uint64_t feed_morsel_count(const Feed *feed) { return feed->morsel_count; }

static bool take_waiting(Feed *feed, uint64_t morsel, Block *block, TextPiece *out) {
    Waiting **link = &feed->first;
    while (*link && (*link)->morsel < morsel) link = &(*link)->next;
    Waiting *found = *link;
    if (!found || found->morsel != morsel) return false;
    block_free(block);
    *block = found->block;
    *out = found->piece;
    *link = found->next;
    if (!*link) feed->end = link;
    found->next = feed->spare;
    feed->spare = found;
    return true;
}

static Status leave_waiting(Feed *feed, uint64_t morsel, Block *block, const TextPiece *piece) {
    Waiting *waiting = feed->spare;
    if (waiting)
        feed->spare = waiting->next;
    else
        TRY(ARENA_NEW(&feed->nodes, &waiting));
    *waiting = (Waiting){morsel, *block, *piece, NULL};
    *block = (Block){0};
    *feed->end = waiting;
    feed->end = &waiting->next;
    return STATUS_OK;
}

static Status cut_piece(Feed *feed, Error *error, size_t bytes, Block *block, TextPiece *out) {
    if (!feed->cutter) TRY(cutter_new(&feed->arena, error, feed->format, feed->file, false, &feed->cutter));
    TRY(cutter_next(feed->cutter, error, bytes, block, out));
    uint64_t position = cutter_position(feed->cutter);
    feed->counters->bytes_read += position - feed->position;
    feed->position = position;
    /* A piece is a little short of its morsel, by what was carried over, so the nearest boundary counts. */
    feed->morsel = MIN((position + feed->morsel_bytes / 2) / feed->morsel_bytes, feed->morsel_count - 1);
    if (!out->is_last) return STATUS_OK;
    feed->status = STATUS_DONE;
    arena_destroy(&feed->arena);
    return STATUS_OK;
}

static Status next_piece(Feed *feed, Error *error, uint64_t morsel, size_t bytes, Block *block, TextPiece *out) {
    if (take_waiting(feed, morsel, block, out)) return STATUS_OK;
    while (feed->morsel <= morsel) {
        if (feed->failure) *error = *feed->failure;
        TRY(feed->status);
        uint64_t owner = feed->morsel;
        Status status = cut_piece(feed, error, bytes, block, out);
        if (status == STATUS_OK && owner == morsel) return STATUS_OK;
        if (status == STATUS_OK) status = leave_waiting(feed, owner, block, out);
        if (status == STATUS_OK) continue;
        feed->morsel = owner;
        feed->status = ARENA_COPY(&feed->nodes, error, 1, &feed->failure) == STATUS_OK ? status : STATUS_MEMORY;
    }
    return STATUS_DONE;
}

Status feed_next(Feed *feed, Error *error, uint64_t morsel, size_t bytes, Block *block, TextPiece *out) {
    pthread_mutex_lock(&feed->lock);
    Status status = next_piece(feed, error, morsel, bytes, block, out);
    pthread_mutex_unlock(&feed->lock);
    return status;
}
