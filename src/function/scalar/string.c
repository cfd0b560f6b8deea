/* function/scalar/string.c: measuring, cutting and changing text. Positions and lengths count code points. */
#include <utf8proc.h>

#include "function/scalar/families.h"
#include "function/scalar/lists.h"
#include "function/scalar/strings.h"
#include "function/scalar/substring_search.h"
#include "types/decimal.h"

typedef enum Side { SIDE_LEFT = 1, SIDE_RIGHT = 2, SIDE_BOTH = 3 } Side;

static Status length_kernel(const ScalarCall *call, Vector *out) {
    const Str *texts = call->args[0].data;
    for (uint32_t i = 0; i < out->count; i++) ((int64_t *)out->data)[i] = (int64_t)characters_count(texts[i]);
    return STATUS_OK;
}

/* The option is the number of units in a byte. */
static Status byte_length_kernel(const ScalarCall *call, Vector *out) {
    const Str *texts = call->args[0].data;
    int64_t units = call_overload(call)->option;
    for (uint32_t i = 0; i < out->count; i++) ((int64_t *)out->data)[i] = (int64_t)texts[i].len * units;
    return STATUS_OK;
}

static Status change_case_row(const Row *row) {
    Str text = row_text(row, 0);
    char *out;
    TRY(row_reserve(row, str_is_ascii(text) ? text.len : case_change_max_bytes(text), &out));
    return row_give_written(row, out + characters_change_case(text, (LetterCase)row_option(row), out).len);
}

static Status initcap_row(const Row *row) {
    Str text = row_text(row, 0);
    char *out;
    TRY(row_reserve(row, case_change_max_bytes(text), &out));
    for (size_t at = 0; at < text.len;) {
        Str character = character_at(text, at);
        out += characters_change_case(character, !at || text.ptr[at - 1] == ' ' ? UPPER_CASE : LOWER_CASE, out).len;
        at += character.len;
    }
    return row_give_written(row, out);
}

Str text_substring(Str text, int64_t start, int64_t count) {
    Int128 from = start < 0 ? (Int128)characters_count(text) + start : (Int128)start - 1, to = from + count;
    Int128 first = MAX(MIN(from, to), 0), last = MAX(MAX(from, to), 0);
    Str rest = str_slice(text, characters_offset(text, (uint64_t)first), text.len);
    return str_slice(rest, 0, characters_offset(rest, (uint64_t)(last - first)));
}

static Status substring_row(const Row *row) {
    int64_t count = row_has(row, 2) ? row_bigint(row, 2) : INT64_MAX;
    return row_give_text(row, text_substring(row_text(row, 0), row_bigint(row, 1), count));
}

/* Keeps `count` characters at one side or, if it is negative, drops that many at the other. */
static Status side_row(const Row *row) {
    Str text = row_text(row, 0);
    int64_t count = row_bigint(row, 1);
    bool keeps_left = row_option(row) == SIDE_LEFT;
    uint64_t distance = (uint64_t)integer_magnitude(count);
    size_t cut =
        keeps_left == (count >= 0) ? characters_offset(text, distance) : characters_offset_from_end(text, distance);
    return row_give_text(row, keeps_left ? str_slice(text, 0, cut) : str_slice(text, cut, text.len));
}

/* By doubling, since the text may be one byte. */
static char *put_repeated(Str text, size_t times, char *out) {
    size_t bytes = text.len * times;
    if (bytes) str_put(text, out);
    for (size_t done = text.len; done < bytes; done *= 2) memcpy(out + done, out, MIN(done, bytes - done));
    return out + bytes;
}

static Status pad_row(const Row *row) {
    Str text = row_text(row, 0), fill = row_has(row, 2) ? row_text(row, 2) : STR(" ");
    uint64_t wanted = (uint64_t)MAX(row_bigint(row, 1), 0), length = characters_count(text);
    if (wanted <= length) return row_give_text(row, str_slice(text, 0, characters_offset(text, wanted)));
    size_t fill_length = characters_count(fill);
    if (!fill_length) return row_fail(row, "empty padding");
    uint64_t missing = MIN(wanted - length, UINT32_MAX), repeats = missing / fill_length;
    Str partial = str_slice(fill, 0, characters_offset(fill, missing % fill_length));
    char *out;
    TRY(row_reserve(row, text.len + repeats * fill.len + partial.len, &out));
    if (row_option(row) == SIDE_RIGHT) out = str_put(text, out);
    out = str_put(partial, put_repeated(fill, repeats, out));
    return row_give_written(row, row_option(row) == SIDE_LEFT ? str_put(text, out) : out);
}

