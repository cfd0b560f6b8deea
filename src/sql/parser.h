/* sql/parser.h: what the parts of the parser share: a cursor over one statement's tokens, and node constructors.
 *
 * Statements are parsed by recursive descent and expressions by precedence climbing. Nothing backtracks, so the time
 * is linear. A `pattern` is one or more keywords or symbols separated by spaces, as in "GROUP BY". */
#pragma once

#include "sql/ast.h"
#include "sql/lexer.h"

typedef struct Parser {
    Arena *arena;
    Error *error;
    Str sql;
    Token *token; /* the next one; the array closes with a TOKEN_END, which is never consumed */
    uint32_t depth;
} Parser;

/* The token that is `ahead` after the next, or the end. */
const Token *parser_peek(const Parser *p, uint32_t ahead);
Str parser_token_text(const Parser *p, const Token *token);

bool parser_at_ahead(const Parser *p, uint32_t ahead, const char *pattern);
static inline bool parser_at(const Parser *p, const char *pattern) { return parser_at_ahead(p, 0, pattern); }
bool parser_accept(Parser *p, const char *pattern);
MUST_USE Status parser_expect(Parser *p, const char *pattern);

/* Whether the next token can name a column, table or function. */
bool parser_at_name(const Parser *p);

/* Consume the next token, which is not the end, and give its value. */
MUST_USE Status parser_take(Parser *p, Str *out);

/* Any word, reserved or not, or a quoted name or string: for places where nothing else can stand. */
MUST_USE Status parser_take_label(Parser *p, Str *out);

/* From the start of `first` to the end of the last token consumed. */
Span parser_span_from(const Parser *p, Span first);

void parser_write_unexpected(Parser *p, const char *expected);

/* A syntax error at the next token. */
static inline Status parser_unexpected(Parser *p, const char *expected) {
    parser_write_unexpected(p, expected);
    return STATUS_SYNTAX;
}

/* Valid SQL that Tally cannot run; `feature` is a plural noun. */
static inline Status parser_unsupported(Parser *p, const char *feature) {
    return error_at(p->error, STATUS_UNSUPPORTED, p->token->span, "%s are not supported", feature);
}

typedef struct Refusal {
    const char *pattern;
    const char *feature;
} Refusal;

/* Fail if one of the patterns comes next. The table ends with a zeroed entry. */
MUST_USE Status parser_refuse(Parser *p, const Refusal *refusals);

/* Around each recursion. */
MUST_USE Status parser_descend(Parser *p);
static inline void parser_ascend(Parser *p) { p->depth--; }
MUST_USE Status parser_check_depth(Parser *p, uint32_t depth, Span span);

/* Copy `shape`, whose span is that of its first token, and end it at the last token consumed. */
MUST_USE Status parser_node(Parser *p, const Ast *shape, Ast **out);

/* The same, with a copy of `args` as its arguments. `out` may be one of them. */
MUST_USE Status parser_node_of(Parser *p, const Ast *shape, Ast *const *args, uint32_t count, Ast **out);
MUST_USE Status parser_call(Parser *p, const char *function, Span first, Ast *const *args, uint32_t count, Ast **out);

/* Wrap `*operand` in a cast. */
MUST_USE Status parser_cast(Parser *p, const Type *type, Span first, Ast **operand);

/* parse_expr.c */
MUST_USE Status parse_expr(Parser *p, Ast **out);
MUST_USE Status parse_expr_into(Parser *p, AstList *list);

/* An expression without AND, IN or a comparison at its top level. */
MUST_USE Status parse_operand(Parser *p, Ast **out);

/* Expressions up to and including `closer`, perhaps none, perhaps with a trailing comma. */
MUST_USE Status parse_expr_list(Parser *p, const char *closer, AstList *list);

/* parse_primary.c */
MUST_USE Status parse_primary(Parser *p, Ast **out);

/* parse_call.c: what follows `name(`. */
MUST_USE Status parse_arguments(Parser *p, AstList *args);

/* `receiver` is the x of `x.name(...)`, or NULL. */
MUST_USE Status parse_call(Parser *p, Str name, Span first, Ast *receiver, Ast **out);

/* parse_type.c */
MUST_USE Status parse_type(Parser *p, const Type **out);

/* Whether a type's name and then a string come next, as in DATE '2026-01-01'. */
bool parser_at_typed_literal(const Parser *p);

/* parse_query.c */
MUST_USE Status parse_query(Parser *p, AstQuery **out);
bool parser_at_query(const Parser *p);
