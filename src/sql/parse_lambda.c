#include "sql/parse_lambda.h"

#include "base/limits.h"
#include "function/lambda_form.h"

/* A copy of the parser, moved past the names that come next. False if there are none. */
static bool skip_names(Parser *ahead) {
    do {
        if (!parser_at_name(ahead)) return false;
        ahead->token++;
    } while (parser_accept(ahead, ","));
    return true;
}

static bool at_keyword_form(const Parser *p) {
    if (!parser_at(p, "LAMBDA")) return false;
    Parser ahead = *p;
    ahead.token++;
    return skip_names(&ahead) && parser_at(&ahead, ":");
}

static bool at_arrow_form(const Parser *p) {
    if (!parser_at(p, "(")) return parser_at_ahead(p, 1, "->") && parser_at_name(p);
    Parser ahead = *p;
    ahead.token++;
    return skip_names(&ahead) && parser_at(&ahead, ") ->");
}

NO_INLINE bool parser_at_lambda(const Parser *p, Str function, uint32_t position) {
    if (at_keyword_form(p)) return true;
    const LambdaForm *form = at_arrow_form(p) ? lambda_form_of(scalar_function_find(function)) : NULL;
    return form && lambda_form_takes_lambda(form) && (position || form->may_lead);
}

static NO_INLINE Status parse_parameters(Parser *p, AstList *names) {
    do {
        if (!parser_at_name(p)) return parser_unexpected(p, "a name");
        Ast shape = {.kind = AST_NAME, .span = p->token->span}, *name;
        TRY(parser_take(p, &shape.text));
        TRY(parser_node(p, &shape, &name));
        TRY(LIST_PUSH(p->arena, names, name));
    } while (parser_accept(p, ","));
    return STATUS_OK;
}

static NO_INLINE Status new_lambda(Parser *p, Span first, const AstList *names, Ast *body, Ast **out) {
    Ast node = {.kind = AST_LAMBDA, .span = first};
    for (uint32_t i = 0; i < names->count; i++) TRY(LIST_PUSH(p->arena, &node.args, names->items[i]));
    TRY(LIST_PUSH(p->arena, &node.args, body));
    return parser_node(p, &node, out);
}

Status parse_lambda(Parser *p, Ast **out) {
    Span first = p->token->span;
    const char *closer = "->";
    if (at_keyword_form(p) && parser_accept(p, "LAMBDA"))
        closer = ":";
    else if (parser_accept(p, "("))
        closer = ") ->";
    AstList names = {0};
    TRY(parse_parameters(p, &names));
    TRY(parser_expect(p, closer));
    TRY(parse_expr(p, out));
    return new_lambda(p, first, &names, *out, out);
}

/* Replace `*list` by function(list, lambda names: body). */
static Status apply(Parser *p, const char *function, Span first, const AstList *names, Ast *body, Ast **list) {
    Ast *args[2] = {*list};
    TRY(new_lambda(p, body->span, names, body, &args[1]));
    return parser_call(p, function, first, args, 2, list);
}

/* Filtering first would change the positions, so each element gives a list of one value, or NULL, to be flattened. */
static NO_INLINE Status apply_where_numbered(Parser *p, Span first, const AstList *names, Ast *condition, Ast *value,
                                             Ast **list) {
    Ast *branches[3] = {condition};
    TRY(parser_call(p, "list_value", value->span, &value, 1, &branches[1]));
    TRY(parser_node(p, &(Ast){.kind = AST_NULL, .span = first}, &branches[2]));
    TRY(parser_node_of(p, &(Ast){.kind = AST_CASE, .span = first}, branches, 3, &value));
    TRY(apply(p, "list_apply", first, names, value, list));
    return parser_call(p, "flatten", first, list, 1, list);
}

Status parse_comprehension(Parser *p, Span first, Ast *value, Ast **out) {
    AstList names = {0};
    Ast *condition = NULL;
    TRY(parse_parameters(p, &names));
    TRY(parser_expect(p, "IN"));
    TRY(parse_expr(p, out));
    if (parser_accept(p, "IF")) TRY(parse_expr(p, &condition));
    TRY(parser_expect(p, "]"));
    if (condition && names.count > 1) return apply_where_numbered(p, first, &names, condition, value, out);
    if (condition) TRY(apply(p, "list_filter", first, &names, condition, out));
    return apply(p, "list_apply", first, &names, value, out);
}

static Status parse_whole_text(Parser *p, Ast **out) {
    TRY(parser_read_text(p, "one expression"));
    TRY(parse_expr(p, out));
    return p->token->kind == TOKEN_END ? STATUS_OK : parser_unexpected(p, "the end of the text");
}

Status sql_parse_expression(Arena *arena, Error *error, Str text, Span place, Ast **out) {
    if (text.len > LIMIT_SQL_BYTES)
        return error_at(error, STATUS_LIMIT, place, "the SQL text exceeds the limit of %u MB", LIMIT_SQL_BYTES >> 20);
    Status status = parse_whole_text(&(Parser){.arena = arena, .error = error, .sql = text, .place = place}, out);
    if (status != STATUS_OK) error->span = place;
    return status;
}
