#include "function/list_rows.h"

/* A list up to this long takes one turn of a loop. */
#define STRIDE 8

Status list_extent(Arena *arena, const Vector *lists, ListExtent *out) {
    uint32_t count = lists->count;
    const ListEntry *entries = lists->data;
    if (lists->valid || lists->kind == VECTOR_CONSTANT) {
        ListEntry *own;
        TRY(ARENA_ARRAY(arena, count, &own));
        for (size_t row = 0, step = vector_step(lists); row < count; row++) {
            own[row] = entries[row * step];
            own[row].length *= lists->valid ? lists->valid[row * step] : 1;
        }
        entries = own;
    }
    *out = (ListExtent){.lists = entries, .row_count = count, .is_exact = true};
    if (!count) return STATUS_OK;
    uint32_t breaks = 0, first = entries[0].offset, end = entries[count - 1].offset + entries[count - 1].length;
    for (size_t row = 1; row < count; row++)
        breaks |= entries[row].offset ^ (entries[row - 1].offset + entries[row - 1].length);
    uint64_t total = breaks ? 0 : end - first;
    for (size_t row = 0; breaks && row < count; row++) {
        first = MIN(first, entries[row].offset);
        end = MAX(end, entries[row].offset + entries[row].length);
        total += entries[row].length;
    }
    *out = (ListExtent){entries, count, first, end - first, total, !breaks};
    return STATUS_OK;
}

/* Each list writes whole strides, and the next overwrites what was too much. */
ALWAYS_INLINE void fill_loop(bool gives_slots, const ListEntry *lists, uint32_t count, uint32_t first_row,
                             uint32_t *restrict out) {
    for (uint32_t row = 0; row < count; out += lists[row++].length) {
        ListEntry list = lists[row];
        size_t at = 0;
        do {
            for (uint32_t i = 0; i < STRIDE; i++)
                out[at + i] = gives_slots ? list.offset + (uint32_t)at + i : first_row + row;
            at += STRIDE;
        } while (at < list.length);
    }
}

Status list_element_rows(Arena *arena, const ListEntry *lists, uint32_t count, uint32_t total, uint32_t first_row,
                         uint32_t **out) {
    TRY(ARENA_ARRAY(arena, (size_t)total + STRIDE, out));
    fill_loop(false, lists, count, first_row, *out);
    return STATUS_OK;
}

Status list_element_slots(Arena *arena, const ListEntry *lists, uint32_t count, uint32_t total, uint32_t **out) {
    TRY(ARENA_ARRAY(arena, (size_t)total + STRIDE, out));
    fill_loop(true, lists, count, 0, *out);
    return STATUS_OK;
}

/* out[i] is how many of the first i bytes are 1. */
static Status running_counts(Arena *arena, const uint8_t *mask, uint32_t count, uint32_t **out) {
    TRY(ARENA_ARRAY(arena, (size_t)count + 1, out));
    uint32_t *restrict sums = *out, sum = 0;
    sums[0] = 0;
    for (size_t i = 0; i < count; i++) sums[i + 1] = sum += mask[i];
    return STATUS_OK;
}

Status list_count_marked(Arena *arena, const ListExtent *extent, const uint8_t *mask, uint32_t *counts) {
    uint32_t *sums;
    TRY(running_counts(arena, mask, extent->count, &sums));
    const ListEntry *lists = extent->lists;
    for (uint32_t row = 0, count = extent->row_count, first = extent->first; row < count; row++) {
        uint32_t start = lists[row].offset - first;
        counts[row] += sums[start + lists[row].length] - sums[start];
    }
    return STATUS_OK;
}

/* No list has more bytes than a word. */
static Status find_in_short_lists(Arena *arena, const ListExtent *extent, const uint8_t *mask,
                                  uint8_t *restrict found) {
    static const uint8_t window[2 * STRIDE] = {1, 1, 1, 1, 1, 1, 1, 1};
    uint8_t *padded;
    TRY(ARENA_ARRAY(arena, (size_t)extent->count + STRIDE, &padded));
    memset((uint8_t *)memcpy(padded, mask, extent->count) + extent->count, 0, STRIDE);
    const ListEntry *lists = extent->lists;
    for (uint32_t row = 0, count = extent->row_count, first = extent->first; row < count; row++) {
        uint64_t marks, wanted;
        memcpy(&marks, padded + (lists[row].offset - first), sizeof marks);
        memcpy(&wanted, window + STRIDE - lists[row].length, sizeof wanted);
        found[row] |= (marks & wanted) != 0;
    }
    return STATUS_OK;
}

Status list_find_marked(Arena *arena, const ListExtent *extent, const uint8_t *mask, uint8_t *found) {
    const ListEntry *lists = extent->lists;
    uint32_t count = extent->row_count, first = extent->first, any_long = 0, *sums;
    if (!extent->count) return STATUS_OK;
    for (size_t row = 0; row < count; row++) any_long |= lists[row].length > STRIDE;
    if (!any_long) return find_in_short_lists(arena, extent, mask, found);
    TRY(running_counts(arena, mask, extent->count, &sums));
    for (uint32_t row = 0; row < count; row++) {
        uint32_t start = lists[row].offset - first;
        found[row] |= sums[start + lists[row].length] != sums[start];
    }
    return STATUS_OK;
}
