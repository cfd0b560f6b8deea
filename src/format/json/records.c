#include "format/json/records.h"

#include "format/json/brackets.h"
#include "types/characters.h"

#define EXCERPT_BYTES 256 /* more than is shown. A whole file may be one line. */
#define RECORD_SEPARATOR '\x1E'
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static_assert(TEXT_PADDING >= JSON_PADDING, "the lexer reads a piece in place");

static const char not_utf8[] = "not UTF-8";
static const char after_value[] = "text after the value";
static const char after_array[] = "text after the array";

const char *json_skip_separators(const JsonLexer *lexer, const char *at) {
    for (;; at++) {
        if (*at == '{') return at;
        if (!memcmp(at, BYTE_ORDER_MARK, 3))
            at += 2;
        else if (!json_is_space(lexer, *at) && *at != '\n' && *at != '\r' && *at != RECORD_SEPARATOR)
            return at;
    }
}

void records_prepare(const Records *records) {
    JsonLexer *lexer = records->lexer;
    lexer->end = records->piece->text.ptr + records->piece->text.len;
    lexer->takes_non_finite = true;
    lexer->spaces |= 1u << '\n' | 1u << '\r';
    if (records->file->layout == LAYOUT_LINES) lexer->spaces ^= 1u << records->file->base.line_end;
}

void records_begin(Records *records, JsonLexer *lexer, const JsonFile *file, const TextPiece *piece) {
    *records = (Records){lexer, file, piece, .at = piece->text.ptr, .checked = piece->text.ptr};
    records_prepare(records);
    if (file->layout != LAYOUT_ARRAY || !piece->is_first) return;
    const char *opener = json_skip_separators(lexer, records->at);
    if (opener == lexer->end) return;
    bool is_empty;
    const char *after = json_first_item(lexer, opener, ']', &is_empty);
    records->is_closed = is_empty && json_skip_separators(lexer, after) == lexer->end;
    records->at = opener + 1;
}

const char *records_next(Records *records) {
    if (records->is_closed) return NULL;
    records->start = json_skip_separators(records->lexer, records->at);
    bool is_owed = records->file->layout == LAYOUT_ARRAY && records->piece->is_last;
    return records->start < records->lexer->end || is_owed ? records->start : NULL;
}

static bool fail(Records *records, const char *at, const char *problem) {
    return json_fail(records->lexer, at, problem) != NULL;
}

/* A number or a word does not end of itself: 2026-11-12 is not three documents. */
static bool is_delimited(const JsonLexer *lexer, const char *end) {
    return end[-1] == '"' || (end[-1] | 0x20) == '}' || end == lexer->end || char_is_space(*end);
}

/* A line may hold several documents, but is good or bad as a whole. */
static bool check_rest_of_line(Records *records, const char *end) {
    JsonLexer *lexer = records->lexer;
    for (const char *at = end; at && is_delimited(lexer, at); at = json_skip_value(lexer, at, 0)) {
        at = json_skip_spaces(lexer, at);
        if (at != lexer->end && *at != records->file->base.line_end) continue;
        records->checked = at;
        return true;
    }
    return lexer->status != STATUS_MEMORY && fail(records, end, after_value);
}

static bool end_element(Records *records, const char *end) {
    JsonLexer *lexer = records->lexer;
    const char *at = json_skip_spaces(lexer, end);
    if (*at != ',' && *at != ']') return fail(records, at, "expected , or ]");
    records->at = at + 1;
    if (*at == ',') return true;
    at = json_skip_separators(lexer, at + 1);
    records->is_closed = at == lexer->end;
    return records->is_closed || fail(records, at, after_array);
}

static const char *first_stray_byte(const char *at, const char *end) {
    for (Str character; at < end; at += character.len) {
        character = character_at((Str){at, (size_t)(end - at)}, 0);
        if (!str_is_utf8(character)) break;
    }
    return at;
}

bool records_accept(Records *records, const char *end) {
    if (UNLIKELY(!records->piece->is_utf8) && !str_is_utf8((Str){records->start, (size_t)(end - records->start)}))
        return fail(records, first_stray_byte(records->start, end), not_utf8);
    records->at = end;
    switch (records->file->layout) {
    case LAYOUT_ARRAY: return end_element(records, end);
    case LAYOUT_LINES:
        return *end == records->file->base.line_end || end <= records->checked || check_rest_of_line(records, end);
    default: return is_delimited(records->lexer, end) || fail(records, end, after_value);
    }
}

