#include "exec/window/marks.h"

static size_t word_count(const Marks *marks) { return marks->row_count / MARK_WORD_ROWS + 1; }

Status marks_new(Arena *arena, uint32_t row_count, Marks *out) {
    out->row_count = row_count;
    TRY(ARENA_ZEROS(arena, word_count(out), &out->words));
    return ARENA_ARRAY(arena, word_count(out), &out->before);
}

/* A bit for each of eight bytes. */
ALWAYS_INLINE uint64_t pack_bytes(uint64_t bytes) {
    const uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
    uint64_t is_set = (((bytes & low_bits) + low_bits) | bytes) & ~low_bits;
    return (is_set >> 7) * 0x0102040810204080 >> 56;
}

void marks_assign(Marks *marks, uint32_t first, uint32_t count, const void *bytes) {
    assert(first % MARK_WORD_ROWS == 0);
    for (size_t done = 0; done < count; done += MARK_WORD_ROWS) {
        const uint8_t *at = (const uint8_t *)bytes + done;
        uint64_t word = 0;
        if (count - done >= MARK_WORD_ROWS)
            for (size_t i = 0; i < MARK_WORD_ROWS; i += 8) word |= pack_bytes(load_u64(at + i)) << i;
        else
            for (size_t i = 0; i < count - done; i++) word |= (uint64_t)(at[i] != 0) << i;
        marks->words[(first + done) / MARK_WORD_ROWS] = word;
    }
}

void marks_count(Marks *marks) {
    marks_set(marks, marks->row_count);
    for (uint32_t i = 0, total = 0; i < word_count(marks); i++) {
        marks->before[i] = total;
        total += (uint32_t)__builtin_popcountll(marks->words[i]);
    }
}

uint32_t marks_find(const Marks *marks, uint32_t index) {
    size_t at = 0;
    for (size_t span = word_count(marks); span > 1; span -= span / 2)
        at += marks->before[at + span / 2] <= index ? span / 2 : 0;
    uint64_t word = marks->words[at];
    for (uint32_t skipped = marks->before[at]; skipped < index; skipped++) word &= word - 1;
    return (uint32_t)(at * MARK_WORD_ROWS) + (uint32_t)__builtin_ctzll(word);
}

static void fill(uint32_t *items, size_t count, uint32_t value) {
    for (size_t i = 0; i < count; i++) items[i] = value;
}

void marks_runs(const Marks *marks, uint32_t first, uint32_t count, Spans out) {
    const Marks local = *marks;
    uint32_t first_run = marks_before(marks, first + 1) - 1, last_run = marks_before(marks, first + count) - 1;
    uint32_t start = marks_find(marks, first_run), end = marks_find(marks, last_run + 1);
    if (first_run == last_run) {
        fill(out.starts, count, start);
        fill(out.ends, count, end);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = (first + i) & -(uint32_t)marks_has(&local, first + i);
        out.starts[i] = start = MAX(start, row);
    }
    for (uint32_t i = count; i-- > 0;) {
        out.ends[i] = end;
        uint32_t row = (first + i) | -(uint32_t)(out.starts[i] != first + i);
        end = MIN(end, row);
    }
}

void marks_number(const Marks *marks, uint32_t first, uint32_t count, uint32_t *out) {
    const Marks local = *marks;
    for (uint32_t i = 0, number = marks_before(marks, first) - 1; i < count; i++)
        out[i] = number += marks_has(&local, first + i);
}
