#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

/* A message that does not fit ends in "...", cut between characters. */
__attribute__((format(printf, 3, 0))) static void format_into(char *buffer, size_t size, const char *format,
                                                              va_list arguments) {
    int length = vsnprintf(buffer, size, format, arguments);
    if (length < 0 || (size_t)length < size) return;
    size_t end = size - sizeof "...";
    while (end > 0 && ((uint8_t)buffer[end] & 0xC0) == 0x80) end--;
    memcpy(buffer + end, "...", sizeof "...");
}

void error_clear(Error *error) {
    error->status = STATUS_OK;
    error->span = (Span){0, 0};
    error->message[0] = error->hint[0] = '\0';
}

void error_write(Error *error, Status status, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_into(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    error->span = span;
}

void error_hint(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_into(error->hint, sizeof error->hint, format, arguments);
    va_end(arguments);
}

void error_prefix(Error *error, const char *format, ...) {
    if (!error->message[0]) return;
    char place[sizeof error->message / 2], fact[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    format_into(place, sizeof place, format, arguments);
    va_end(arguments);
    memcpy(fact, error->message, sizeof fact);
    error_write(error, error->status, error->span, "%s: %s", place, fact);
}

void error_locate(Error *error, Span span) {
    if (error->span.length == 0) error->span = span;
}
