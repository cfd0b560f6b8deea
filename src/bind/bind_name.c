/* bind/bind_name.c: what a name means, and reaching into tables, structs, lists and maps.
 *
 * A bare name is, in this order: a column; an alias from the select list; a table, as a struct of its columns; or
 * one of the functions that need no parentheses. In `a.b`, a table named a that has a column b comes first. */
#include "bind/binder.h"

static Status bind_alias(const Clause *clause, const Ast *ast, const Expr *aliased, const Expr **out) {
    Binder *b = clause->binder;
    TRY(binder_repeat(b, aliased, 1, ast->span));
    if (!clause->allows_aggregates && grouping_is_aggregated(clause->grouping, aliased)) {
        if (strcmp(clause->name, "WHERE") == 0) error_hint(b->error, "Use HAVING to filter groups.");
        return error_at(b->error, STATUS_BIND, ast->span, "\"%.*s\" is an aggregate, and those are not allowed in %s",
                        STR_ARG(ast->text), clause->name);
    }
    *out = aliased;
    return STATUS_OK;
}

static Status bind_whole_row(Binder *b, const Relation *relation, Span span, const Expr **out) {
    Operands fields = {.count = relation->visible_count};
    TRY(ARENA_ARRAY(b->arena, fields.count, &fields.exprs));
    TRY(ARENA_ARRAY(b->arena, fields.count, &fields.args));
    for (uint32_t i = 0; i < fields.count; i++) {
        const Column *column = &relation->columns[i];
        TRY(binder_column(b, column, span, &fields.exprs[i]));
        fields.args[i] = (Argument){.type = column->type, .name = column->name};
    }
    TRY(bind_function(b, STR("struct_pack"), &fields, span, out));
    return binder_repeat(b, *out, 1, span);
}

static Status fail_unknown_column(const Clause *clause, const Ast *ast) {
    Binder *b = clause->binder;
    Suggestion suggestion = {.wanted = ast->text};
    for (uint32_t i = 0; clause->select && i < clause->select->aliases.entries.count; i++)
        suggestion_offer(&suggestion, clause->select->aliases.entries.items[i].name);
    scope_hint(clause->scope, &suggestion, b->arena, b->error);
    if (ast->kind == AST_NAME && ast->double_quoted && !suggestion.best.len)
        error_hint(b->error, "Double quotes make a name; for text, use single quotes.");
    return error_at(b->error, STATUS_BIND, ast->span, "no column named \"%.*s\"", STR_ARG(ast->text));
}

static const Expr *find_alias(const Clause *clause, Str name) {
    uint32_t position = clause->select ? name_index_find(&clause->select->aliases, name) : INDEX_NONE;
    return position == INDEX_NONE ? NULL : clause->select->items.items[position].expr;
}

Status bind_name(const Clause *clause, const Ast *ast, const Expr **out) {
    Binder *b = clause->binder;
    const Column *column = scope_find_column(clause->scope, ast->text);
    const Expr *aliased = find_alias(clause, ast->text);
    if (column) {
        TRY(binder_column(b, column, ast->span, out));
        if (!aliased || !clause->prefers_aliases || expr_set_find(&clause->grouping->keys, *out) != INDEX_NONE)
            return STATUS_OK;
    }
    if (aliased) return bind_alias(clause, ast, aliased, out);
    const Relation *relation = scope_find_relation(clause->scope, ast->text);
    if (relation && !relation->partial) return bind_whole_row(b, relation, ast->span, out);
    if (str_equal_nocase(ast->text, STR("current_date")))
        return bind_function(b, ast->text, &(Operands){0}, ast->span, out);
    if (str_equal_nocase(ast->text, STR("current_timestamp")))
        return bind_function(b, STR("now"), &(Operands){0}, ast->span, out);
    if (clause->names_are_text) return binder_constant(b, value_varchar(ast->text), ast->span, out);
    return fail_unknown_column(clause, ast);
}

static Status new_field(Binder *b, const Expr *whole, uint32_t index, Span span, const Expr **out) {
    Expr field = {.kind = EXPR_FIELD, .type = whole->type->fields[index].type, .span = span, .field_index = index};
    field.args = &whole;
    field.arg_count = 1;
    return expr_new(b->arena, &field, out);
}

static Status bind_field(Binder *b, const Expr *whole, Str name, Span span, const Expr **out) {
    const Type *type = whole->type;
    if (type->id == TYPE_NULL) return binder_constant(b, value_null(type), span, out);
    if (type->id != TYPE_STRUCT)
        return error_at(b->error, STATUS_BIND, span, "cannot take the field \"%.*s\" of %s, which is not a struct",
                        STR_ARG(name), type_name(b->arena, type));
    /* A file may hold fields whose names differ only in case. */
    for (uint32_t i = 0; i < type->field_count; i++)
        if (str_equal(type->fields[i].name, name)) return new_field(b, whole, i, span, out);
    for (uint32_t i = 0; i < type->field_count; i++)
        if (str_equal_nocase(type->fields[i].name, name)) return new_field(b, whole, i, span, out);
    Suggestion suggestion = {.wanted = name};
    for (uint32_t i = 0; i < type->field_count; i++) suggestion_offer(&suggestion, type->fields[i].name);
    suggestion_hint(&suggestion, b->error);
    return error_at(b->error, STATUS_BIND, span, "no field named \"%.*s\" in %s", STR_ARG(name),
                    type_name(b->arena, type));
}

