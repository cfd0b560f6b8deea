#include "function/aggregate/log.h"

#include "base/limits.h"
#include "vector/row_codec.h"

#define PIECE_MIN_BYTES 32u /* with the header */
#define PIECE_MAX_BYTES 4096u

/* A row's record starts with its length: one byte, or this and then four. */
#define LONG_ROW 255u

Status log_grow(Arena *arena, Log *log, size_t bytes) {
    if (bytes > UINT32_MAX / 2 + (size_t)PIECE_MAX_BYTES) return STATUS_MEMORY;
    size_t usual = log->last ? MIN(2 * (log->capacity + sizeof(LogPiece)), PIECE_MAX_BYTES) : PIECE_MIN_BYTES;
    size_t total = MAX(usual, round_up(bytes + sizeof(LogPiece), 16));
    LogPiece *piece;
    TRY(ARENA_BYTES(arena, total, &piece));
    piece->next = log->last ? log->last->next : piece;
    if (log->last) *log->last = (LogPiece){piece, log->used};
    *log = (Log){piece, 0, (uint32_t)(total - sizeof(LogPiece)), log->record_count};
    return STATUS_OK;
}

size_t log_bytes(const Log *log) {
    size_t bytes = 0;
    for (const LogPiece *piece = NULL; (piece = log_next(log, piece));) bytes += log_piece_bytes(log, piece);
    return bytes;
}

Status log_copy(const Log *log, Pacer *pacer, void *out) {
    uint8_t *at = out;
    for (const LogPiece *piece = NULL; (piece = log_next(log, piece)); at += log_piece_bytes(log, piece)) {
        bytes_copy(at, piece->bytes, log_piece_bytes(log, piece));
        TRY(pace(pacer, log_piece_bytes(log, piece)));
    }
    return STATUS_OK;
}

Status log_combine(const AggregateCombine *combine) {
    for (size_t i = 0; i < combine->pair_count; i++) {
        if (i + 2 * PREFETCH_PAIRS < combine->pair_count) {
            const Log *far = combine_source(combine, i + 2 * PREFETCH_PAIRS),
                      *near = combine_source(combine, i + PREFETCH_PAIRS);
            __builtin_prefetch(far->last);
            if (near->last) __builtin_prefetch(near->last->next);
        }
        const Log *source = combine_source(combine, i);
        Log *target = combine_target(combine, i);
        uint64_t record_count = target->record_count + source->record_count;
        for (const LogPiece *piece = NULL; (piece = log_next(source, piece));) {
            uint8_t *room;
            TRY(log_append(combine->arena, target, log_piece_bytes(source, piece), &room));
            bytes_copy(room, piece->bytes, log_piece_bytes(source, piece));
        }
        target->record_count = record_count;
    }
    return STATUS_OK;
}

/* The form is the number of records, and then the records. */
static size_t measure_log(const AggregateKernel *kernel, const void *state) {
    (void)kernel;
    return ((const Log *)state)->last ? sizeof(uint64_t) + log_bytes(state) : 0;
}

static uint8_t *write_log(const AggregateKernel *kernel, const void *state, uint8_t *at) {
    (void)kernel;
    const Log *log = state;
    store_u64(at, log->record_count);
    at += sizeof(uint64_t);
    for (const LogPiece *piece = NULL; (piece = log_next(log, piece)); at += log_piece_bytes(log, piece))
        bytes_copy(at, piece->bytes, log_piece_bytes(log, piece));
    return at;
}

static Status absorb_log(const AggregateCombine *combine, Str form, void *target) {
    Log *log = target;
    uint64_t record_count = log->record_count + load_u64(form.ptr);
    uint8_t *room;
    TRY(log_append(combine->arena, log, form.len - sizeof(uint64_t), &room));
    bytes_copy(room, form.ptr + sizeof(uint64_t), form.len - sizeof(uint64_t));
    log->record_count = record_count;
    return STATUS_OK;
}

/* A piece does not know how many records it has, so all are counted with the last part. */
static bool divide_log(void *state, size_t max_bytes, void *part) {
    Log *log = state;
    if (!log->last) return false;
    LogPiece *first = log->last->next, *end = first;
    for (size_t bytes = 0; end != log->last && (bytes += end->used) < max_bytes;) end = end->next;
    if (end == log->last) return false;
    log->last->next = end->next;
    end->next = first;
    *(Log *)part = (Log){.last = end, .used = (uint32_t)end->used};
    return true;
}

const StateCodec log_codec = {measure_log, write_log, absorb_log, divide_log, .only_appends = true};

Status log_add_rows(const AggregateUpdate *update, uint32_t column_count) {
    uint32_t count = update->pair_count;
    Vector *columns;
    size_t *sizes;
    uint8_t **cursors;
    if (!count) return STATUS_OK;
    TRY(ARENA_COPY(update->scratch, update->args, column_count, &columns));
    TRY(ARENA_ZEROS(update->scratch, count, &sizes));
    TRY(ARENA_ARRAY(update->scratch, count, &cursors));
    for (Vector *column = columns; column < columns + column_count; column++) {
        TRY(update->rows ? vector_take(update->scratch, column, update->rows, count, column)
                         : vector_slice(update->scratch, column, 0, count, column));
        row_measure(column, sizes);
    }
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(sizes[i] > LIMIT_VALUE_BYTES)) return aggregate_fail_too_large(update->error);
        log_prefetch(update, i);
        bool is_long = sizes[i] >= LONG_ROW;
        size_t header = is_long ? 1 + sizeof(uint32_t) : 1;
        uint8_t *record;
        TRY(log_append(update->arena, pair_state(update, i), header + sizes[i], &record));
        *record = (uint8_t)MIN(sizes[i], LONG_ROW);
        if (is_long) store_u32(record + 1, (uint32_t)sizes[i]);
        cursors[i] = record + header;
    }
    for (uint32_t i = 0; i < column_count; i++) row_encode(&columns[i], ROW_EXACT, cursors);
    return STATUS_OK;
}

static Status find_rows(const Log *log, Pacer *pacer, const uint8_t **cursors) {
    for (const LogPiece *piece = NULL; (piece = log_next(log, piece));) {
        TRY(pace(pacer, log_piece_bytes(log, piece)));
        for (const uint8_t *at = piece->bytes, *end = at + log_piece_bytes(log, piece); at < end;) {
            size_t size = *at++;
            if (UNLIKELY(size == LONG_ROW)) {
                size = load_u32(at);
                at += sizeof(uint32_t);
            }
            *cursors++ = at;
            at += size;
        }
    }
    return STATUS_OK;
}

Status log_read_rows(const AggregateFinish *finish, uint32_t group_count, const Type *const *types,
                     uint32_t column_count, ListEntry *ranges, Vector **out) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < group_count; i++) {
        const Log *log = state_at(finish->states, i);
        ranges[i] = (ListEntry){(uint32_t)count, (uint32_t)log->record_count};
        count += log->record_count;
    }
    if (count >= UINT32_MAX) return aggregate_fail_too_large(finish->error);
    const uint8_t **cursors;
    TRY(ARENA_ARRAY(finish->arena, count, &cursors));
    TRY(ARENA_ARRAY(finish->arena, column_count, out));
    Pacer pacer = {finish->arena->budget, 0};
    for (uint32_t i = 0; i < group_count; i++)
        TRY(find_rows(state_at(finish->states, i), &pacer, cursors + ranges[i].offset));
    for (uint32_t i = 0; i < column_count; i++)
        TRY(row_decode(finish->arena, types[i], cursors, (uint32_t)count, &(*out)[i]));
    return STATUS_OK;
}
