/* base/str.h: borrowed runs of bytes. */
#pragma once

#include "base/arena.h"

/* Not terminated. `ptr` may be NULL when `len` is 0, so a zeroed Str is the empty string. */
typedef struct Str {
    const char *ptr;
    size_t len;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})

/* For "%.*s". */
#define STR_ARG(text) (int)(text).len, (text).ptr ? (text).ptr : ""

static inline Str str_from_c(const char *text) { return (Str){text, strlen(text)}; }

static inline bool str_equal(Str a, Str b) { return a.len == b.len && (!a.len || memcmp(a.ptr, b.ptr, a.len) == 0); }

/* By unsigned bytes, which for UTF-8 is by code point. */
static inline int str_compare(Str a, Str b) {
    size_t shared = MIN(a.len, b.len);
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static inline char ascii_lower(char c) { return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c); }

/* Ignoring the case of ASCII letters, as SQL names do. */
bool str_equal_nocase(Str a, Str b);

/* The copy is followed by a NUL, so its `ptr` is also a C string. */
MUST_USE Status str_copy(Arena *arena, Str text, Str *out);

/* memcpy and memcmp without the call, for the short lengths that are usual in columns. */
ALWAYS_INLINE void bytes_copy(void *restrict to, const void *restrict from, size_t len) {
    char *out = to;
    const char *in = from;
    if (len > 64) {
        memcpy(out, in, len);
    } else if (len > 32) {
        memcpy(out, in, 32);
        memcpy(out + len - 32, in + len - 32, 32);
    } else if (len >= 16) {
        memcpy(out, in, 16);
        memcpy(out + len - 16, in + len - 16, 16);
    } else if (len >= 8) {
        memcpy(out, in, 8);
        memcpy(out + len - 8, in + len - 8, 8);
    } else if (len >= 4) {
        memcpy(out, in, 4);
        memcpy(out + len - 4, in + len - 4, 4);
    } else if (len) {
        out[0] = in[0];
        out[len / 2] = in[len / 2];
        out[len - 1] = in[len - 1];
    }
}

ALWAYS_INLINE bool bytes_equal(const void *left, const void *right, size_t len) {
    const char *a = left, *b = right;
    if (len > 16) return memcmp(a, b, len) == 0;
    if (len >= 8) return !((load_u64(a) ^ load_u64(b)) | (load_u64(a + len - 8) ^ load_u64(b + len - 8)));
    if (len >= 4) return !((load_u32(a) ^ load_u32(b)) | (load_u32(a + len - 4) ^ load_u32(b + len - 4)));
    return !len || (a[0] == b[0] && a[len / 2] == b[len / 2] && a[len - 1] == b[len - 1]);
}

/* Finds the candidate nearest to a misspelt name, for "did you mean". Start with `{.wanted = name}`. */
typedef struct Suggestion {
    Str wanted;
    Str best; /* empty while nothing is near enough */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, Str candidate);

/* Set the error's hint, if a candidate was near enough. */
void suggestion_hint(const Suggestion *suggestion, Error *error);
