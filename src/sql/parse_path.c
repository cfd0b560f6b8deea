/* sql/parse_path.c: Spark's path into a Variant, v:a.b[0]['c d'].
 *
 * It takes all the steps that follow, since its indexes count from 0 where a subscript's count from 1. */
#include "sql/parser.h"

static Status parse_step(Parser *p, AstKind kind, AstList *args) {
    Ast shape = {.kind = kind, .span = p->token->span}, *step;
    TRY(parser_take(p, &shape.text));
    TRY(parser_node(p, &shape, &step));
    return LIST_PUSH(p->arena, args, step);
}

static Status parse_key(Parser *p, AstList *args) {
    if (p->token->kind != TOKEN_WORD && p->token->kind != TOKEN_QUOTED_NAME) return parser_unexpected(p, "a key");
    return parse_step(p, AST_STRING, args);
}

static Status parse_bracketed(Parser *p, AstList *args) {
    TokenKind kind = p->token->kind;
    bool is_key = kind == TOKEN_STRING || (kind == TOKEN_QUOTED_NAME && p->sql.ptr[p->token->span.offset] == '"');
    if (!is_key && kind != TOKEN_NUMBER) {
        error_hint(p->error, "For a step that is computed, write v['key'][i], which counts from 1.");
        return parser_unexpected(p, "an index from 0 or a key in quotes");
    }
    TRY(parse_step(p, is_key ? AST_STRING : AST_NUMBER, args));
    return parser_expect(p, "]");
}

Status parse_variant_path(Parser *p, Span first, Ast **left) {
    Ast node = {.kind = AST_VARIANT_PATH, .span = first};
    TRY(LIST_PUSH(p->arena, &node.args, *left));
    if (!parser_at(p, "[")) TRY(parse_key(p, &node.args));
    for (;;) {
        bool is_method = parser_at(p, ".") && parser_at_ahead(p, 2, "(");
        if (parser_accept(p, "["))
            TRY(parse_bracketed(p, &node.args));
        else if (!is_method && parser_accept(p, "."))
            TRY(parse_key(p, &node.args));
        else
            break;
    }
    for (uint32_t i = 1; i < node.args.count; i++)
        if (node.args.items[i]->kind == AST_STRING) node.text = node.args.items[i]->text;
    return parser_node(p, &node, left);
}
