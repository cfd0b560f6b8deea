/* sql/parse_hint.c: the hints in a comment that follows SELECT or a table, and begins with a plus sign.
 *
 * Other engines' hints come in with pasted queries, so no text is an error here: the binder judges what is found. */
#include "sql/parser.h"

static bool at_text(const Parser *p) { return p->token->kind != TOKEN_END && p->token->kind != TOKEN_SYMBOL; }

/* Leaves `has_options` unset if the text has another form. */
static Status parse_options(Parser *p, AstHint *hint) {
    while (at_text(p) && parser_at_ahead(p, 1, "=")) {
        AstHintOption option = {.span = p->token->span};
        TRY(parser_take(p, &option.name));
        p->token++;
        if (!at_text(p)) return STATUS_OK;
        TRY(parser_take(p, &option.value));
        option.span = parser_span_from(p, option.span);
        TRY(LIST_PUSH(p->arena, &hint->options, option));
        if (!parser_accept(p, ",")) break;
    }
    hint->has_options = parser_at(p, ")");
    return STATUS_OK;
}

static Status parse_hint(Parser *p, AstHint *hint) {
    Span first = p->token->span;
    if (p->token->kind == TOKEN_WORD) {
        TRY(parser_take(p, &hint->name));
    } else {
        while (p->token->kind != TOKEN_END) p->token++;
    }
    if (parser_accept(p, "(")) {
        TRY(parse_options(p, hint));
        for (uint32_t open = 1; open && p->token->kind != TOKEN_END; p->token++)
            open += (uint32_t)(parser_at(p, "(") - parser_at(p, ")"));
    }
    hint->span = parser_span_from(p, first);
    parser_accept(p, ",");
    return STATUS_OK;
}

/* `body` lies within the comment's marks. */
static Status parse_comment(const Parser *outer, Span body, AstHintList *hints) {
    Lexer lexer = {.sql = {outer->sql.ptr, body.offset + body.length}, .offset = body.offset, .error = outer->error};
    TokenList tokens = {0};
    for (Token token = {.kind = TOKEN_WORD}; token.kind != TOKEN_END;) {
        TRY(lexer_next(&lexer, &token));
        TRY(LIST_PUSH(outer->arena, &tokens, token));
    }
    Parser p = *outer;
    for (p.token = tokens.items; p.token->kind != TOKEN_END;) {
        AstHint hint = {0};
        TRY(parse_hint(&p, &hint));
        TRY(LIST_PUSH(p.arena, hints, hint));
    }
    return STATUS_OK;
}

Status parse_hints(Parser *p, AstHintList *hints) {
    Lexer lexer = {.sql = p->sql, .offset = p->token[-1].span.offset + p->token[-1].span.length, .error = p->error};
    for (Span body; lexer_next_hint(&lexer, &body);) {
        Status status = parse_comment(p, body, hints);
        if (status != STATUS_SYNTAX) {
            TRY(status);
            continue;
        }
        error_clear(p->error);
        TRY(LIST_PUSH(p->arena, hints, (AstHint){.span = p->place.length ? p->place : body}));
    }
    return STATUS_OK;
}
