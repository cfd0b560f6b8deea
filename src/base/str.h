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

/* Where the pieces of a short string lie: four of `width` bytes cover any length from one width to four, by
 * overlapping. Lengths in a column vary unpredictably, and this takes no branch on them. */
ALWAYS_INLINE size_t piece_offset(size_t piece, size_t width, size_t len) { return MIN(piece * width, len - width); }

ALWAYS_INLINE void copy_pieces(char *restrict to, const char *restrict from, size_t width, size_t len) {
    for (size_t i = 0; i < 4; i++) memcpy(to + piece_offset(i, width, len), from + piece_offset(i, width, len), width);
}

/* memcpy and memcmp without the call, for the short lengths that are usual in columns. */
ALWAYS_INLINE void bytes_copy(void *restrict to, const void *restrict from, size_t len) {
    char *out = to;
    const char *in = from;
    if (len > 64 || __builtin_constant_p(len)) {
        if (len) memcpy(out, in, len);
    } else if (len >= 16) {
        copy_pieces(out, in, 16, len);
    } else if (len >= 4) {
        copy_pieces(out, in, 4, len);
    } else if (len) {
        out[0] = in[0];
        out[len / 2] = in[len / 2];
        out[len - 1] = in[len - 1];
    }
}

ALWAYS_INLINE bool bytes_equal(const void *left, const void *right, size_t len) {
    typedef uint64_t Piece __attribute__((vector_size(16), aligned(1)));
    const char *a = left, *b = right;
    if (len > 64) return memcmp(a, b, len) == 0;
    if (len >= 16) {
        Piece difference = {0, 0};
        for (size_t i = 0; i < 4; i++)
            difference |=
                *(const Piece *)(a + piece_offset(i, 16, len)) ^ *(const Piece *)(b + piece_offset(i, 16, len));
        return !(difference[0] | difference[1]);
    }
    if (len >= 4) {
        uint32_t difference = 0;
        for (size_t i = 0; i < 4; i++)
            difference |= load_u32(a + piece_offset(i, 4, len)) ^ load_u32(b + piece_offset(i, 4, len));
        return !difference;
    }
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
