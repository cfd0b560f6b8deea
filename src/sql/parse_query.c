/* sql/parse_query.c: SELECT, VALUES and DESCRIBE, and what stands in FROM. */
#include "sql/keyword.h"
#include "sql/parser.h"

static const Refusal refused_after_table[] = {
    {"JOIN", "joins"},
    {"INNER", "joins"},
    {"LEFT", "joins"},
    {"RIGHT", "joins"},
    {"FULL", "joins"},
    {"CROSS", "joins"},
    {"NATURAL", "joins"},
    {"SEMI", "joins"},
    {"ANTI", "joins"},
    {"ASOF", "joins"},
    {"POSITIONAL", "joins"},
    {"LATERAL", "lateral views"},
    {"TABLESAMPLE", "samples"},
    {"USING SAMPLE", "samples"},
    {"PIVOT", "pivots"},
    {"UNPIVOT", "pivots"},
    {0},
};

static const Refusal refused_after_query[] = {
    {"UNION", "set operations (UNION)"},
    {"INTERSECT", "set operations (INTERSECT)"},
    {"EXCEPT", "set operations (EXCEPT)"},
    {"WINDOW", "window functions"},
    {"QUALIFY", "QUALIFY clauses"},
    {"USING SAMPLE", "samples"},
    {0},
};

static const Refusal refused_after_star[] = {
    {"EXCLUDE", "stars with EXCLUDE"},
    {"EXCEPT (", "stars with EXCEPT"},
    {"REPLACE", "stars with REPLACE"},
    {"RENAME", "stars with RENAME"},
    {0},
};

static const Refusal refused_in_group_by[] = {
    {"GROUPING SETS", "grouping sets"},    {"ROLLUP (", "grouping sets (ROLLUP)"},
    {"CUBE (", "grouping sets (CUBE)"},    {"WITH ROLLUP", "grouping sets (ROLLUP)"},
    {"WITH CUBE", "grouping sets (CUBE)"}, {0},
};

static bool at_any(const Parser *p, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (parser_at(p, patterns[i])) return true;
    return false;
}

bool parser_at_query(const Parser *p) {
    static const char *const starts[] = {"SELECT", "FROM", "VALUES", "DESCRIBE", "DESC", "WITH", "("};
    return at_any(p, starts, COUNT_OF(starts));
}

/* Whether a clause's list goes on: a comma may also trail it. */
static bool accept_list_comma(Parser *p) {
    static const char *const followers[] = {")",      "FROM",      "SELECT", "WHERE",  "GROUP BY",
                                            "HAVING", "ORDER BY",  "LIMIT",  "OFFSET", "FETCH",
                                            "UNION",  "INTERSECT", "EXCEPT", "WINDOW", "QUALIFY"};
    return parser_accept(p, ",") && p->token->kind != TOKEN_END && !at_any(p, followers, COUNT_OF(followers));
}

/* Leaves `*out` as it is when there is no alias. */
static Status parse_alias(Parser *p, Str *out) {
    TokenKind kind = p->token->kind;
    bool bare = kind == TOKEN_QUOTED_NAME || (kind == TOKEN_STRING && p->token[-1].kind != TOKEN_STRING) ||
                (kind == TOKEN_WORD && keyword_reservation(parser_token_text(p, p->token)) == RESERVED_NOWHERE);
    return bare || parser_accept(p, "AS") ? parser_take_label(p, out) : STATUS_OK;
}

static Status new_query(Parser *p, AstQueryKind kind, Span first, AstQuery **out) {
    return ARENA_COPY(p->arena, (&(AstQuery){.kind = kind, .span = first}), 1, out);
}

static Status add_star(Parser *p, Span span, AstSelect *select) {
    Ast *star;
    TRY(ARENA_COPY(p->arena, (&(Ast){.kind = AST_STAR, .span = span}), 1, &star));
    return LIST_PUSH(p->arena, &select->items, star);
}

static Status select_all_from(Parser *p, const AstTable *table, AstQuery **out) {
    TRY(new_query(p, AST_QUERY_SELECT, table->span, out));
    TRY(ARENA_COPY(p->arena, table, 1, &(*out)->select.from));
    return add_star(p, table->span, &(*out)->select);
}

/* Spark lets a row of one value go without parentheses. */
static Status parse_values(Parser *p, Span first, AstQuery **out) {
    TRY(new_query(p, AST_QUERY_VALUES, first, out));
    AstList *cells = &(*out)->values.cells;
    do {
        Span row = p->token->span;
        uint32_t before = cells->count;
        bool parenthesized = parser_accept(p, "(");
        if (parser_at(p, ")")) return parser_unexpected(p, "an expression");
        TRY(parenthesized ? parse_expr_list(p, ")", cells) : parse_expr_into(p, cells));
        uint32_t width = cells->count - before;
        if (!before) (*out)->values.column_count = width;
        if (width != (*out)->values.column_count)
            return error_at(p->error, STATUS_SYNTAX, parser_span_from(p, row),
                            "the rows of VALUES differ in length: the first has %u and this one %u",
                            (*out)->values.column_count, width);
    } while (accept_list_comma(p));
    return STATUS_OK;
}

