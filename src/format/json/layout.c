#include "format/json/layout.h"

#include "format/json/brackets.h"
#include "format/json/records.h"

#define LONG_LINE_BYTES (256u << 10)

static Str between(const char *start, const char *end) { return (Str){start, (size_t)(end - start)}; }
static const char *find(const char *start, const char *end, char c) { return memchr(start, c, (size_t)(end - start)); }

/* Whether an object that broke off at `fault` had begun as a pretty-printed one does. */
static bool begins_pretty(const JsonLexer *lexer, const char *start, const char *fault, char line_end) {
    if (*start != '{') return false;
    const char *key = json_skip_spaces(lexer, start + 1);
    return *key == '"' && key <= fault && find(start, key, line_end);
}

/* Lines are the better guess, since a bad one spoils only itself; so it takes a document that is not on one line. */
static bool has_long_document(JsonLexer *lexer, const char *at, char line_end, bool is_whole) {
    for (bool is_first = true; at && (at = json_skip_separators(lexer, at)) < lexer->end; is_first = false) {
        const char *start = at;
        at = json_skip_value(lexer, start, 0);
        bool is_long = find(start, at ? at : lexer->problem_at, line_end);
        if (at && is_long) return true;
        if (at) continue;
        if (begins_pretty(lexer, start, lexer->problem_at, line_end)) return true;
        if (is_first && is_long && !is_whole && !find(lexer->problem_at, lexer->end, line_end)) return true;
        at = find(start, lexer->end, line_end);
    }
    return false;
}

/* LAYOUT_DETECT if it takes more text. */
static JsonLayout detect_layout(JsonLexer *lexer, const char *first, const TextPiece *head, char line_end) {
    bool is_one_line = !find(first, lexer->end, line_end);
    if (*first == '[') {
        const char *closer = brackets_first_boundary(between(first, lexer->end), false);
        if (!closer && is_one_line && !head->is_last && head->text.len < LONG_LINE_BYTES / 2) return LAYOUT_DETECT;
        if (!closer || json_skip_separators(lexer, closer + 1) == lexer->end) return LAYOUT_ARRAY;
    }
    if (is_one_line && !head->is_last) {
        const char *end = brackets_first_boundary(between(first, lexer->end), false);
        return end && json_skip_separators(lexer, end + 1) < lexer->end ? LAYOUT_CONCATENATED : LAYOUT_DETECT;
    }
    return has_long_document(lexer, first, line_end, head->is_last) ? LAYOUT_CONCATENATED : LAYOUT_LINES;
}

Status json_open(const TextFormat *format, const OpenContext *context, const TextPiece *head, TextFile **out) {
    JsonLexer lexer = json_lexer(context->scratch);
    lexer.takes_non_finite = true;
    lexer.end = head->text.ptr + head->text.len;
    const char *first = json_skip_separators(&lexer, head->text.ptr);
    char line_end =
        find(head->text.ptr, lexer.end, '\n') || !find(head->text.ptr, lexer.end - 1 + !head->text.len, '\r') ? '\n'
                                                                                                              : '\r';
    JsonLayout layout = ((const JsonFormat *)format)->layout;
    if (first == lexer.end && !head->is_last) return STATUS_MISFIT;
    if (first == lexer.end) layout = LAYOUT_LINES;
    if (layout == LAYOUT_DETECT) layout = detect_layout(&lexer, first, head, line_end);
    if (layout == LAYOUT_DETECT) return STATUS_MISFIT;
    if (layout == LAYOUT_ARRAY && *first != '[') {
        error_hint(context->error, "Pass format = 'auto'.");
        return error_set(context->error, STATUS_CORRUPT, "format is 'array', but the file does not start with [");
    }
    JsonFile *file;
    TRY(ARENA_NEW(context->arena, &file));
    *file = (JsonFile){.base.line_end = line_end, .layout = layout};
    *out = &file->base;
    return STATUS_OK;
}

size_t json_cut(const TextFile *file, Str text, bool is_first) {
    JsonLayout layout = ((const JsonFile *)file)->layout;
    if (layout != LAYOUT_LINES)
        return brackets_last_boundary(text, layout == LAYOUT_ARRAY, layout == LAYOUT_ARRAY && is_first ? -1 : 0);
    while (text.len && text.ptr[text.len - 1] != file->line_end) text.len--;
    return text.len;
}