bool records_check(Records *records) {
    const char *end = json_skip_value(records->lexer, records->start, 0);
    return end && records_accept(records, end);
}

static const char *end_of_line(const Records *records, const char *at, size_t max_bytes) {
    size_t bytes = MIN(max_bytes, (size_t)(records->lexer->end - at));
    const char *end = memchr(at, records->file->base.line_end, bytes);
    return end ? end : at + bytes;
}

bool records_pass(Records *records) {
    JsonLayout layout = records->file->layout;
    if (layout == LAYOUT_LINES) {
        records->at = end_of_line(records, records->start, SIZE_MAX);
        return true;
    }
    Str rest = {records->start, (size_t)(records->lexer->end - records->start)};
    const char *boundary = brackets_first_boundary(rest, layout == LAYOUT_ARRAY);
    if (!boundary) return false;
    records->at = boundary + 1;
    if (layout == LAYOUT_ARRAY) return end_element(records, boundary);
    /* After a stray quote or bracket, what comes next would be a part of this document. */
    const char *next = json_skip_separators(records->lexer, records->at);
    return next == records->lexer->end || ((*boundary | 0x20) == '}' && (*next | 0x20) == '{');
}

Str records_excerpt(const Records *records, const char *fault) {
    const char *start = fault == records->lexer->end ? records->start : fault;
    while (start > records->start && start[-1] != records->file->base.line_end) start--;
    while (start < fault && (*start == ' ' || *start == '\t')) start++;
    const char *end = end_of_line(records, fault, EXCERPT_BYTES);
    if (records->file->layout != LAYOUT_LINES && records->at > fault) end = MIN(end, records->at);
    return (Str){start, (size_t)(end - start)};
}

static const char *hint_for(const Records *records, const JsonLexer *fault, const JsonFormat *format, bool can_skip) {
    if (fault->status == STATUS_LIMIT) return "";
    if (fault->problem == not_utf8) return "Name the file's encoding, as in encoding = 'windows-1252'.";
    if (fault->problem == after_array) return "If the file holds several documents, pass format = 'unstructured'.";
    if (!can_skip && format->base.options.ignore_errors)
        return "It cannot be skipped, since its quotes or brackets leave open where the next row starts.";
    if (!can_skip) return fault->problem_at == fault->end ? "The file may have been cut short." : "";
    if (records->file->layout == LAYOUT_LINES && fault->problem_at == end_of_line(records, fault->problem_at, 1))
        return "Pass ignore_errors = true to skip such rows, or format = 'unstructured' if documents span lines.";
    return "Pass ignore_errors = true to skip such rows.";
}

/* The habits of JavaScript and Python are better named than called unexpected. */
static void name_habit(JsonLexer *fault, const char *start) {
    const char *at = fault->problem_at, *before = at;
    if (fault->status != STATUS_VALUE) return;
    while (before > start && char_is_space(before[-1])) before--;
    if (fault->problem == after_value) at = json_skip_spaces(fault, at);
    if ((*at | 0x20) == '}' && before > start && before[-1] == ',') fault->problem = "a trailing comma";
    if (*at == '#' || (*at == '/' && (at[1] == '/' || at[1] == '*'))) fault->problem = "a comment";
    if (*at == '\'') fault->problem = "a string in single quotes";
}

Status records_reject(Records *records, const ParseContext *context) {
    Error *error = context->worker->error;
    JsonLexer fault = *records->lexer;
    if (fault.status == STATUS_MEMORY) return STATUS_MEMORY;
    name_habit(&fault, records->file->layout == LAYOUT_ARRAY ? records->piece->text.ptr : records->start);
    bool can_skip = records_pass(records);
    Str excerpt = records_excerpt(records, fault.problem_at);
    error_hint(error, "%s", hint_for(records, &fault, (const JsonFormat *)context->format, can_skip));
    Status status = json_lexer_explain(&fault, excerpt.ptr, error);
    if (can_skip) return text_reject(context, excerpt, status);
    TextFormat strict_format = *context->format;
    ParseContext strict = *context;
    strict_format.options.ignore_errors = false;
    strict.format = &strict_format;
    return text_reject(&strict, excerpt, status);
}