static bool is_trimmed(const Row *row, Str character) {
    if (row_has(row, 1)) return substring_find(row_text(row, 1), character) != NOT_FOUND;
    if (character.len == 1) return character.ptr[0] == ' ';
    return utf8proc_category(character_code(character)) == UTF8PROC_CATEGORY_ZS;
}

static Status trim_row(const Row *row) {
    Str text = row_text(row, 0);
    size_t step_bytes = row_has(row, 1) ? row_text(row, 1).len : 1;
    while (text.len && (row_option(row) & SIDE_LEFT) && is_trimmed(row, character_at(text, 0))) {
        text = str_slice(text, character_at(text, 0).len, text.len);
        TRY(row_pace(row, step_bytes));
    }
    while (text.len && (row_option(row) & SIDE_RIGHT)) {
        size_t last = characters_offset_from_end(text, 1);
        if (!is_trimmed(row, character_at(text, last))) break;
        text.len = last;
        TRY(row_pace(row, step_bytes));
    }
    return row_give_text(row, text);
}

/* The bytes of the cluster of code points, shown as one character, that starts at `at`. */
static size_t grapheme_bytes(Str text, size_t at, int32_t *state) {
    Str last = character_at(text, at);
    size_t end = at + last.len;
    for (; end < text.len; end += last.len) {
        Str next = character_at(text, end);
        if (utf8proc_grapheme_break_stateful(character_code(last), character_code(next), state)) break;
        last = next;
    }
    return end - at;
}

static Status reverse_row(const Row *row) {
    Str text = row_text(row, 0);
    bool ascii = str_is_ascii(text);
    int32_t state = 0;
    char *out;
    TRY(row_reserve(row, text.len, &out));
    for (size_t at = 0, bytes; at < text.len; at += bytes) {
        bytes = ascii ? 1 : grapheme_bytes(text, at, &state);
        bytes_copy(out + text.len - at - bytes, text.ptr + at, bytes);
    }
    return row_give_written(row, out + text.len);
}

static Status repeat_row(const Row *row) {
    Str text = row_text(row, 0);
    size_t times = text.len ? (size_t)MAX(0, MIN(row_bigint(row, 1), UINT32_MAX)) : 0;
    char *out;
    TRY(row_reserve(row, text.len * times, &out));
    return row_give_written(row, put_repeated(text, times, out));
}

static Str translation_of(Str character, Str from, Str to) {
    size_t found = substring_find(from, character);
    if (found == NOT_FOUND) return character;
    size_t at = characters_offset(to, characters_count(str_slice(from, 0, found)));
    return at < to.len ? character_at(to, at) : STR("");
}

static Status translate_row(const Row *row) {
    Str text = row_text(row, 0), from = row_text(row, 1), to = row_text(row, 2);
    char *out;
    TRY(row_reserve(row, text.len * (str_is_ascii(to) ? 1 : CHARACTER_MAX_BYTES), &out));
    for (size_t at = 0; at < text.len;) {
        Str character = character_at(text, at);
        TRY(row_pace(row, from.len));
        out = str_put(translation_of(character, from, to), out);
        at += character.len;
    }
    return row_give_written(row, out);
}

/* The option is the answer for empty text. */
static Status code_point_row(const Row *row) {
    Str text = row_text(row, 0);
    return row_give_integer(row, text.len ? character_code(text) : row_option(row));
}

static Status chr_row(const Row *row) {
    int64_t code = row_bigint(row, 0);
    if (code != (int32_t)code || code < 0 || !utf8proc_codepoint_valid((int32_t)code))
        return row_fail(row, "invalid code point");
    char *out;
    TRY(row_reserve(row, CHARACTER_MAX_BYTES, &out));
    return row_give_written(row, character_format((int32_t)code, out));
}

