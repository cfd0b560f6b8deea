#include "types/characters.h"

#include <utf8proc.h>

#define BYTE_ONES UINT64_C(0x0101010101010101)
#define BYTE_TOPS (BYTE_ONES * 0x80)
#define REPLACEMENT_CHARACTER 0xFFFD

bool str_is_ascii(Str text) {
    uint64_t seen = 0;
    if (text.len < 8) {
        for (size_t i = 0; i < text.len; i++) seen |= (uint8_t)text.ptr[i];
    } else {
        for (size_t i = 0; i + 8 < text.len; i += 8) seen |= load_u64(text.ptr + i);
        seen |= load_u64(text.ptr + text.len - 8);
    }
    return !(seen & BYTE_TOPS);
}

/* The character's bytes, or a negative number if it is not valid. */
static ptrdiff_t decode(Str text, size_t at, int32_t *code) {
    return utf8proc_iterate((const uint8_t *)text.ptr + at, (ptrdiff_t)(text.len - at), code);
}

/* Whether a byte cannot follow the three before it, of which `last` is the nearest. Beyond the lengths of sequences,
 * this rules out overlong forms, surrogates and code points above U+10FFFF. */
ALWAYS_INLINE uint8_t breaks_utf8(uint8_t third_last, uint8_t second_last, uint8_t last, uint8_t byte) {
    uint8_t must_continue = (last >= 0xC0) | (second_last >= 0xE0) | (third_last >= 0xF0);
    return (must_continue ^ ((byte & 0xC0) == 0x80)) | (byte > 0xF4) | ((byte & 0xFE) == 0xC0) |
           ((last == 0xE0) & (byte < 0xA0)) | ((last == 0xED) & (byte > 0x9F)) | ((last == 0xF0) & (byte < 0x90)) |
           ((last == 0xF4) & (byte > 0x8F));
}

/* No byte's test depends on another's, so the loop vectorizes: readers check whole pages with it. */
bool str_is_utf8(Str text) {
    if (str_is_ascii(text)) return true;
    if (text.len < 2) return false;
    const uint8_t *at = (const uint8_t *)text.ptr, *end = at + text.len;
    uint8_t broken = breaks_utf8(0, 0, 0, at[0]) | breaks_utf8(0, 0, at[0], at[1]);
    if (text.len > 2) broken |= breaks_utf8(0, at[0], at[1], at[2]);
    for (size_t i = 3; i < text.len; i++) broken |= breaks_utf8(at[i - 3], at[i - 2], at[i - 1], at[i]);
    return !(broken | breaks_utf8(text.len > 2 ? end[-3] : 0, end[-2], end[-1], 0));
}

/* The first byte from `at` on that is not ASCII, or the length. */
ALWAYS_INLINE size_t skip_ascii(Str text, size_t at) {
    for (; at + 8 <= text.len; at += 8) {
        uint64_t tops = load_u64(text.ptr + at) & BYTE_TOPS;
        if (tops) return at + (size_t)__builtin_ctzll(tops) / 8;
    }
    if (text.len >= 8 && at < text.len) {
        uint64_t tops = (load_u64(text.ptr + text.len - 8) & BYTE_TOPS) >> (at + 8 - text.len) * 8;
        return tops ? at + (size_t)__builtin_ctzll(tops) / 8 : text.len;
    }
    while (at < text.len && (uint8_t)text.ptr[at] < 0x80) at++;
    return at;
}

/* How many of the eight bytes are of the form 10xxxxxx. */
ALWAYS_INLINE size_t count_continuations(uint64_t word) {
    return ((word & ~(word << 1) & BYTE_TOPS) >> 7) * BYTE_ONES >> 56;
}

size_t characters_count(Str text) {
    size_t count = text.len, at = 0;
    for (; at + 8 < text.len; at += 8) count -= count_continuations(load_u64(text.ptr + at));
    if (text.len >= 8) return count - count_continuations(load_u64(text.ptr + text.len - 8) >> (at + 8 - text.len) * 8);
    for (; at < text.len; at++) count -= byte_continues_character(text.ptr[at]);
    return count;
}

size_t characters_offset(Str text, uint64_t index) {
    if (index >= text.len) return text.len;
    if (str_is_ascii((Str){text.ptr, index})) return index;
    size_t at = 0;
    for (; index && at < text.len; index--) at += character_at(text, at).len;
    return at;
}

size_t characters_offset_from_end(Str text, uint64_t count) {
    size_t at = text.len;
    while (count && at) count -= !byte_continues_character(text.ptr[--at]);
    return at;
}

int32_t character_code(Str text) {
    int32_t code;
    return decode(text, 0, &code) < 0 ? REPLACEMENT_CHARACTER : code;
}

char *character_format(int32_t code, char *out) { return out + utf8proc_encode_char(code, (uint8_t *)out); }

/* Of eight ASCII bytes at once. Adding carries into a byte's top bit when the byte is at or past a bound. */
ALWAYS_INLINE uint64_t change_ascii_case(uint64_t word, LetterCase letters) {
    uint64_t first = letters == UPPER_CASE ? 'a' : 'A';
    uint64_t changing = (word + BYTE_ONES * (0x80 - first)) & ~(word + BYTE_ONES * (0x80 - first - 26)) & BYTE_TOPS;
    return word ^ changing >> 2;
}

static char *change_ascii_run(Str run, LetterCase letters, char *out) {
    if (run.len < 8) {
        for (size_t i = 0; i < run.len; i++) out[i] = (char)change_ascii_case((uint8_t)run.ptr[i], letters);
    } else {
        for (size_t i = 0; i + 8 < run.len; i += 8)
            store_u64(out + i, change_ascii_case(load_u64(run.ptr + i), letters));
        store_u64(out + run.len - 8, change_ascii_case(load_u64(run.ptr + run.len - 8), letters));
    }
    return out + run.len;
}

Str characters_change_case(Str text, LetterCase letters, char *out) {
    char *end = out;
    for (size_t at = 0; at < text.len;) {
        size_t other = skip_ascii(text, at);
        end = change_ascii_run(str_slice(text, at, other), letters, end);
        if (other == text.len) break;
        int32_t code;
        ptrdiff_t bytes = decode(text, other, &code);
        if (bytes > 0)
            end = character_format(letters == UPPER_CASE ? utf8proc_toupper(code) : utf8proc_tolower(code), end);
        at = other + (size_t)MAX(bytes, 1);
    }
    return (Str){out, (size_t)(end - out)};
}
