/* sql/parse_expr.c: operators, by precedence climbing. The precedences are PostgreSQL's. */
#include "sql/keyword.h"
#include "sql/parser.h"

typedef enum Precedence {
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_IS,
    PRECEDENCE_COMPARE,
    PRECEDENCE_MATCH, /* IN, BETWEEN, LIKE */
    PRECEDENCE_OTHER,
    PRECEDENCE_ADD,
    PRECEDENCE_MULTIPLY,
    PRECEDENCE_POWER,
    PRECEDENCE_ZONE,
    PRECEDENCE_SIGN,
    PRECEDENCE_POSTFIX,
} Precedence;

typedef struct Infix Infix;

/* Called with the operator consumed. Replaces `*left` by the whole operation, which starts at `first`. */
typedef Status InfixParser(Parser *p, const Infix *infix, Span first, Ast **left);

struct Infix {
    const char *pattern;
    Precedence precedence;
    InfixParser *parse;
    const char *function;
    CompareOp compare_op;
    bool negated;
    bool may_be_alias; /* it is an operator only if an operand follows */
};

static Status parse_from(Parser *p, Precedence lowest, Ast **out);

static Status negate_if(Parser *p, bool negated, Span first, Ast **operand) {
    return negated ? parser_node_of(p, &(Ast){.kind = AST_NOT, .span = first}, operand, 1, operand) : STATUS_OK;
}

static Status parse_junction(Parser *p, const Infix *infix, Span first, Ast **left) {
    Ast node = {.kind = infix->precedence == PRECEDENCE_AND ? AST_AND : AST_OR, .span = first};
    TRY(LIST_PUSH(p->arena, &node.args, *left));
    do {
        Ast *term;
        TRY(parse_from(p, infix->precedence + 1, &term));
        TRY(LIST_PUSH(p->arena, &node.args, term));
    } while (parser_accept(p, infix->pattern));
    return parser_node(p, &node, left);
}

static Status parse_binary(Parser *p, const Infix *infix, Span first, Ast **left) {
    Ast *args[2] = {*left};
    TRY(parse_from(p, infix->precedence + 1, &args[1]));
    Ast node = {.kind = AST_OPERATOR, .span = first, .text = str_from_c(infix->pattern), .function = infix->function};
    node.negated = infix->negated;
    return parser_node_of(p, &node, args, 2, left);
}

/* a <@ b is b @> a. */
static Status parse_contained(Parser *p, const Infix *infix, Span first, Ast **left) {
    Ast *args[2] = {NULL, *left};
    TRY(parse_from(p, infix->precedence + 1, &args[0]));
    Ast node = {.kind = AST_OPERATOR, .span = first, .text = STR("@>"), .function = infix->function};
    return parser_node_of(p, &node, args, 2, left);
}

static Status compare_with_any(Parser *p, CompareOp op, Ast *values, Span first, Ast **left) {
    bool is_query = values->kind == AST_SCALAR_QUERY;
    Ast node = {.kind = is_query ? AST_ANY : AST_ANY_ELEMENT, .span = first, .compare_op = op};
    if (is_query) node.query = values->query;
    return parser_node_of(p, &node, (Ast *[]){*left, values}, is_query ? 1 : 2, left);
}

static NO_INLINE Status parse_quantified(Parser *p, CompareOp op, bool is_all, Span first, Ast **left) {
    static const CompareOp opposites[] = {
        [COMPARE_EQUAL] = COMPARE_NOT_EQUAL,    [COMPARE_NOT_EQUAL] = COMPARE_EQUAL,
        [COMPARE_LESS] = COMPARE_GREATER_EQUAL, [COMPARE_LESS_EQUAL] = COMPARE_GREATER,
        [COMPARE_GREATER] = COMPARE_LESS_EQUAL, [COMPARE_GREATER_EQUAL] = COMPARE_LESS,
    };
    if (op >= COUNT_OF(opposites))
        return error_at(p->error, STATUS_SYNTAX, p->token[-2].span,
                        "syntax error: ANY and ALL follow only =, <>, <, <=, > and >=");
    Ast *values;
    TRY(parse_expr_or_query(p, &values));
    TRY(parser_expect(p, ")"));
    TRY(compare_with_any(p, is_all ? opposites[op] : op, values, first, left));
    return negate_if(p, is_all, first, left);
}

