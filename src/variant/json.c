#include "variant/json.h"

#include "base/limits.h"
#include "types/characters.h"
#include "types/number_text.h"

#define SURROGATE_HIGH 0xD800
#define SURROGATE_LOW 0xDC00
#define SURROGATE_END 0xE000
#define WORD_DIGITS 19 /* so many always fit in 64 bits */

JsonParser json_parser(Arena *arena) {
    return (JsonParser){.builder = variant_builder(arena), .unescaped.arena = arena};
}

static Status fail(JsonParser *p, const char *at, const char *problem) {
    p->at = at;
    p->problem = problem;
    return STATUS_VALUE;
}

/* The next byte after any white space; NUL at the end. */
ALWAYS_INLINE char peek(JsonParser *p) {
    for (; p->at < p->end; p->at++) {
        char c = *p->at;
        if (LIKELY((uint8_t)c > ' ') || (c != ' ' && c != '\n' && c != '\r' && c != '\t')) return c;
    }
    return '\0';
}

ALWAYS_INLINE bool take(JsonParser *p, char c) {
    bool found = peek(p) == c;
    p->at += found;
    return found;
}

/* The first quote, backslash or control character, or the end. */
ALWAYS_INLINE const char *find_special(const char *at, const char *end) {
    const uint64_t ones = 0x0101010101010101;
    for (; end - at >= 8; at += 8) {
        uint64_t word = load_u64(at);
        uint64_t borrows = (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
        uint64_t found = borrows & ~word & ones * 0x80;
        if (found) return at + __builtin_ctzll(found) / 8;
    }
    while (at < end && (uint8_t)*at >= ' ' && *at != '"' && *at != '\\') at++;
    return at;
}

/* The number in \uXXXX, or -1. */
static int32_t code_unit(const char *at, const char *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = char_hex_value(at[i]);
        if (digit < 0) return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

static Status parse_escape(JsonParser *p) {
    static const char meanings[UINT8_MAX + 1] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    const char *at = p->at;
    if (p->end - at >= 2 && meanings[(uint8_t)at[1]]) {
        text_add_char(&p->unescaped, meanings[(uint8_t)at[1]]);
        p->at += 2;
        return STATUS_OK;
    }
    int32_t code = code_unit(at, p->end);
    if (code < 0) return fail(p, at, "unknown escape");
    p->at += 6;
    if (code >= SURROGATE_HIGH && code < SURROGATE_END) {
        int32_t low = code < SURROGATE_LOW ? code_unit(p->at, p->end) : -1;
        if (low < SURROGATE_LOW || low >= SURROGATE_END) return fail(p, at, "half of a surrogate pair");
        code = 0x10000 + ((code - SURROGATE_HIGH) << 10) + (low - SURROGATE_LOW);
        p->at += 6;
    }
    char *room = text_room(&p->unescaped, CHARACTER_MAX_BYTES);
    if (room) p->unescaped.len += (size_t)(character_format(code, room) - room);
    return STATUS_OK;
}

static NO_INLINE Status parse_escaped_string(JsonParser *p) {
    const char *quote = p->at++;
    for (p->unescaped.len = 0;;) {
        const char *special = find_special(p->at, p->end);
        text_add(&p->unescaped, (Str){p->at, (size_t)(special - p->at)});
        p->at = special;
        if (special == p->end) return fail(p, quote, "unterminated string");
        if (*special == '"') break;
        if (*special != '\\') return fail(p, special, "control character in a string");
        TRY(parse_escape(p));
    }
    if (p->unescaped.failed) return STATUS_MEMORY;
    p->at++;
    variant_add_string(&p->builder, (Str){p->unescaped.ptr, p->unescaped.len});
    return STATUS_OK;
}

ALWAYS_INLINE Status parse_string(JsonParser *p) {
    const char *first = p->at + 1, *special = find_special(first, p->end);
    if (UNLIKELY(special == p->end || *special != '"')) return parse_escaped_string(p);
    variant_add_string(&p->builder, (Str){first, (size_t)(special - first)});
    p->at = special + 1;
    return STATUS_OK;
}

/* At least one, appended to `*number`, which may wrap. */
ALWAYS_INLINE Status parse_digits(JsonParser *p, uint64_t *number) {
    const char *at = p->at;
    uint64_t digits = *number;
    for (; at < p->end && char_is_digit(*at); at++) digits = digits * 10 + (uint64_t)(*at - '0');
    if (at == p->at) return fail(p, at, "expected a digit");
    p->at = at;
    *number = digits;
    return STATUS_OK;
}

ALWAYS_INLINE bool take_adjacent(JsonParser *p, char c) {
    bool found = p->at < p->end && *p->at == c;
    p->at += found;
    return found;
}

static NO_INLINE void add_long_number(JsonParser *p, Str text, bool is_exact, size_t scale) {
    Int128 unscaled;
    double real = 0;
    if (is_exact && decimal_parse(text, (uint32_t)scale, &unscaled)) {
        variant_add_exact(&p->builder, unscaled, (uint32_t)scale);
        return;
    }
    real_parse(text, PHYSICAL_F64, &real);
    variant_add_real(&p->builder, real, false);
}

static Status parse_number(JsonParser *p) {
    const char *first = p->at;
    bool negative = take_adjacent(p, '-');
    const char *whole = p->at;
    uint64_t digits = 0, exponent = 0;
    TRY(parse_digits(p, &digits));
    if (*whole == '0' && p->at > whole + 1) return fail(p, whole, "leading zero");
    size_t whole_count = *whole == '0' ? 0 : (size_t)(p->at - whole), scale = 0;
    if (take_adjacent(p, '.')) {
        const char *fraction = p->at;
        TRY(parse_digits(p, &digits));
        scale = (size_t)(p->at - fraction);
    }
    bool has_exponent = take_adjacent(p, 'e') || take_adjacent(p, 'E');
    if (has_exponent) {
        if (!take_adjacent(p, '+')) take_adjacent(p, '-');
        TRY(parse_digits(p, &exponent));
    }
    if (LIKELY(!has_exponent && whole_count + scale <= WORD_DIGITS))
        variant_add_exact(&p->builder, negative ? -(Int128)digits : (Int128)digits, (uint32_t)scale);
    else
        add_long_number(p, (Str){first, (size_t)(p->at - first)},
                        !has_exponent && whole_count + scale <= DECIMAL_MAX_DIGITS, scale);
    return STATUS_OK;
}

ALWAYS_INLINE Status parse_word(JsonParser *p, Str word) {
    if ((size_t)(p->end - p->at) < word.len || memcmp(p->at, word.ptr, word.len) != 0)
        return fail(p, p->at, "expected a value");
    p->at += word.len;
    return STATUS_OK;
}

static Status parse_value(JsonParser *p, uint32_t depth);

static Status parse_elements(JsonParser *p, uint32_t depth) {
    if (take(p, ']')) return STATUS_OK;
    do TRY(parse_value(p, depth));
    while (take(p, ','));
    return take(p, ']') ? STATUS_OK : fail(p, p->at, "expected , or ]");
}

static Status parse_fields(JsonParser *p, uint32_t depth) {
    if (take(p, '}')) return STATUS_OK;
    uint32_t first = p->fields.count;
    do {
        if (peek(p) != '"') return fail(p, p->at, "expected a key in double quotes");
        VariantField field = variant_next_field(&p->builder);
        field.origin = (size_t)(p->at - p->start);
        TRY(LIST_PUSH(p->unescaped.arena, &p->fields, field));
        TRY(parse_string(p));
        if (!take(p, ':')) return fail(p, p->at, "expected :");
        TRY(parse_value(p, depth));
    } while (take(p, ','));
    if (!take(p, '}')) return fail(p, p->at, "expected , or }");
    const VariantField *repeat = variant_sort_fields(&p->builder, p->fields.items + first, p->fields.count - first);
    p->fields.count = first;
    return repeat ? fail(p, p->start + repeat->origin, "duplicate key") : STATUS_OK;
}

static Status parse_value(JsonParser *p, uint32_t depth) {
    char c = peek(p);
    switch (c) {
    case '"': return parse_string(p);
    case 't': variant_add_boolean(&p->builder, true); return parse_word(p, STR("true"));
    case 'f': variant_add_boolean(&p->builder, false); return parse_word(p, STR("false"));
    case 'n': variant_add_null(&p->builder); return parse_word(p, STR("null"));
    case '[':
    case '{':
        if (depth == LIMIT_NESTING) return STATUS_LIMIT;
        p->at++;
        (c == '[' ? variant_begin_array : variant_begin_object)(&p->builder);
        TRY(c == '[' ? parse_elements(p, depth + 1) : parse_fields(p, depth + 1));
        variant_end(&p->builder);
        return STATUS_OK;
    default: return c == '-' || char_is_digit(c) ? parse_number(p) : fail(p, p->at, "expected a value");
    }
}

Status json_parse(JsonParser *parser, Str text, Str *out) {
    Scanner whole = scanner_of(text);
    parser->start = parser->at = whole.at;
    parser->end = whole.end;
    parser->fields.count = 0;
    variant_discard(&parser->builder);
    TRY(parse_value(parser, 0));
    peek(parser);
    if (parser->at < parser->end) return fail(parser, parser->at, "text after the value");
    return variant_finish(&parser->builder, out);
}

Status json_explain(const JsonParser *parser, Status status, Error *error) {
    size_t offset = (size_t)(parser->at - parser->start);
    if (status == STATUS_LIMIT)
        return error_set(error, status, "JSON exceeds the nesting limit of %u levels at offset %zu", LIMIT_NESTING,
                         offset);
    if (status != STATUS_VALUE) return status;
    return error_set(error, status, "invalid JSON at offset %zu: %s", offset, parser->problem);
}
