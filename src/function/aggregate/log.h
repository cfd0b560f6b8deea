/* function/aggregate/log.h: the state of an aggregate that keeps its input: records, in the order of their arrival.
 *
 * Records hold no pointers. They lie in a ring of pieces that start small and double, so that a group of two rows takes
 * 32 bytes and no record is ever moved. */
#pragma once

#include "function/aggregate/family.h"

typedef struct LogPiece LogPiece;
struct LogPiece {
    LogPiece *next; /* of the last, the first */
    size_t used;    /* unless it is the last */
    uint8_t bytes[];
};

typedef struct Log {
    LogPiece *last;
    uint32_t used, capacity; /* of the last piece */
    uint64_t record_count;
} Log;

MUST_USE Status log_grow(Arena *arena, Log *log, size_t bytes);

/* Room for one more record. */
ALWAYS_INLINE Status log_append(Arena *arena, Log *log, size_t bytes, uint8_t **out) {
    if (UNLIKELY(bytes > log->capacity - log->used || !log->last)) TRY(log_grow(arena, log, bytes));
    *out = log->last->bytes + log->used;
    log->used += (uint32_t)bytes;
    log->record_count++;
    return STATUS_OK;
}

/* For a loop over an update's pairs: fetch the place where a later pair's record will go. */
ALWAYS_INLINE void log_prefetch(const AggregateUpdate *update, size_t pair) {
    if (pair + PREFETCH_PAIRS >= update->pair_count) return;
    const Log *log = pair_state(update, pair + PREFETCH_PAIRS);
    if (log->last) __builtin_prefetch(log->last->bytes + log->used, 1);
}

/* The piece after `piece`, or the first after NULL; NULL after the last. */
static inline const LogPiece *log_next(const Log *log, const LogPiece *piece) {
    return piece == log->last ? NULL : (piece ? piece : log->last)->next;
}

static inline size_t log_piece_bytes(const Log *log, const LogPiece *piece) {
    return piece == log->last ? log->used : piece->used;
}

size_t log_bytes(const Log *log);

/* All the records, end to end. */
MUST_USE Status log_copy(const Log *log, Pacer *pacer, void *out);

MUST_USE Status log_combine(const AggregateCombine *combine);

/* For states that start with a Log, and lose nothing that matters without the rest. */
extern const StateCodec log_codec;

/* An update for records that are rows of the first `column_count` arguments. */
MUST_USE Status log_add_rows(const AggregateUpdate *update, uint32_t column_count);

/* The columns of the rows of `group_count` groups, flat, and the range of each group in them. */
MUST_USE Status log_read_rows(const AggregateFinish *finish, uint32_t group_count, const Type *const *types,
                              uint32_t column_count, ListEntry *ranges, Vector **out);
