/* sql/parse.c: cutting a text into statements, and the statements that are not queries. */
#include "sql/parse.h"

#include "base/limits.h"
#include "sql/parser.h"

typedef LIST_OF(Token) TokenList;

static const Refusal refused_statements[] = {
    {"CREATE", "CREATE statements"}, {"DROP", "DROP statements"},
    {"ALTER", "ALTER statements"},   {"INSERT", "INSERT statements"},
    {"UPDATE", "UPDATE statements"}, {"DELETE", "DELETE statements"},
    {"COPY", "COPY statements"},     {"ATTACH", "ATTACH statements"},
    {"SHOW", "SHOW statements"},     {"SUMMARIZE", "SUMMARIZE statements"},
    {"PRAGMA", "PRAGMA statements"}, {"PIVOT", "pivots"},
    {"BEGIN", "transactions"},       {0},
};

static Status parse_setting_name(Parser *p, AstStatement *statement) {
    bool is_scope = parser_at(p, "SESSION") || parser_at(p, "GLOBAL");
    if (is_scope && p->token[1].kind == TOKEN_WORD) p->token++;
    statement->kind = AST_STATEMENT_SET;
    Ast name = {.kind = AST_NAME, .span = p->token->span};
    TRY(parser_take_label(p, &name.text));
    return parser_node(p, &name, &statement->setting);
}

static Status parse_set(Parser *p, AstStatement *statement) {
    TRY(parse_setting_name(p, statement));
    if (!parser_accept(p, "TO")) TRY(parser_expect(p, "="));
    return parser_accept(p, "DEFAULT") ? STATUS_OK : parse_expr(p, &statement->value);
}

static Status fail_unknown_statement(Parser *p) {
    static const char *const keywords[] = {"SELECT", "FROM", "VALUES", "DESCRIBE", "EXPLAIN", "SET", "RESET"};
    TRY(parser_refuse(p, refused_statements));
    Suggestion suggestion = {.wanted = parser_token_text(p, p->token)};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) suggestion_offer(&suggestion, str_from_c(keywords[i]));
    if (suggestion.distance) suggestion_hint(&suggestion, p->error);
    return parser_unexpected(p, "a statement, such as SELECT");
}

static Status parse_statement_body(Parser *p, AstStatement *statement) {
    if (parser_accept(p, "SET")) return parse_set(p, statement);
    if (parser_accept(p, "RESET")) return parse_setting_name(p, statement);
    if (parser_accept(p, "EXPLAIN")) {
        bool analyze = parser_accept(p, "ANALYZE") || parser_accept(p, "ANALYSE") || parser_accept(p, "( ANALYZE )");
        statement->kind = analyze ? AST_STATEMENT_EXPLAIN_ANALYZE : AST_STATEMENT_EXPLAIN;
    }
    return parser_at_query(p) ? parse_query(p, &statement->query) : fail_unknown_statement(p);
}

static Status parse_statement(Parser *p, AstStatement **out) {
    Span first = p->token->span;
    TRY(ARENA_NEW(p->arena, out));
    TRY(parse_statement_body(p, *out));
    if (p->token->kind != TOKEN_END) return parser_unexpected(p, "the end of the statement");
    (*out)->span = parser_span_from(p, first);
    return STATUS_OK;
}

/* The tokens of the next statement that has any. */
static Status read_tokens(Arena *arena, Lexer *lexer, TokenList *tokens) {
    for (;;) {
        Token token;
        TRY(lexer_next(lexer, &token));
        if (token.kind == TOKEN_END && !tokens->count) {
            if (!token.span.length) return STATUS_DONE;
            continue;
        }
        TRY(LIST_PUSH(arena, tokens, token));
        if (token.kind == TOKEN_END) return STATUS_OK;
    }
}

Status sql_parse(Arena *arena, Error *error, Str sql, size_t *offset, AstStatement **out) {
    if (sql.len > LIMIT_SQL_BYTES)
        return error_set(error, STATUS_LIMIT, "the SQL text exceeds the limit of %u MB", LIMIT_SQL_BYTES >> 20);
    Lexer lexer = {.sql = sql, .offset = (uint32_t)MIN(*offset, sql.len), .error = error};
    Arena scratch;
    arena_init(&scratch, arena->budget);
    TokenList tokens = {0};
    Status status = read_tokens(&scratch, &lexer, &tokens);
    if (status == STATUS_OK)
        status = parse_statement(&(Parser){.arena = arena, .error = error, .sql = sql, .token = tokens.items}, out);
    arena_destroy(&scratch);
    if (status == STATUS_OK || status == STATUS_DONE) *offset = lexer.offset;
    return status;
}
