#include "format/json/json.h"

#include "format/json/guess.h"
#include "format/json/layout.h"
#include "format/json/parser.h"

const TextOps json_text_ops = {
    .extensions = ".json .jsonl .ndjson",
    .finds_columns_late = true,
    .open = json_open,
    .cut = json_cut,
    .guess_begin = json_guess_begin,
    .guess_observe = json_guess_observe,
    .guess_end = json_guess_end,
    .parser_new = json_rows_new,
    .parser_begin = json_rows_begin,
    .parser_next = json_rows_next,
};

Status json_option_format(const OptionContext *context, const TableArgument *arg, const Format **out) {
    Str text;
    Format format;
    *out = NULL;
    TRY(option_text(context, arg, &text));
    if (str_equal_nocase(text, STR("iso"))) return STATUS_OK;
    TRY(format_compile(context->arena, context->error, DIALECT_STRFTIME, text, &format));
    return ARENA_COPY(context->arena, &format, 1, out);
}