/* A file's name may go without quotes, as in FROM events.parquet. */
static Status parse_table_name(Parser *p, Str *out) {
    Text name = {.arena = p->arena};
    do {
        Str part;
        TRY(parser_take_label(p, &part));
        if (name.len) text_add_char(&name, '.');
        text_add(&name, part);
    } while (parser_accept(p, "."));
    return text_finish(&name, out);
}

static Status parse_table_body(Parser *p, AstTable *table) {
    Span first = p->token->span;
    if (parser_accept(p, "(")) {
        table->kind = AST_TABLE_QUERY;
        TRY(parse_query(p, &table->query));
        return parser_expect(p, ")");
    }
    if (parser_accept(p, "VALUES")) {
        table->kind = AST_TABLE_QUERY;
        return parse_values(p, first, &table->query);
    }
    bool is_spark_path = parser_peek(p, 2)->kind == TOKEN_QUOTED_NAME && parser_accept(p, "PARQUET .");
    if (is_spark_path || p->token->kind == TOKEN_STRING) {
        table->kind = AST_TABLE_PATH;
        return parser_take(p, &table->name);
    }
    if (!parser_at_name(p)) return parser_unexpected(p, "a file in single quotes, a table function or a subquery");
    TRY(parse_table_name(p, &table->name));
    if (parser_at(p, "/")) {
        error_hint(p->error, "Put a path in single quotes.");
        return parser_unexpected(p, "the end of the table's name");
    }
    table->kind = parser_accept(p, "(") ? AST_TABLE_FUNCTION : AST_TABLE_NAME;
    return table->kind == AST_TABLE_FUNCTION ? parse_arguments(p, &table->args) : STATUS_OK;
}

static Status parse_table(Parser *p, AstTable *table) {
    Span first = p->token->span;
    TRY(parse_table_body(p, table));
    table->span = parser_span_from(p, first);
    TRY(parse_alias(p, &table->alias));
    if (!table->alias.len || !parser_accept(p, "(")) return STATUS_OK;
    do {
        Str name;
        TRY(parser_take_label(p, &name));
        TRY(LIST_PUSH(p->arena, &table->column_aliases, name));
    } while (accept_list_comma(p));
    return parser_expect(p, ")");
}

static Status parse_from_clause(Parser *p, AstSelect *select) {
    TRY(ARENA_NEW(p->arena, &select->from));
    TRY(parse_table(p, select->from));
    if (accept_list_comma(p)) return parser_unsupported(p, "joins");
    return parser_refuse(p, refused_after_table);
}

static Status parse_select_list(Parser *p, AstSelect *select) {
    if (parser_at(p, "DISTINCT ON")) return parser_unsupported(p, "DISTINCT ON clauses");
    select->distinct = parser_accept(p, "DISTINCT");
    if (!select->distinct) parser_accept(p, "ALL");
    do {
        Ast *item;
        TRY(parse_expr(p, &item));
        TRY(item->kind == AST_STAR ? parser_refuse(p, refused_after_star) : parse_alias(p, &item->label));
        TRY(LIST_PUSH(p->arena, &select->items, item));
    } while (accept_list_comma(p));
    return STATUS_OK;
}

static Status parse_group_by(Parser *p, AstSelect *select) {
    select->has_group_by = true;
    select->group_by_all = parser_accept(p, "ALL") || parser_accept(p, "*");
    if (select->group_by_all) return STATUS_OK;
    do {
        if (parser_accept(p, "( )")) continue;
        TRY(parser_refuse(p, refused_in_group_by));
        bool parenthesized = parser_at(p, "(");
        Ast *key;
        TRY(parse_expr(p, &key));
        /* GROUP BY (a, b) has two keys. */
        bool is_tuple = parenthesized && key->kind == AST_CALL && str_equal(key->text, STR("row"));
        for (uint32_t i = 0; i < (is_tuple ? key->args.count : 1); i++)
            TRY(LIST_PUSH(p->arena, &select->group_by, is_tuple ? key->args.items[i] : key));
    } while (accept_list_comma(p));
    return parser_refuse(p, refused_in_group_by);
}

