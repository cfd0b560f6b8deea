#include "variant/json_lexer.h"

#include "base/cpu.h"
#include "base/limits.h"
#include "types/characters.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define SURROGATE_HIGH 0xD800
#define SURROGATE_LOW 0xDC00
#define SURROGATE_END 0xE000

JsonLexer json_lexer(Arena *arena) {
    return (JsonLexer){.spaces = UINT64_C(1) << ' ' | 1u << '\t' | 1u << '\n' | 1u << '\r',
                       .has_avx2 = cpu_has_avx2(),
                       .unescaped.arena = arena};
}

const char *json_fail_with(JsonLexer *lexer, const char *at, Status status) {
    lexer->status = status;
    lexer->is_too_large = false;
    lexer->problem_at = at;
    return NULL;
}

const char *json_fail(JsonLexer *lexer, const char *at, const char *problem) {
    lexer->problem = problem;
    return json_fail_with(lexer, at, STATUS_VALUE);
}

Status json_lexer_explain(const JsonLexer *lexer, const char *start, Error *error) {
    size_t offset = (size_t)(lexer->problem_at - start);
    if (lexer->is_too_large)
        return error_set(error, STATUS_LIMIT, "the JSON before offset %zu exceeds the limit of 2 GB for one value",
                         offset);
    if (lexer->status == STATUS_LIMIT)
        return error_set(error, STATUS_LIMIT, "JSON exceeds the nesting limit of %u levels at offset %zu",
                         LIMIT_NESTING, offset);
    if (lexer->status != STATUS_VALUE) return lexer->status;
    return error_set(error, STATUS_VALUE, "invalid JSON at offset %zu: %s", offset, lexer->problem);
}

/* Strings */

#if HAVE_AVX2
TARGET_AVX2 static const char *find_special_avx2(const char *at) {
    for (;; at += sizeof(__m256i)) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
        __m256i controls = _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(' ' - 1)), bytes);
        __m256i marks = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')),
                                        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\')));
        uint32_t bits = (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(controls, marks));
        if (bits) return at + __builtin_ctz(bits);
    }
}
#endif

const char *json_find_far_special(const JsonLexer *lexer, const char *at) {
#if HAVE_AVX2
    if (lexer->has_avx2) return find_special_avx2(at);
#endif
    (void)lexer;
    for (;; at += sizeof(JsonBytes)) {
        uint32_t bits = json_special_bits(at);
        if (bits) return at + __builtin_ctz(bits);
    }
}

/* The number in \uXXXX, or -1. */
static int32_t code_unit(const char *at) {
    if (at[0] != '\\' || at[1] != 'u') return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = char_hex_value(at[i]);
        if (digit < 0) return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

static const char *add_escape(JsonLexer *lexer, const char *backslash) {
    static const char meanings[UINT8_MAX + 1] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    if (meanings[(uint8_t)backslash[1]]) {
        text_add_char(&lexer->unescaped, meanings[(uint8_t)backslash[1]]);
        return backslash + 2;
    }
    int32_t code = code_unit(backslash);
    if (code < 0) return json_fail(lexer, backslash, "unknown escape");
    const char *at = backslash + 6;
    if (code >= SURROGATE_HIGH && code < SURROGATE_END) {
        int32_t low = code < SURROGATE_LOW ? code_unit(at) : -1;
        if (low < SURROGATE_LOW || low >= SURROGATE_END) return json_fail(lexer, backslash, "half of a surrogate pair");
        code = 0x10000 + ((code - SURROGATE_HIGH) << 10) + (low - SURROGATE_LOW);
        at += 6;
    }
    char *room = text_room(&lexer->unescaped, CHARACTER_MAX_BYTES);
    if (room) lexer->unescaped.len += (size_t)(character_format(code, room) - room);
    return at;
}

/* Of the text; or of a line, where a value may not go beyond one. */
static bool is_end(const JsonLexer *lexer, const char *at) {
    if (*at == '\r' && at[1] == '\n') at++;
    return at == lexer->end || ((*at == '\n' || *at == '\r') && !json_is_space(lexer, *at));
}

const char *json_escaped_string(JsonLexer *lexer, const char *quote) {
    lexer->unescaped.len = 0;
    for (const char *at = quote + 1;;) {
        const char *special = json_find_special(lexer, at);
        if (special > at) text_add(&lexer->unescaped, (Str){at, (size_t)(special - at)});
        if (*special == '"') return lexer->unescaped.failed ? json_fail_with(lexer, at, STATUS_MEMORY) : special + 1;
        if (*special != '\\')
            return is_end(lexer, special) ? json_fail(lexer, quote, "unterminated string")
                                          : json_fail(lexer, special, "control character in a string");
        JSON_TRY(at, add_escape(lexer, special));
    }
}

/* Numbers */

const char *json_non_finite(JsonLexer *lexer, const char *first) {
    const char *at = first + (*first == '-');
    if (lexer->takes_non_finite && !memcmp(first, "NaN", 3)) return first + 3;
    if (lexer->takes_non_finite && !memcmp(at, "Infinity", 8)) return at + 8;
    return json_fail(lexer, at, at > first ? "expected a digit" : "expected a value");
}

const char *json_exponent(JsonLexer *lexer, const char *letter) {
    const char *at = letter + 1 + (letter[1] == '+' || letter[1] == '-');
    if (!char_is_digit(*at)) return json_fail(lexer, at, "expected a digit");
    while (char_is_digit(*at)) at++;
    return at;
}

/* Containers */

ALWAYS_INLINE const char *skip_items(JsonLexer *lexer, const char *at, char closer, uint32_t depth) {
    bool is_closed;
    for (at = json_first_item(lexer, at, closer, &is_closed); !is_closed;) {
        if (closer == '}') {
            Str key;
            JSON_TRY(at, json_key(lexer, at, &key));
            at = json_skip_spaces(lexer, at);
        }
        JSON_TRY(at, json_skip_value(lexer, at, depth));
        JSON_TRY(at, json_next_item(lexer, at, closer, &is_closed));
    }
    return at;
}

const char *json_skip_container(JsonLexer *lexer, const char *opener, uint32_t depth) {
    if (depth >= LIMIT_NESTING) return json_fail_with(lexer, opener, STATUS_LIMIT);
    return *opener == '{' ? skip_items(lexer, opener, '}', depth + 1) : skip_items(lexer, opener, ']', depth + 1);
}
