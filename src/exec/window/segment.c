#include "exec/window/segment.h"

#include <stdlib.h>

#include "vector/selection.h"

#define PREFETCH_DISTANCE 16

Status segments_append(Arena *arena, const SegmentList *more, SegmentList *list) {
    for (uint32_t i = 0; i < more->count; i++) TRY(LIST_PUSH(arena, list, more->items[i]));
    return STATUS_OK;
}

static int compare_positions(const void *left, const void *right) {
    const Segment *a = *(Segment *const *)left, *b = *(Segment *const *)right;
    if (a->morsel != b->morsel) return a->morsel < b->morsel ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

void segments_order(SegmentList *list) {
    if (list->items) qsort(list->items, list->count, sizeof *list->items, compare_positions);
}

/* A NULL is stored as empty text. */
ALWAYS_INLINE Str text_at(const Vector *lane, uint32_t row) {
    Str text = ((const Str *)lane->data)[row];
    return (Str){text.ptr, !lane->valid || lane->valid[row] ? text.len : 0};
}

static size_t measure_values(const Vector *lane, const uint32_t *rows, uint32_t count) {
    if (lane->type->physical != PHYSICAL_STRING) return count * physical_bytes(lane->type->physical);
    size_t bytes = count * sizeof(uint32_t) + TEXT_PADDING_BYTES;
    for (size_t i = 0; i < count; i++) bytes += text_at(lane, rows[i]).len;
    return bytes;
}

static void store_texts(Vector lane, const uint32_t *rows, size_t count, uint32_t *ends) {
    char *bytes = (char *)(ends + count);
    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(((const Str *)lane.data)[rows[MIN(i + PREFETCH_DISTANCE, count - 1)]].ptr);
        Str text = text_at(&lane, rows[i]);
        bytes_copy(bytes + end, text.ptr, text.len);
        ends[i] = (uint32_t)(end += text.len);
    }
    memset(bytes + end, 0, TEXT_PADDING_BYTES);
}

Status segment_new(const Layout *layout, Arena *arena, Error *error, const Vector *lanes, const uint32_t *rows,
                   uint32_t count, Segment **out) {
    Segment *segment;
    TRY(ARENA_NEW(arena, &segment));
    TRY(ARENA_ZEROS(arena, layout->lanes.count, &segment->places));
    segment->unread_count = segment->row_count = count;
    size_t bytes = 0;
    for (uint32_t i = 0; i < layout->lanes.count; i++) {
        segment->places[i].values = bytes;
        bytes += measure_values(&lanes[i], rows, count);
        if (bytes - segment->places[i].values > UINT32_MAX) {
            error_hint(error, "Try a smaller batch_size.");
            return error_set(error, STATUS_LIMIT, "a batch of a window's input has 4 GB in one column");
        }
        if (lanes[i].valid) segment->places[i].validity = bytes;
        bytes = round_up(bytes + (lanes[i].valid ? count : 0), sizeof(uint64_t));
    }
    Block block;
    TRY(block_alloc(arena->budget, bytes, &block));
    for (uint32_t i = 0; i < layout->lanes.count; i++) {
        const Vector *lane = &lanes[i];
        void *values = block.data + segment->places[i].values;
        if (lane->type->physical == PHYSICAL_STRING)
            store_texts(*lane, rows, count, values);
        else
            selection_gather(lane->data, physical_bytes(lane->type->physical), rows, count, values);
        if (lane->valid) selection_gather(lane->valid, 1, rows, count, block.data + segment->places[i].validity);
    }
    *out = segment;
    return spill_park(layout->spill, &block, bytes, &segment->page);
}

static void load_texts(const Slice *slice, const uint32_t *ends, Str *out) {
    const char *bytes = (const char *)(ends + slice->segment->row_count);
    ends += slice->first;
    for (size_t i = 0, start = slice->first ? ends[-1] : 0, count = slice->count; i < count; start = ends[i++])
        out[i] = (Str){bytes + start, ends[i] - start};
}

void slice_load(const Slice *slice, const uint8_t *block, const Layout *layout, Vector *lanes) {
    for (uint32_t i = 0; i < layout->lanes.count; i++) {
        LanePlace place = slice->segment->places[i];
        Vector *lane = &lanes[i];
        size_t width = physical_bytes(lane->type->physical);
        void *target = (uint8_t *)lane->data + slice->target * width;
        if (lane->type->physical == PHYSICAL_STRING)
            load_texts(slice, (const uint32_t *)(block + place.values), target);
        else
            memcpy(target, block + place.values + slice->first * width, slice->count * width);
        if (place.validity)
            memcpy(lane->valid + slice->target, block + place.validity + slice->first, slice->count);
        else if (lane->valid)
            memset(lane->valid + slice->target, 1, slice->count);
    }
}

void slice_release(const Slice *slice) {
    Segment *segment = slice->segment;
    if (atomic_fetch_sub(&segment->unread_count, slice->count) == slice->count) spill_drop(segment->page);
}