#define TRIM(side)                                                                                                     \
    OVERLOADS({{TYPE_VARCHAR}, TYPE_VARCHAR, .row = trim_row, .option = (side), .flags = SAFE},                        \
              {{TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_VARCHAR, .row = trim_row, .option = (side), .flags = SAFE})
#define PAD(side)                                                                                                      \
    OVERLOADS({{TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, .row = pad_row, .option = (side)},                           \
              {{TYPE_VARCHAR, TYPE_BIGINT, TYPE_VARCHAR}, TYPE_VARCHAR, .row = pad_row, .option = (side)})

static Status overlay_row(const Row *row) {
    Str text = row_text(row, 0), patch = row_text(row, 1);
    int64_t count = row_has(row, 3) && row_bigint(row, 3) >= 0 ? row_bigint(row, 3) : (int64_t)characters_count(patch);
    if (row_bigint(row, 2) < 1) return row_fail(row, "position before the start");
    uint64_t before = (uint64_t)row_bigint(row, 2) - 1;
    Str head = str_slice(text, 0, characters_offset(text, before));
    Str tail = str_slice(text, characters_offset(text, before + (uint64_t)count), text.len);
    char *out;
    TRY(row_reserve(row, head.len + patch.len + tail.len, &out));
    return row_give_written(row, str_put(tail, str_put(patch, str_put(head, out))));
}

static const ScalarFunction functions[] = {
    {"length", "len char_length character_length", "length(text or list)", "The number of characters, or of elements.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_BIGINT, .kernel = length_kernel, .flags = SAFE},
               {{TYPE_LIST}, TYPE_BIGINT, .kernel = list_length_kernel, .flags = SAFE | FUNCTION_READS_LENGTH})},
    {"strlen", "octet_length", "strlen(text or blob)", "The number of bytes.",
     OVERLOADS({{EACH}, TYPE_BIGINT, .each = STRING_TYPES, .kernel = byte_length_kernel, .option = 1, .flags = SAFE})},
    {"bit_length", NULL, "bit_length(text or blob)", "The number of bits.",
     OVERLOADS({{EACH}, TYPE_BIGINT, .each = STRING_TYPES, .kernel = byte_length_kernel, .option = 8, .flags = SAFE})},
    {"lower", "lcase", "lower(text)", "In lower case.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARCHAR, .row = change_case_row, .option = LOWER_CASE, .flags = SAFE})},
    {"upper", "ucase", "upper(text)", "In upper case.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARCHAR, .row = change_case_row, .option = UPPER_CASE, .flags = SAFE})},
    {"initcap", NULL, "initcap(text)", "In lower case, but for the first character and each one after a space.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARCHAR, .row = initcap_row, .flags = SAFE})},
    {"substring", "substr", "substring(text, start[, count])",
     "The characters from `start`, which counts from 1, or from the end if it is negative.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, .row = substring_row, .flags = SAFE},
               {{TYPE_VARCHAR, TYPE_BIGINT, TYPE_BIGINT}, TYPE_VARCHAR, .row = substring_row, .flags = SAFE})},
    {"left", "strleft", "left(text, count)", "The first characters or, for a negative count, all but the last.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, .row = side_row, .option = SIDE_LEFT, .flags = SAFE})},
    {"right", "strright", "right(text, count)", "The last characters or, for a negative count, all but the first.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, .row = side_row, .option = SIDE_RIGHT, .flags = SAFE})},
    {"lpad", NULL, "lpad(text, length[, fill])", "Filled on the left, or cut, to that length.", PAD(SIDE_LEFT)},
    {"rpad", NULL, "rpad(text, length[, fill])", "Filled on the right, or cut, to that length.", PAD(SIDE_RIGHT)},
    {"trim", "btrim", "trim(text[, characters])", "Without spaces, or those characters, at either end.",
     TRIM(SIDE_BOTH)},
    {"ltrim", NULL, "ltrim(text[, characters])", "Trimmed at the start.", TRIM(SIDE_LEFT)},
    {"rtrim", NULL, "rtrim(text[, characters])", "Trimmed at the end.", TRIM(SIDE_RIGHT)},
    {"reverse", NULL, "reverse(text)", "Backwards, with accents staying on their letters.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_VARCHAR, .row = reverse_row, .flags = SAFE})},
    {"repeat", NULL, "repeat(text or blob, count)", "Repeated that many times.",
     OVERLOADS({{EACH, TYPE_BIGINT}, EACH, .each = STRING_TYPES, .row = repeat_row})},
    {"overlay", NULL, "overlay(text, patch, position[, count])",
     "With the patch in place of `count` characters, or of as many as it has.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BIGINT}, TYPE_VARCHAR, .row = overlay_row},
               {{TYPE_VARCHAR, TYPE_VARCHAR, TYPE_BIGINT, TYPE_BIGINT}, TYPE_VARCHAR, .row = overlay_row})},
    {"translate", NULL, "translate(text, from, to)",
     "Replaces each character of `from` by the one at its position in `to`, or by nothing.",
     OVERLOADS({{TYPE_VARCHAR, TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_VARCHAR, .row = translate_row, .flags = SAFE})},
    {"ascii", NULL, "ascii(text)", "The code point of the first character, or 0.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_INTEGER, .row = code_point_row, .flags = SAFE})},
    {"unicode", "ord codepoint", "unicode(text)", "The code point of the first character, or -1.",
     OVERLOADS({{TYPE_VARCHAR}, TYPE_INTEGER, .row = code_point_row, .option = -1, .flags = SAFE})},
    {"chr", "char", "chr(code)", "The character with that code point.",
     OVERLOADS({{TYPE_BIGINT}, TYPE_VARCHAR, .row = chr_row})},
};

const ScalarFamily string_functions = {"Text", functions, COUNT_OF(functions)};
