/* types/characters.h: UTF-8 text by code point. Text that is not valid gives some answer, and is never overrun. */
#pragma once

#include "base/str.h"

#define CHARACTER_MAX_BYTES 4

ALWAYS_INLINE bool byte_continues_character(char c) { return ((uint8_t)c & 0xC0) == 0x80; }

bool str_is_ascii(Str text);
bool str_is_utf8(Str text);

size_t characters_count(Str text);

/* The byte at which character `index`, from 0, starts; the length if there is no such character. */
size_t characters_offset(Str text, uint64_t index);

/* The byte at which the last `count` characters start; 0 if there are fewer. */
size_t characters_offset_from_end(Str text, uint64_t count);

/* Bytes `from` to `to`, the latter excluded. */
ALWAYS_INLINE Str str_slice(Str text, size_t from, size_t to) {
    return from < to ? (Str){text.ptr + from, to - from} : (Str){"", 0};
}

/* The character that starts at byte `at`, which is inside the text. */
ALWAYS_INLINE Str character_at(Str text, size_t at) {
    size_t end = at + 1;
    while (end < text.len && byte_continues_character(text.ptr[end])) end++;
    return (Str){text.ptr + at, end - at};
}

/* Of the first character of a text that is not empty. */
int32_t character_code(Str text);

/* Returns the end of what it wrote. */
char *character_format(int32_t code, char *out);

typedef enum LetterCase { LOWER_CASE, UPPER_CASE } LetterCase;

/* By Unicode's one-to-one mappings. `out` has room for case_change_max_bytes. */
Str characters_change_case(Str text, LetterCase letters, char *out);

/* A letter of two bytes may have a counterpart of three. */
static inline size_t case_change_max_bytes(Str text) { return text.len + text.len / 2; }