static Status parse_comparison(Parser *p, const Infix *infix, Span first, Ast **left) {
    bool is_all = parser_accept(p, "ALL (");
    if (is_all || parser_accept(p, "ANY (") || parser_accept(p, "SOME ("))
        return parse_quantified(p, infix->compare_op, is_all, first, left);
    Ast *args[2] = {*left};
    TRY(parse_from(p, infix->precedence + 1, &args[1]));
    Ast node = {.kind = AST_COMPARE, .span = first, .compare_op = infix->compare_op};
    return parser_node_of(p, &node, args, 2, left);
}

static Status parse_null_test(Parser *p, const Infix *infix, Span first, Ast **left) {
    return parser_node_of(p, &(Ast){.kind = AST_IS_NULL, .span = first, .negated = infix->negated}, left, 1, left);
}

static Status parse_is(Parser *p, const Infix *infix, Span first, Ast **left) {
    if (parser_accept(p, "NULL") || parser_accept(p, "UNKNOWN")) return parse_null_test(p, infix, first, left);
    if (!parser_at(p, "TRUE") && !parser_at(p, "FALSE"))
        return parser_unexpected(p, "NULL, TRUE, FALSE or DISTINCT FROM");
    Ast *args[2] = {*left};
    TRY(parser_cast(p, type_of(TYPE_BOOLEAN), first, &args[0]));
    TRY(parse_primary(p, &args[1]));
    CompareOp op = infix->negated ? COMPARE_DISTINCT : COMPARE_NOT_DISTINCT;
    return parser_node_of(p, &(Ast){.kind = AST_COMPARE, .span = first, .compare_op = op}, args, 2, left);
}

static Status parse_in_parentheses(Parser *p, Span first, Ast **left) {
    Ast node = {.kind = AST_IN, .span = first}, *item;
    TRY(LIST_PUSH(p->arena, &node.args, *left));
    if (parser_accept(p, ")")) return parser_node(p, &node, left);
    TRY(parse_expr_or_query(p, &item));
    if (item->kind == AST_SCALAR_QUERY && parser_accept(p, ")"))
        return compare_with_any(p, COMPARE_EQUAL, item, first, left);
    TRY(LIST_PUSH(p->arena, &node.args, item));
    TRY(parser_accept(p, ",") ? parse_expr_list(p, ")", &node.args) : parser_expect(p, ")"));
    return parser_node(p, &node, left);
}

static Status parse_in(Parser *p, const Infix *infix, Span first, Ast **left) {
    if (parser_accept(p, "(")) {
        TRY(parse_in_parentheses(p, first, left));
    } else {
        Ast *args[2] = {NULL, *left};
        TRY(parse_operand(p, &args[0]));
        TRY(parser_call(p, "contains", first, args, 2, left));
    }
    return negate_if(p, infix->negated, first, left);
}

static Status parse_between(Parser *p, const Infix *infix, Span first, Ast **left) {
    Ast *args[3] = {*left};
    TRY(parse_operand(p, &args[1]));
    TRY(parser_expect(p, "AND"));
    TRY(parse_operand(p, &args[2]));
    TRY(parser_node_of(p, &(Ast){.kind = AST_BETWEEN, .span = first}, args, 3, left));
    return negate_if(p, infix->negated, first, left);
}

static Status parse_like(Parser *p, const Infix *infix, Span first, Ast **left) {
    Ast *args[3] = {*left};
    TRY(parse_operand(p, &args[1]));
    if (parser_accept(p, "ESCAPE")) {
        TRY(parse_operand(p, &args[2]));
        TRY(parser_call(p, infix->function, first, args, 3, left));
        return negate_if(p, infix->negated, first, left);
    }
    static const char *const symbols[2][2] = {{"~~", "!~~"}, {"~~*", "!~~*"}};
    Ast node = {.kind = AST_OPERATOR, .span = first, .negated = infix->negated, .function = infix->function};
    node.text = str_from_c(symbols[strcmp(infix->function, "ilike") == 0][infix->negated]);
    return parser_node_of(p, &node, args, 2, left);
}

static Status parse_regular_match(Parser *p, const Infix *infix, Span first, Ast **left) {
    Ast *args[3] = {*left};
    TRY(parse_operand(p, &args[1]));
    bool ignores_case = strchr(infix->pattern, '*');
    if (ignores_case) TRY(parser_node(p, &(Ast){.kind = AST_STRING, .span = first, .text = STR("i")}, &args[2]));
    TRY(parser_call(p, infix->function, first, args, 2 + ignores_case, left));
    return negate_if(p, infix->negated, first, left);
}

