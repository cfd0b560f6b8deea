/* sql/parse_group_by.c: what follows GROUP BY. ROLLUP, CUBE and GROUPING are not reserved: the token after tells. */
#include "sql/parser.h"

/* A row, as in (a, b), stands for its fields. */
static Status add_fields(Arena *arena, Ast *key, AstList *keys) {
    if (key->kind != AST_CALL || !str_equal_nocase(key->text, STR("row"))) return LIST_PUSH(arena, keys, key);
    for (uint32_t i = 0; i < key->args.count; i++) TRY(add_fields(arena, key->args.items[i], keys));
    return STATUS_OK;
}

static Status parse_keys(Parser *p, AstList *keys) {
    if (parser_accept(p, "( )")) return STATUS_OK;
    bool parenthesized = parser_at(p, "(");
    Ast *key;
    TRY(parse_expr(p, &key));
    return parenthesized ? add_fields(p->arena, key, keys) : LIST_PUSH(p->arena, keys, key);
}

static bool is_rollup_or_cube(AstGroupKind kind) { return kind == AST_GROUP_ROLLUP || kind == AST_GROUP_CUBE; }

static Status fail_nested(Parser *p, Span span) {
    return error_at(p->error, STATUS_SYNTAX, span, "syntax error: ROLLUP and CUBE take only keys and lists of keys");
}

static Status parse_group(Parser *p, AstGroupList *list) {
    AstGroup group = {.span = p->token->span};
    group.kind = parser_accept(p, "ROLLUP (")        ? AST_GROUP_ROLLUP
                 : parser_accept(p, "CUBE (")        ? AST_GROUP_CUBE
                 : parser_accept(p, "GROUPING SETS") ? AST_GROUP_SETS
                                                     : AST_GROUP_KEYS;
    if (group.kind == AST_GROUP_KEYS) {
        TRY(parse_keys(p, &group.keys));
    } else {
        if (group.kind == AST_GROUP_SETS) TRY(parser_expect(p, "("));
        TRY(parser_descend(p));
        do {
            TRY(parse_group(p, &group.items));
            const AstGroup *item = &group.items.items[group.items.count - 1];
            if (is_rollup_or_cube(group.kind) && item->kind != AST_GROUP_KEYS) return fail_nested(p, item->span);
        } while (parser_accept_list_comma(p));
        parser_ascend(p);
        TRY(parser_expect(p, ")"));
    }
    group.span = parser_span_from(p, group.span);
    return LIST_PUSH(p->arena, list, group);
}

/* Spark's and MySQL's forms, which list the keys first and then say what sets to make of them. */
static Status parse_suffix(Parser *p, AstSelect *select) {
    AstGroup whole = {.span = p->token->span, .items = select->group_by};
    whole.kind = parser_accept(p, "WITH ROLLUP") ? AST_GROUP_ROLLUP
                 : parser_accept(p, "WITH CUBE") ? AST_GROUP_CUBE
                 : parser_at(p, "GROUPING SETS") ? AST_GROUP_SETS
                                                 : AST_GROUP_KEYS;
    if (whole.kind == AST_GROUP_KEYS) return STATUS_OK;
    if (select->has_grouping_sets && whole.kind == AST_GROUP_SETS) return parser_unexpected(p, "a comma");
    if (select->has_grouping_sets) return fail_nested(p, parser_span_from(p, whole.span));
    select->has_grouping_sets = true;
    select->group_by = (AstGroupList){0};
    if (whole.kind == AST_GROUP_SETS) {
        select->declared_keys = whole.items;
        return parse_group(p, &select->group_by);
    }
    whole.span = parser_span_from(p, whole.span);
    return LIST_PUSH(p->arena, &select->group_by, whole);
}

Status parse_group_by(Parser *p, AstSelect *select) {
    select->group_by_all = parser_accept(p, "ALL") || parser_accept(p, "*");
    if (select->group_by_all) return STATUS_OK;
    do {
        TRY(parse_group(p, &select->group_by));
        select->has_grouping_sets |= select->group_by.items[select->group_by.count - 1].kind != AST_GROUP_KEYS;
    } while (parser_accept_list_comma(p));
    return parse_suffix(p, select);
}
