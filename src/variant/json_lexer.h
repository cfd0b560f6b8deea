/* variant/json_lexer.h: the tokens of JSON, for all that reads it.
 *
 * The text is followed by JSON_PADDING readable bytes, of which the first is 0. No token holds that byte, so nothing
 * here looks for the end. Each function is given the place of a token, and returns what follows it; or NULL, having
 * noted the fault in the lexer. */
#pragma once

#include "base/text.h"
#include "types/scanner.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#define JSON_PADDING 64
#define JSON_WORD_DIGITS 19 /* so many always fit in 64 bits */

typedef struct JsonLexer {
    const char *end;
    uint64_t spaces;       /* a bit for each byte that may stand between tokens */
    bool takes_non_finite; /* NaN, Infinity and -Infinity */
    bool has_avx2;
    Text unescaped; /* the last string that had escapes */

    /* After a failure: */
    Status status;     /* STATUS_VALUE, STATUS_LIMIT or STATUS_MEMORY */
    bool is_too_large; /* which limit: that on one value, or else that on nesting */
    const char *problem, *problem_at;
} JsonLexer;

JsonLexer json_lexer(Arena *arena);

/* Both return NULL. */
__attribute__((cold)) const char *json_fail(JsonLexer *lexer, const char *at, const char *problem);
__attribute__((cold)) const char *json_fail_with(JsonLexer *lexer, const char *at, Status status);

/* Write the message for the failure, with its offset from `start`, and give its status. */
MUST_USE Status json_lexer_explain(const JsonLexer *lexer, const char *start, Error *error);

/* Sixteen bytes at a time */

typedef uint8_t JsonBytes __attribute__((vector_size(16), aligned(1)));

/* A bit for each byte of a comparison's result. */
ALWAYS_INLINE uint32_t json_bits(JsonBytes matches) {
#if defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)matches);
#else
    const uint64_t weights = 0x8040201008040201, ones = 0x0101010101010101;
    uint64_t low = load_u64(&matches) & weights, high = load_u64((const char *)&matches + 8) & weights;
    return (uint32_t)(low * ones >> 56 | high * ones >> 56 << 8);
#endif
}

/* White space */

ALWAYS_INLINE bool json_is_space(const JsonLexer *lexer, char c) {
    return (uint8_t)c <= ' ' && lexer->spaces >> (uint8_t)c & 1;
}

ALWAYS_INLINE const char *json_skip_spaces(const JsonLexer *lexer, const char *at) {
    while (UNLIKELY(json_is_space(lexer, *at))) at++;
    return at;
}

/* Strings */

/* The quotes, backslashes and control characters among 16 bytes. */
ALWAYS_INLINE uint32_t json_special_bits(const char *at) {
    JsonBytes bytes = *(const JsonBytes *)at;
    return json_bits((JsonBytes)((bytes == '"') | (bytes == '\\') | (bytes < ' ')));
}

const char *json_find_far_special(const JsonLexer *lexer, const char *at);

ALWAYS_INLINE const char *json_find_special(const JsonLexer *lexer, const char *at) {
    uint32_t bits = json_special_bits(at);
    return LIKELY(bits) ? at + __builtin_ctz(bits) : json_find_far_special(lexer, at + sizeof(JsonBytes));
}

/* Into `unescaped`. */
const char *json_escaped_string(JsonLexer *lexer, const char *quote);

/* `*out` borrows from the text, or else from `unescaped`. */
ALWAYS_INLINE const char *json_string(JsonLexer *lexer, const char *quote, Str *out) {
    const char *special = json_find_special(lexer, quote + 1);
    *out = (Str){quote + 1, (size_t)(special - quote - 1)};
    if (LIKELY(*special == '"')) return special + 1;
    const char *after = json_escaped_string(lexer, quote);
    *out = (Str){lexer->unescaped.ptr, lexer->unescaped.len};
    return after;
}

/* With its colon. */
ALWAYS_INLINE const char *json_key(JsonLexer *lexer, const char *at, Str *out) {
    *out = (Str){0};
    if (UNLIKELY(*at != '"')) return json_fail(lexer, at, "expected a key in double quotes");
    if (UNLIKELY(!(at = json_string(lexer, at, out)))) return NULL;
    if (LIKELY(*at == ':')) return at + 1;
    at = json_skip_spaces(lexer, at);
    return *at == ':' ? at + 1 : json_fail(lexer, at, "expected :");
}

/* Numbers */