static Status parse_time_zone(Parser *p, const Infix *infix, Span first, Ast **left) {
    Ast *args[2] = {NULL, *left};
    TRY(parse_from(p, infix->precedence + 1, &args[0]));
    return parser_call(p, "timezone", first, args, 2, left);
}

static Status parse_postfix_cast(Parser *p, const Infix *infix, Span first, Ast **left) {
    (void)infix;
    const Type *type;
    TRY(parse_type(p, &type));
    return parser_cast(p, type, first, left);
}

static Status parse_bound(Parser *p, bool is_omitted, Ast **out) {
    if (is_omitted) return parser_node(p, &(Ast){.kind = AST_OMITTED, .span = p->token->span}, out);
    return parse_expr_before_colon(p, out);
}

static Status parse_subscript(Parser *p, const Infix *infix, Span first, Ast **left) {
    (void)infix;
    Ast *args[4] = {*left};
    uint32_t count = 1;
    TRY(parse_bound(p, parser_at(p, ":") || parser_at(p, "::"), &args[count++]));
    if (parser_accept(p, "::")) {
        args[count++] = args[1];
        TRY(parse_expr(p, &args[count++]));
    } else if (parser_accept(p, ":")) {
        if (parser_at(p, "- :")) p->token++; /* DuckDB's way to leave out the end before a step */
        TRY(parse_bound(p, parser_at(p, ":") || parser_at(p, "]"), &args[count++]));
        if (parser_accept(p, ":")) TRY(parse_expr(p, &args[count++]));
    }
    TRY(parser_expect(p, "]"));
    return parser_node_of(p, &(Ast){.kind = count > 2 ? AST_SLICE : AST_SUBSCRIPT, .span = first}, args, count, left);
}

static Status parse_dot(Parser *p, const Infix *infix, Span first, Ast **left) {
    (void)infix;
    if (parser_accept(p, "*")) return parser_node_of(p, &(Ast){.kind = AST_STAR, .span = first}, left, 1, left);
    Ast node = {.kind = AST_DOT, .span = first};
    TRY(parser_take_label(p, &node.text));
    if (parser_accept(p, "(")) return parse_call(p, node.text, first, *left, left);
    return parser_node_of(p, &node, left, 1, left);
}

static Status parse_colon(Parser *p, const Infix *infix, Span first, Ast **left) {
    (void)infix;
    return parse_variant_path(p, first, left);
}

