/* base/text.h: a string that grows in an arena.
 *
 * Running out of memory is remembered, and later appends do nothing, so a writer checks once, in text_finish. */
#pragma once

#include "base/str.h"

/* Start with `{.arena = arena}`. Setting `len` to 0 reuses the buffer. */
typedef struct Text {
    Arena *arena;
    char *ptr;
    size_t len, capacity;
    bool failed;
} Text;

bool text_grow(Text *text, size_t extra_bytes);

/* Room for `bytes` more at the end, or NULL. The caller adds what it wrote to `len`. */
static inline char *text_room(Text *text, size_t bytes) {
    return bytes < text->capacity - text->len || text_grow(text, bytes) ? text->ptr + text->len : NULL;
}

static inline void text_add(Text *text, Str more) {
    char *room = text_room(text, more.len);
    if (!room) return;
    bytes_copy(room, more.ptr, more.len);
    text->len += more.len;
}

static inline void text_add_char(Text *text, char c) {
    char *room = text_room(text, 1);
    if (!room) return;
    *room = c;
    text->len++;
}

static inline void text_add_c(Text *text, const char *more) { text_add(text, str_from_c(more)); }

void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);

/* `*out` views the buffer, and is followed by a NUL. */
MUST_USE Status text_finish(Text *text, Str *out);
