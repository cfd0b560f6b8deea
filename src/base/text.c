#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

bool text_grow(Text *text, size_t extra_bytes) {
    size_t capacity = MAX(text->len + extra_bytes + 1, MAX(text->capacity * 2, 64));
    char *larger = text->failed || extra_bytes > SIZE_MAX / 4 ? NULL : arena_take(text->arena, capacity, 1);
    if (!larger) {
        text->failed = true;
        return false;
    }
    if (text->len) memcpy(larger, text->ptr, text->len);
    text->ptr = larger;
    text->capacity = capacity;
    return true;
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = length > 0 ? text_room(text, (size_t)length) : NULL;
    if (!room) return;
    va_start(arguments, format);
    text->len += (size_t)vsnprintf(room, (size_t)length + 1, format, arguments);
    va_end(arguments);
}

Status text_finish(Text *text, Str *out) {
    char *end = text_room(text, 0);
    if (!end || text->failed) return STATUS_MEMORY;
    *end = '\0';
    *out = (Str){text->ptr, text->len};
    return STATUS_OK;
}
