/* function/scalar/strings.h: what other families borrow from the string functions. */
#pragma once

#include "function/row.h"
#include "types/characters.h"

/* `count` characters from position `start`, which counts from 1, or from the end if it is negative. A negative count
 * takes those before the position. */
Str text_substring(Str text, int64_t start, int64_t count);

/* The starts_with and ends_with tests, on bytes. */
ALWAYS_INLINE bool str_starts_with(Str text, Str prefix) {
    return text.len >= prefix.len && bytes_equal(text.ptr, prefix.ptr, prefix.len);
}
ALWAYS_INLINE bool str_ends_with(Str text, Str suffix) {
    return text.len >= suffix.len &&
           (!suffix.len || bytes_equal(text.ptr + text.len - suffix.len, suffix.ptr, suffix.len));
}
