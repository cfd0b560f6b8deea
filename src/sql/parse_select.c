/* sql/parse_select.c: the clauses of one SELECT. */
#include "sql/parser.h"

static Status add_star(Parser *p, Span span, AstSelect *select) {
    Ast *star;
    TRY(ARENA_COPY(p->arena, (&(Ast){.kind = AST_STAR, .span = p->place.length ? p->place : span}), 1, &star));
    return LIST_PUSH(p->arena, &select->items, star);
}

Status parser_select_all_from(Parser *p, AstTable *table, AstQuery **out) {
    TRY(parser_new_query(p, AST_QUERY_SELECT, table->span, out));
    (*out)->depth = table->depth;
    (*out)->select.from = table;
    return add_star(p, table->span, &(*out)->select);
}

/* One item, or several in parentheses. */
static Status parse_star_option(Parser *p, bool takes_names, bool takes_labels, AstList *list) {
    bool parenthesized = parser_accept(p, "(");
    do {
        TRY(parse_expr_into(p, list));
        Ast *item = list->items[list->count - 1];
        bool is_name = item->kind == AST_NAME || (item->kind == AST_DOT && item->args.items[0]->kind == AST_NAME);
        if (takes_names && !is_name)
            return error_at(p->error, STATUS_SYNTAX, item->span, "syntax error: expected the name of a column");
        if (takes_labels) TRY(parser_expect(p, "AS"));
        if (takes_labels) TRY(parser_take_label(p, &item->label));
    } while (parenthesized && parser_accept_list_comma(p));
    return parenthesized ? parser_expect(p, ")") : STATUS_OK;
}

static NO_INLINE Status parse_star_options(Parser *p, Ast *star) {
    AstStarOptions options = {0};
    bool is_spark_except = parser_at(p, "EXCEPT (") && !parser_at_subquery(p, 2) && !parser_at_ahead(p, 2, "(");
    if (parser_accept(p, is_spark_except ? "EXCEPT" : "EXCLUDE"))
        TRY(parse_star_option(p, true, false, &options.excluded));
    if (parser_accept(p, "REPLACE")) TRY(parse_star_option(p, false, true, &options.replacements));
    if (parser_accept(p, "RENAME")) TRY(parse_star_option(p, true, true, &options.renamed));
    if (!options.excluded.count && !options.replacements.count && !options.renamed.count) return STATUS_OK;
    return ARENA_COPY(p->arena, &options, 1, &star->star_options);
}

/* A call may give several columns, as in posexplode(l) AS (p, x). */
static Status parse_item_names(Parser *p, Ast *item) {
    if (item->kind != AST_CALL || !parser_at(p, "AS (")) return parser_take_alias(p, &item->label);
    TRY(parser_expect(p, "AS"));
    return parser_take_column_names(p, &item->call.column_aliases);
}

static Status parse_select_list(Parser *p, AstSelect *select) {
    TRY(parse_hints(p, &select->hints));
    select->distinct = parser_accept(p, "DISTINCT");
    if (!select->distinct) parser_accept(p, "ALL");
    if (select->distinct && parser_accept(p, "ON")) {
        TRY(parser_expect(p, "("));
        if (parser_at(p, ")")) return parser_unexpected(p, "an expression");
        TRY(parse_expr_list(p, ")", &select->distinct_on));
    }
    do {
        Ast *item;
        TRY(parse_expr(p, &item));
        TRY(item->kind == AST_STAR ? parse_star_options(p, item) : parse_item_names(p, item));
        TRY(LIST_PUSH(p->arena, &select->items, item));
    } while (parser_accept_list_comma(p));
    return STATUS_OK;
}

Status parse_select(Parser *p, Span first, AstQuery **out) {
    TRY(parser_new_query(p, AST_QUERY_SELECT, first, out));
    AstSelect *select = &(*out)->select;
    if (parser_accept(p, "FROM")) {
        TRY(parse_from_clause(p, &select->from));
        TRY(parser_accept(p, "SELECT") ? parse_select_list(p, select) : add_star(p, first, select));
    } else {
        TRY(parser_expect(p, "SELECT"));
        TRY(parse_select_list(p, select));
        if (parser_accept(p, "FROM")) TRY(parse_from_clause(p, &select->from));
    }
    if (parser_accept(p, "WHERE")) TRY(parse_expr(p, &select->where));
    if (parser_accept(p, "GROUP")) {
        TRY(parser_expect(p, "BY"));
        TRY(parse_group_by(p, select));
    }
    if (parser_accept(p, "HAVING")) TRY(parse_expr(p, &select->having));
    if (parser_accept(p, "WINDOW")) TRY(parse_window_clause(p, &select->windows));
    if (parser_accept(p, "QUALIFY")) TRY(parse_expr(p, &select->qualify));
    if (parser_accept(p, "WINDOW")) TRY(parse_window_clause(p, &select->windows));
    return STATUS_OK;
}

Status parse_order_by(Parser *p, bool allows_all, AstOrderList *list) {
    TRY(parser_expect(p, "BY"));
    AstOrder order;
    do {
        order = (AstOrder){0};
        bool all = allows_all && !list->count && (parser_accept(p, "ALL") || parser_accept(p, "*"));
        if (!all) TRY(parse_expr(p, &order.expr));
        order.descending = parser_accept(p, "DESC");
        order.states_direction = order.descending || parser_accept(p, "ASC");
        order.states_nulls = parser_accept(p, "NULLS");
        if (order.states_nulls) {
            order.nulls_first = parser_accept(p, "FIRST");
            if (!order.nulls_first && !parser_accept(p, "LAST")) return parser_unexpected(p, "FIRST or LAST");
        }
        TRY(LIST_PUSH(p->arena, list, order));
    } while (order.expr && parser_accept_list_comma(p));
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

Status parse_limit(Parser *p, AstSelect *select) {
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