/* A pattern comes before those that are a prefix of it. */
static const Infix infixes[] = {
    {"OR", PRECEDENCE_OR, .parse = parse_junction},
    {"AND", PRECEDENCE_AND, .parse = parse_junction},
    {"IS DISTINCT FROM", PRECEDENCE_IS, parse_comparison, .compare_op = COMPARE_DISTINCT},
    {"IS NOT DISTINCT FROM", PRECEDENCE_IS, parse_comparison, .compare_op = COMPARE_NOT_DISTINCT},
    {"IS NOT", PRECEDENCE_IS, parse_is, .negated = true},
    {"IS", PRECEDENCE_IS, .parse = parse_is},
    {"ISNULL", PRECEDENCE_IS, .parse = parse_null_test},
    {"NOTNULL", PRECEDENCE_IS, parse_null_test, .negated = true},
    {"NOT NULL", PRECEDENCE_IS, parse_null_test, .negated = true},
    {"=", PRECEDENCE_COMPARE, parse_comparison, .compare_op = COMPARE_EQUAL},
    {"==", PRECEDENCE_COMPARE, parse_comparison, .compare_op = COMPARE_EQUAL},
    {"<>", PRECEDENCE_COMPARE, parse_comparison, .compare_op = COMPARE_NOT_EQUAL},
    {"!=", PRECEDENCE_COMPARE, parse_comparison, .compare_op = COMPARE_NOT_EQUAL},
    {"<", PRECEDENCE_COMPARE, parse_comparison, .compare_op = COMPARE_LESS},
    {"<=", PRECEDENCE_COMPARE, parse_comparison, .compare_op = COMPARE_LESS_EQUAL},
    {">", PRECEDENCE_COMPARE, parse_comparison, .compare_op = COMPARE_GREATER},
    {">=", PRECEDENCE_COMPARE, parse_comparison, .compare_op = COMPARE_GREATER_EQUAL},
    {"<=>", PRECEDENCE_COMPARE, parse_comparison, .compare_op = COMPARE_NOT_DISTINCT},
    {"IN", PRECEDENCE_MATCH, .parse = parse_in},
    {"NOT IN", PRECEDENCE_MATCH, parse_in, .negated = true},
    {"BETWEEN", PRECEDENCE_MATCH, .parse = parse_between},
    {"NOT BETWEEN", PRECEDENCE_MATCH, parse_between, .negated = true},
    {"LIKE", PRECEDENCE_MATCH, parse_like, .function = "like"},
    {"NOT LIKE", PRECEDENCE_MATCH, parse_like, .function = "like", .negated = true},
    {"ILIKE", PRECEDENCE_MATCH, parse_like, .function = "ilike"},
    {"NOT ILIKE", PRECEDENCE_MATCH, parse_like, .function = "ilike", .negated = true},
    {"~~", PRECEDENCE_MATCH, parse_binary, .function = "like"},
    {"!~~", PRECEDENCE_MATCH, parse_binary, .function = "like", .negated = true},
    {"~~*", PRECEDENCE_MATCH, parse_binary, .function = "ilike"},
    {"!~~*", PRECEDENCE_MATCH, parse_binary, .function = "ilike", .negated = true},
    {"~", PRECEDENCE_MATCH, parse_regular_match, .function = "regexp_matches"},
    {"!~", PRECEDENCE_MATCH, parse_regular_match, .function = "regexp_matches", .negated = true},
    {"~*", PRECEDENCE_MATCH, parse_regular_match, .function = "regexp_matches"},
    {"!~*", PRECEDENCE_MATCH, parse_regular_match, .function = "regexp_matches", .negated = true},
    {"RLIKE", PRECEDENCE_MATCH, parse_regular_match, .function = "regexp_matches", .may_be_alias = true},
    {"NOT RLIKE", PRECEDENCE_MATCH, parse_regular_match, .function = "regexp_matches", .negated = true},
    {"REGEXP", PRECEDENCE_MATCH, parse_regular_match, .function = "regexp_matches", .may_be_alias = true},
    {"NOT REGEXP", PRECEDENCE_MATCH, parse_regular_match, .function = "regexp_matches", .negated = true},
    {"SIMILAR TO", PRECEDENCE_MATCH, parse_regular_match, .function = "regexp_full_match"},
    {"NOT SIMILAR TO", PRECEDENCE_MATCH, parse_regular_match, .function = "regexp_full_match", .negated = true},
    {"||", PRECEDENCE_OTHER, parse_binary, .function = "||"},
    {"&&", PRECEDENCE_OTHER, parse_binary, .function = "list_has_any"},
    {"@>", PRECEDENCE_OTHER, parse_binary, .function = "list_has_all"},
    {"<@", PRECEDENCE_OTHER, parse_contained, .function = "list_has_all"},
    {"<->", PRECEDENCE_OTHER, parse_binary, .function = "list_distance"},
    {"&", PRECEDENCE_OTHER, parse_binary, .function = "&"},
    {"|", PRECEDENCE_OTHER, parse_binary, .function = "|"},
    {"<<", PRECEDENCE_OTHER, parse_binary, .function = "<<"},
    {">>", PRECEDENCE_OTHER, parse_binary, .function = ">>"},
    {"+", PRECEDENCE_ADD, parse_binary, .function = "+"},
    {"-", PRECEDENCE_ADD, parse_binary, .function = "-"},
    {"*", PRECEDENCE_MULTIPLY, parse_binary, .function = "*"},
    {"/", PRECEDENCE_MULTIPLY, parse_binary, .function = "/"},
    {"//", PRECEDENCE_MULTIPLY, parse_binary, .function = "//"},
    {"%", PRECEDENCE_MULTIPLY, parse_binary, .function = "%"},
    {"**", PRECEDENCE_POWER, parse_binary, .function = "**"},
    {"^", PRECEDENCE_POWER, parse_binary, .function = "**"},
    {"AT TIME ZONE", PRECEDENCE_ZONE, .parse = parse_time_zone},
    {"::", PRECEDENCE_POSTFIX, .parse = parse_postfix_cast},
    {"[", PRECEDENCE_POSTFIX, .parse = parse_subscript},
    {".", PRECEDENCE_POSTFIX, .parse = parse_dot},
    {":", PRECEDENCE_POSTFIX, .parse = parse_colon},
};