static Status parse_select(Parser *p, Span first, AstQuery **out) {
    TRY(new_query(p, AST_QUERY_SELECT, first, out));
    AstSelect *select = &(*out)->select;
    if (parser_accept(p, "FROM")) {
        TRY(parse_from_clause(p, select));
        TRY(parser_accept(p, "SELECT") ? parse_select_list(p, select) : add_star(p, first, select));
    } else {
        TRY(parser_expect(p, "SELECT"));
        TRY(parse_select_list(p, select));
        if (parser_accept(p, "FROM")) TRY(parse_from_clause(p, select));
    }
    if (parser_accept(p, "WHERE")) TRY(parse_expr(p, &select->where));
    if (parser_accept(p, "GROUP")) {
        TRY(parser_expect(p, "BY"));
        TRY(parse_group_by(p, select));
    }
    return parser_accept(p, "HAVING") ? parse_expr(p, &select->having) : STATUS_OK;
}

static Status parse_order_by(Parser *p, AstSelect *select) {
    TRY(parser_expect(p, "BY"));
    AstOrder order;
    do {
        order = (AstOrder){0};
        bool all = !select->order_by.count && (parser_accept(p, "ALL") || parser_accept(p, "*"));
        if (!all) TRY(parse_expr(p, &order.expr));
        order.descending = parser_accept(p, "DESC");
        if (!order.descending) parser_accept(p, "ASC");
        if (parser_accept(p, "NULLS")) {
            order.nulls_first = parser_accept(p, "FIRST");
            if (!order.nulls_first && !parser_accept(p, "LAST")) return parser_unexpected(p, "FIRST or LAST");
        }
        TRY(LIST_PUSH(p->arena, &select->order_by, order));
    } while (order.expr && accept_list_comma(p));
    return STATUS_OK;
}

static bool accept_rows(Parser *p) { return parser_accept(p, "ROWS") || parser_accept(p, "ROW"); }

static Status parse_offset(Parser *p, AstSelect *select) {
    if (select->offset || !parser_accept(p, "OFFSET")) return STATUS_OK;
    TRY(parse_expr(p, &select->offset));
    accept_rows(p);
    return STATUS_OK;
}

static Status parse_fetch(Parser *p, Span first, AstSelect *select) {
    if (!parser_accept(p, "FIRST") && !parser_accept(p, "NEXT")) return parser_unexpected(p, "FIRST or NEXT");
    if (accept_rows(p)) {
        TRY(parser_node(p, &(Ast){.kind = AST_NUMBER, .span = first, .text = STR("1")}, &select->limit));
    } else {
        TRY(parse_expr(p, &select->limit));
        if (!accept_rows(p)) return parser_unexpected(p, "ROWS");
    }
    if (parser_at(p, "WITH TIES")) return parser_unsupported(p, "limits WITH TIES");
    return parser_expect(p, "ONLY");
}

static Status parse_limit(Parser *p, AstSelect *select) {
    TRY(parse_offset(p, select));
    Span first = p->token->span;
    if (parser_accept(p, "FETCH")) {
        TRY(parse_fetch(p, first, select));
    } else if (parser_accept(p, "LIMIT") && !parser_accept(p, "ALL")) {
        TRY(parse_expr(p, &select->limit));
        if (!select->offset && parser_accept(p, ",")) {
            select->offset = select->limit;
            TRY(parse_expr(p, &select->limit));
        }
    }
    return parse_offset(p, select);
}

static Status parse_describe(Parser *p, Span first, AstQuery **out) {
    TRY(new_query(p, AST_QUERY_DESCRIBE, first, out));
    if (parser_at_query(p)) return parse_query(p, &(*out)->described);
    AstTable table = {0};
    parser_accept(p, "TABLE");
    TRY(parse_table(p, &table));
    return select_all_from(p, &table, &(*out)->described);
}

static Status parse_query_body(Parser *p, AstQuery **out) {
    Span first = p->token->span;
    if (parser_at(p, "WITH")) return parser_unsupported(p, "common table expressions (WITH)");
    if (parser_accept(p, "VALUES")) return parse_values(p, first, out);
    if (parser_accept(p, "DESCRIBE") || parser_accept(p, "DESC")) return parse_describe(p, first, out);
    if (!parser_accept(p, "(")) return parse_select(p, first, out);
    TRY(parse_query(p, out));
    return parser_expect(p, ")");
}

Status parse_query(Parser *p, AstQuery **out) {
    static const char *const modifiers[] = {"ORDER", "LIMIT", "OFFSET", "FETCH"};
    TRY(parser_descend(p));
    Span first = p->token->span;
    bool is_select = parser_at(p, "SELECT") || parser_at(p, "FROM");
    TRY(parse_query_body(p, out));
    (*out)->span = parser_span_from(p, first);
    if (at_any(p, modifiers, COUNT_OF(modifiers))) {
        if (!is_select)
            TRY(select_all_from(p, &(AstTable){.kind = AST_TABLE_QUERY, .span = (*out)->span, .query = *out}, out));
        if (parser_accept(p, "ORDER")) TRY(parse_order_by(p, &(*out)->select));
        TRY(parse_limit(p, &(*out)->select));
    }
    parser_ascend(p);
    return parser_refuse(p, refused_after_query);
}
