#include "exec/window/paged.h"

#define TEXT_BUFFER_BYTES ((size_t)16 << 10)

static bool holds(const Slice *slice, uint32_t row) { return slice && row - slice->target < slice->count; }

static const Slice *find_slice(const Piece *piece, uint32_t row) {
    const Slice *slice = piece->slices.items;
    for (size_t span = piece->slices.count; span > 1; span -= span / 2)
        if (slice[span / 2].target <= row) slice += span / 2;
    return slice;
}

/* Make the row's slice the first of the pinned ones. */
NO_INLINE static Status move_to(PagedReader *reader, uint32_t row) {
    PinnedSlice *pins = reader->pins, found;
    size_t at = 0;
    while (at < READER_PIN_COUNT - 1 && !holds(pins[at].slice, row)) at++;
    found = pins[at];
    if (!holds(found.slice, row)) {
        found.slice = find_slice(reader->piece, row);
        TRY(layout_check_interrupt(reader->piece->layout));
        TRY(spill_pin(found.slice->segment->page, reader->error, &found.block));
        if (pins[at].slice) spill_unpin(pins[at].slice->segment->page);
    }
    memmove(pins + 1, pins, at * sizeof *pins);
    pins[0] = found;
    return STATUS_OK;
}

void paged_reader_close(PagedReader *reader) {
    for (size_t i = 0; i < READER_PIN_COUNT; i++)
        if (reader->pins[i].slice) spill_unpin(reader->pins[i].slice->segment->page);
}

/* The row's number in the first pinned segment. */
ALWAYS_INLINE Status locate(PagedReader *reader, uint32_t lane, uint32_t row, size_t *at, bool *is_valid) {
    if (UNLIKELY(!holds(reader->pins->slice, row))) TRY(move_to(reader, row));
    const Slice *slice = reader->pins->slice;
    assert(slice);
    size_t validity = slice->segment->places[lane].validity;
    *at = slice->first + (row - slice->target);
    *is_valid = !validity || reader->pins->block[validity + *at];
    return STATUS_OK;
}

static const uint8_t *pinned_values(const PagedReader *reader, uint32_t lane) {
    return reader->pins->block + reader->pins->slice->segment->places[lane].values;
}

Status paged_read(PagedReader *reader, uint32_t lane, uint32_t row, const void **value) {
    size_t at, width = physical_bytes(reader->piece->lanes[lane].type->physical);
    bool is_valid;
    TRY(locate(reader, lane, row, &at, &is_valid));
    *value = is_valid ? pinned_values(reader, lane) + at * width : NULL;
    return STATUS_OK;
}

typedef struct TextBuffer {
    char *at;
    size_t left_bytes;
} TextBuffer;

static Status copy_text(Arena *arena, TextBuffer *buffer, Str text, Str *out) {
    if (text.len + TEXT_PADDING_BYTES > buffer->left_bytes) {
        buffer->left_bytes = MAX(text.len + TEXT_PADDING_BYTES, TEXT_BUFFER_BYTES);
        TRY(ARENA_ARRAY(arena, buffer->left_bytes, &buffer->at));
    }
    bytes_copy(buffer->at, text.ptr, text.len + TEXT_PADDING_BYTES);
    *out = (Str){buffer->at, text.len};
    *buffer = (TextBuffer){buffer->at + text.len, buffer->left_bytes - text.len};
    return STATUS_OK;
}

static Status gather(PagedReader *reader, uint32_t lane, const uint32_t *rows, uint32_t first, Arena *arena,
                     Vector *out) {
    size_t width = physical_bytes(out->type->physical);
    TextBuffer buffer = {0};
    for (uint32_t i = 0; i < out->count; i++) {
        size_t at;
        bool is_valid;
        TRY(locate(reader, lane, rows ? rows[i] : first + i, &at, &is_valid));
        const uint8_t *values = pinned_values(reader, lane);
        if (out->valid) out->valid[i] = is_valid;
        if (out->type->physical == PHYSICAL_STRING)
            TRY(copy_text(arena, &buffer, segment_text(reader->pins->slice->segment, values, at),
                          (Str *)out->data + i));
        else
            bytes_copy((uint8_t *)out->data + i * width, values + at * width, width);
    }
    return STATUS_OK;
}

Status piece_take(const Piece *piece, uint32_t lane, const uint32_t *rows, uint32_t first, uint32_t count, Arena *arena,
                  Error *error, Vector *out) {
    const Vector *loaded = &piece->lanes[lane];
    if (loaded->data)
        return rows ? vector_take(arena, loaded, rows, count, out) : vector_slice(arena, loaded, first, count, out);
    PagedReader reader = {piece, .error = error};
    TRY(lane_allocate(&piece->layout->lanes.items[lane], arena, count, piece->has_nulls[lane], out));
    Status status = gather(&reader, lane, rows, first, arena, out);
    paged_reader_close(&reader);
    return status;
}

Status piece_load_lanes(const Piece *piece, const uint32_t *lanes, uint32_t count, Error *error) {
    for (uint32_t i = 0; i < count; i++) {
        Vector whole;
        if (piece->lanes[lanes[i]].data) continue;
        TRY(piece_take(piece, lanes[i], NULL, 0, piece->row_count, piece->arena, error, &whole));
        piece->lanes[lanes[i]] = whole;
    }
    return STATUS_OK;
}

/* Each row is compared with the one before, so that one is fetched too. */
static Status mark_batch(Piece *piece, uint32_t first, uint32_t count, Arena *scratch, Error *error) {
    const Layout *layout = piece->layout;
    const Window *window = layout->window;
    uint32_t lead = first != 0;
    Vector *lanes;
    TRY(ARENA_ZEROS(scratch, layout->lanes.count, &lanes));
    for (uint32_t i = 0, split = window->partition_key_count; i < split + window->order_count; i++) {
        uint32_t lane = i < split ? layout->partition_lanes[i] : layout->order_lanes[i - split];
        TRY(piece_take(piece, lane, NULL, first - lead, count + lead, scratch, error, &lanes[lane]));
    }
    return piece_mark_peers(piece, scratch, (LaneView){lanes, first - lead}, first, count, true, &(bool){0});
}

Status paged_piece_open(Piece *piece, Arena *arena, Arena *scratch, Error *error) {
    const Layout *layout = piece->layout;
    TRY(piece_list_slices(piece, arena));
    TRY(ARENA_ZEROS(arena, layout->lanes.count, &piece->lanes));
    for (uint32_t i = 0; i < layout->lanes.count; i++) piece->lanes[i].type = lane_stored_type(&layout->lanes.items[i]);
    TRY(piece_new_peers(piece));
    uint32_t step = (uint32_t)round_up(layout->batch_rows, MARK_WORD_ROWS);
    for (uint32_t first = 0; first < piece->row_count; first += step) {
        arena_reset(scratch);
        TRY(mark_batch(piece, first, MIN(piece->row_count - first, step), scratch, error));
    }
    piece_count_peers(piece);
    return STATUS_OK;
}