typedef enum JsonNumberForm { JSON_PLAIN, JSON_WITH_EXPONENT, JSON_NON_FINITE } JsonNumberForm;

typedef struct JsonNumber {
    Str text;
    JsonNumberForm form;
    bool negative;
    uint64_t digits;    /* those before any exponent, as an integer, if they are at most JSON_WORD_DIGITS */
    size_t digit_count; /* without a lone zero before the point */
    size_t scale;       /* how many of them follow the point */
} JsonNumber;

/* Appends any digits to `*number`, which may wrap. */
ALWAYS_INLINE const char *json_digits(const char *at, uint64_t *number) {
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    const uint64_t ones = 0x0101010101010101;
    for (uint32_t count = 8; count == 8; at += count) {
        uint64_t word = load_u64(at) ^ ones * '0', others = ((word + ones * (0x80 - 10)) | word) & ones * 0x80;
        count = others ? (uint32_t)__builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count);
        word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
        word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
        *number = *number * powers[count] + (uint32_t)(word * 10000 + (word >> 32));
    }
    return at;
}

const char *json_non_finite(JsonLexer *lexer, const char *first);
const char *json_exponent(JsonLexer *lexer, const char *letter);

/* Also fails, as it should, on what starts no value at all. */
ALWAYS_INLINE const char *json_number(JsonLexer *lexer, const char *first, JsonNumber *out) {
    *out = (JsonNumber){.negative = *first == '-'};
    const char *whole = first + out->negative, *at = json_digits(whole, &out->digits);
    if (UNLIKELY(at == whole)) {
        out->form = JSON_NON_FINITE;
        if (!(at = json_non_finite(lexer, first))) return NULL;
    } else {
        if (UNLIKELY((*whole == '0') & (at > whole + 1))) return json_fail(lexer, whole, "leading zero");
        out->digit_count = (size_t)(at - whole) - (*whole == '0');
        if (*at == '.') {
            const char *fraction = at + 1;
            at = json_digits(fraction, &out->digits);
            if (UNLIKELY(at == fraction)) return json_fail(lexer, at, "expected a digit");
            out->digit_count += out->scale = (size_t)(at - fraction);
        }
        if (UNLIKELY((*at | 0x20) == 'e')) {
            out->form = JSON_WITH_EXPONENT;
            if (!(at = json_exponent(lexer, at))) return NULL;
        }
    }
    out->text = (Str){first, (size_t)(at - first)};
    return at;
}

/* Words, containers and whole values */

ALWAYS_INLINE const char *json_word(JsonLexer *lexer, const char *at, Str word) {
    return LIKELY(!memcmp(at, word.ptr, word.len)) ? at + word.len : json_fail(lexer, at, "expected a value");
}

/* From an opening bracket, or the end of an item, to the start of the next item; or, with `*is_closed` set, to what
 * follows the container. */
ALWAYS_INLINE const char *json_first_item(const JsonLexer *lexer, const char *opener, char closer, bool *is_closed) {
    const char *at = json_skip_spaces(lexer, opener + 1);
    *is_closed = *at == closer;
    return *is_closed ? at + 1 : at;
}

ALWAYS_INLINE const char *json_next_item(JsonLexer *lexer, const char *at, char closer, bool *is_closed) {
    if (*at != ',') at = json_skip_spaces(lexer, at);
    *is_closed = *at != ',';
    if (!*is_closed) return json_skip_spaces(lexer, at + 1);
    return LIKELY(*at == closer) ? at + 1 : json_fail(lexer, at, closer == '}' ? "expected , or }" : "expected , or ]");
}

const char *json_skip_container(JsonLexer *lexer, const char *opener, uint32_t depth);

/* Checks all that it passes. `depth` counts the containers around the value. */
ALWAYS_INLINE const char *json_skip_value(JsonLexer *lexer, const char *at, uint32_t depth) {
    Str string;
    JsonNumber number;
    if (*at == '"') return json_string(lexer, at, &string);
    if (*at < '[') return json_number(lexer, at, &number);
    if ((*at | 0x20) == '{') return json_skip_container(lexer, at, depth);
    if (*at == 'f') return json_word(lexer, at, STR("false"));
    return *at == 't' ? json_word(lexer, at, STR("true")) : json_word(lexer, at, STR("null"));
}

/* For a call that returns a place: keep that in `at`, or pass its failure on. */
#define JSON_TRY(at, call)                                                                                             \
    do {                                                                                                               \
        (at) = (call);                                                                                                 \
        if (UNLIKELY(!(at))) return NULL;                                                                              \
    } while (0)