static const Refusal refused_infixes[] = {
    {"COLLATE", "collations"},
    {"GLOB", "GLOB patterns"},
    {"->", "JSON operators, and lambdas outside the functions that take one,"},
    {0},
};

static bool operand_follows(const Parser *p) {
    const Token *token = parser_peek(p, 1);
    if (token->kind == TOKEN_SYMBOL) return parser_at_ahead(p, 1, "(");
    if (token->kind != TOKEN_WORD) return token->kind != TOKEN_END;
    return keyword_reservation(parser_token_text(p, token)) != RESERVED_ALWAYS || parser_at_ahead(p, 1, "CASE") ||
           parser_at_ahead(p, 1, "CAST") || parser_at_ahead(p, 1, "NULL");
}

static const Infix *find_infix(const Parser *p) {
    if (p->ends_at_colon && parser_at(p, ":")) return NULL;
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        if (parser_at(p, infixes[i].pattern) && (!infixes[i].may_be_alias || operand_follows(p))) return &infixes[i];
    return NULL;
}

static Status parse_prefixed(Parser *p, Ast **out) {
    static const char *const symbols[] = {"-", "+", "~"};
    Span first = p->token->span;
    if (parser_accept(p, "NOT")) {
        TRY(parse_from(p, PRECEDENCE_NOT, out));
        return negate_if(p, true, first, out);
    }
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        const char *symbol = symbols[i];
        if (!parser_accept(p, symbol)) continue;
        TRY(parse_from(p, *symbol == '~' ? PRECEDENCE_OTHER + 1 : PRECEDENCE_SIGN, out));
        if (*symbol == '-' && (*out)->kind == AST_NUMBER) { /* the sign takes part in choosing the literal's type */
            (*out)->negated = !(*out)->negated;
            (*out)->span = parser_span_from(p, first);
            return STATUS_OK;
        }
        Ast node = {.kind = AST_OPERATOR, .span = first, .text = str_from_c(symbol), .function = symbol};
        return parser_node_of(p, &node, out, 1, out);
    }
    return parse_primary(p, out);
}

static Status parse_from(Parser *p, Precedence lowest, Ast **out) {
    TRY(parser_descend(p));
    Span first = p->token->span;
    TRY(parse_prefixed(p, out));
    const Infix *previous = NULL;
    /* The test for a comma spares long lists the search for an operator. */
    while ((*out)->kind != AST_STAR && !parser_at(p, ",")) {
        const Infix *infix = find_infix(p);
        if (!infix) TRY(parser_refuse(p, refused_infixes));
        if (!infix || infix->precedence < lowest) break;
        if (previous && previous->precedence == PRECEDENCE_COMPARE && infix->precedence == PRECEDENCE_COMPARE) {
            error_hint(p->error, "Join the comparisons with AND, or use BETWEEN.");
            return error_at(p->error, STATUS_SYNTAX, p->token->span, "syntax error: comparisons cannot be chained");
        }
        TRY(parser_expect(p, infix->pattern));
        TRY(infix->parse(p, infix, first, out));
        previous = infix;
    }
    parser_ascend(p);
    return STATUS_OK;
}

static Status parse_whole(Parser *p, bool ends_at_colon, Ast **out) {
    bool outer = p->ends_at_colon;
    p->ends_at_colon = ends_at_colon;
    Status status = parse_from(p, PRECEDENCE_OR, out);
    p->ends_at_colon = outer;
    return status;
}

Status parse_expr(Parser *p, Ast **out) { return parse_whole(p, false, out); }

Status parse_expr_before_colon(Parser *p, Ast **out) { return parse_whole(p, true, out); }

Status parse_operand(Parser *p, Ast **out) { return parse_from(p, PRECEDENCE_OTHER, out); }

Status parse_expr_into(Parser *p, AstList *list) {
    Ast *item;
    TRY(parse_expr(p, &item));
    return LIST_PUSH(p->arena, list, item);
}

Status parse_expr_list(Parser *p, const char *closer, AstList *list) {
    while (!parser_at(p, closer)) {
        TRY(parse_expr_into(p, list));
        if (!parser_accept(p, ",")) break;
    }
    return parser_expect(p, closer);
}
