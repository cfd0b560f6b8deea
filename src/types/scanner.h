/* types/scanner.h: a cursor over text, for the parsers of values. Only ASCII has meaning; the locale has none. */
#pragma once

#include "base/str.h"

typedef struct Scanner {
    const char *at, *end;
} Scanner;

static inline bool char_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool char_is_letter(char c) { return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z'; }
static inline bool char_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* -1 if it is no hexadecimal digit. */
static inline int char_hex_value(char c) {
    char lower = ascii_lower(c);
    return char_is_digit(c) ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static inline Scanner scanner_of(Str text) {
    const char *start = text.len ? text.ptr : "";
    return (Scanner){start, start + text.len};
}

static inline bool scanner_done(const Scanner *s) { return s->at == s->end; }
static inline Str scanner_rest(const Scanner *s) { return (Str){s->at, (size_t)(s->end - s->at)}; }

/* NUL at the end. */
static inline char scanner_peek(const Scanner *s) { return (char)(scanner_done(s) ? '\0' : *s->at); }

static inline void scanner_skip_spaces(Scanner *s) {
    while (char_is_space(scanner_peek(s))) s->at++;
}

/* Over the text without the white space at its ends. */
static inline Scanner scanner_trimmed(Str text) {
    Scanner s = scanner_of(text);
    scanner_skip_spaces(&s);
    while (s.end > s.at && char_is_space(s.end[-1])) s.end--;
    return s;
}

static inline bool scanner_take(Scanner *s, char c) {
    bool found = !scanner_done(s) && *s->at == c;
    s->at += found;
    return found;
}

/* In either case. */
static inline bool scanner_take_text(Scanner *s, Str text) {
    bool found = scanner_rest(s).len >= text.len && str_equal_nocase((Str){s->at, text.len}, text);
    if (found) s->at += text.len;
    return found;
}

/* An optional sign: true for a minus. */
static inline bool scanner_take_sign(Scanner *s) { return !scanner_take(s, '+') && scanner_take(s, '-'); }

static inline Str scanner_take_letters(Scanner *s) {
    const char *start = s->at;
    while (char_is_letter(scanner_peek(s))) s->at++;
    return (Str){start, (size_t)(s->at - start)};
}

/* Up to `max_digits` digits, at most 18. Returns how many there were. */
static inline uint32_t scanner_take_digits(Scanner *s, uint32_t max_digits, int64_t *out) {
    uint32_t count = 0;
    int64_t value = 0;
    for (; count < max_digits && char_is_digit(scanner_peek(s)); count++) value = value * 10 + (*s->at++ - '0');
    *out = value;
    return count;
}