Status bind_struct_extract(Binder *b, const Operands *operands, Span span, const Expr **out) {
    const Expr *whole = operands->exprs[0];
    const Value *key = operands->args[1].constant;
    if (key && !key->is_null && key->type->id == TYPE_VARCHAR) return bind_field(b, whole, key->bytes, span, out);
    if (!key || key->is_null || !type_is_integer(key->type) || whole->type->id != TYPE_STRUCT)
        return error_at(b->error, STATUS_BIND, span, "a struct's field is chosen by a constant name or position");
    if (key->integer < 1 || key->integer > whole->type->field_count)
        return error_at(b->error, STATUS_BIND, span, "the position of a field must be between 1 and %u",
                        whole->type->field_count);
    return new_field(b, whole, (uint32_t)key->integer - 1, span, out);
}

static Status bind_element(const Clause *clause, Ast *const args[2], bool by_dot, Span span, const Expr **out) {
    Binder *b = clause->binder;
    Operands operands;
    TRY(operands_bind(clause, args, 2, 1, &operands));
    TypeId id = operands.exprs[0]->type->id;
    if (id == TYPE_MAP) return bind_function(b, STR("map_extract_value"), &operands, span, out);
    if (id == TYPE_STRUCT || by_dot) return bind_struct_extract(b, &operands, span, out);
    if (id == TYPE_NULL) return binder_constant(b, value_null(type_of(TYPE_NULL)), span, out);
    return bind_function(b, STR("list_extract"), &operands, span, out);
}

Status bind_subscript(const Clause *clause, const Ast *ast, const Expr **out) {
    return bind_element(clause, ast->args.items, false, ast->span, out);
}

static const Relation *find_qualifier(const Clause *clause, const Ast *qualifier) {
    return qualifier->kind == AST_NAME ? scope_find_relation(clause->scope, qualifier->text) : NULL;
}

static bool names_value(const Clause *clause, Str name) {
    return scope_find_column(clause->scope, name) || find_alias(clause, name);
}

static Status fail_unknown_qualifier(const Clause *clause, const Ast *qualifier) {
    Binder *b = clause->binder;
    Suggestion suggestion = {.wanted = qualifier->text};
    for (uint32_t i = 0; i < clause->scope->relations.count; i++)
        suggestion_offer(&suggestion, clause->scope->relations.items[i].name);
    scope_hint(clause->scope, &suggestion, b->arena, b->error);
    return error_at(b->error, STATUS_BIND, qualifier->span, "no table or column named \"%.*s\"",
                    STR_ARG(qualifier->text));
}

Status bind_dot(const Clause *clause, const Ast *ast, const Expr **out) {
    Ast *qualifier = ast->args.items[0];
    const Relation *relation = find_qualifier(clause, qualifier);
    const Column *column = relation ? relation_find_column(relation, ast->text) : NULL;
    if (column) return binder_column(clause->binder, column, ast->span, out);
    if (relation && (relation->partial || !names_value(clause, qualifier->text)))
        return fail_unknown_column(clause, ast);
    if (qualifier->kind == AST_NAME && !names_value(clause, qualifier->text))
        return fail_unknown_qualifier(clause, qualifier);
    Ast key = {.kind = AST_STRING, .span = ast->span, .text = ast->text};
    return bind_element(clause, (Ast *[]){qualifier, &key}, true, ast->span, out);
}

static Status expand_relation(Binder *b, const Relation *relation, Span span, SelectList *select) {
    for (uint32_t i = 0; i < relation->visible_count; i++) {
        SelectItem item = {.name = relation->columns[i].name, .span = span};
        TRY(binder_column(b, &relation->columns[i], span, &item.expr));
        TRY(LIST_PUSH(b->arena, &select->items, item));
    }
    return STATUS_OK;
}

static Status expand_struct(const Clause *clause, const Ast *star, SelectList *select) {
    Binder *b = clause->binder;
    const Ast *qualifier = star->args.items[0];
    if (qualifier->kind == AST_NAME && !names_value(clause, qualifier->text))
        return fail_unknown_qualifier(clause, qualifier);
    const Expr *whole;
    TRY(bind_expr(clause, qualifier, &whole));
    if (whole->type->id != TYPE_STRUCT)
        return error_at(b->error, STATUS_BIND, star->span, ".* needs a table or a struct, not %s",
                        type_name(b->arena, whole->type));
    for (uint32_t i = 0; i < whole->type->field_count; i++) {
        SelectItem item = {.name = whole->type->fields[i].name, .span = star->span};
        if (i) TRY(binder_repeat(b, whole, 1, star->span));
        if (!item.name.len) {
            Text name = {.arena = b->arena};
            text_printf(&name, "element%u", i + 1);
            TRY(text_finish(&name, &item.name));
        }
        TRY(new_field(b, whole, i, star->span, &item.expr));
        TRY(LIST_PUSH(b->arena, &select->items, item));
    }
    return STATUS_OK;
}

Status bind_star(const Clause *clause, const Ast *star, SelectList *select) {
    Binder *b = clause->binder;
    if (star->args.count) {
        const Relation *relation = find_qualifier(clause, star->args.items[0]);
        return relation ? expand_relation(b, relation, star->span, select) : expand_struct(clause, star, select);
    }
    if (!clause->scope->relations.count)
        return error_at(b->error, STATUS_BIND, star->span, "SELECT * needs a FROM clause");
    for (uint32_t i = 0; i < clause->scope->relations.count; i++)
        TRY(expand_relation(b, &clause->scope->relations.items[i], star->span, select));
    return STATUS_OK;
}
