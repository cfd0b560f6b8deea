/* bind/bind_name.c: what a name means, and reaching into tables, structs, lists, maps and Variants.
 *
 * A bare name is, in this order: a lambda's parameter; a column; an alias from the select list; a table, as a struct of
 * its columns; any of those in an enclosing query, the nearest first; or one of the functions that need no parentheses.
 * In `a.b`, a table named a that has a column b comes first. */
#include "bind/lambda.h"
#include "bind/variant.h"

static Status bind_alias(const Clause *clause, const Ast *ast, const Expr *aliased, const Expr **out) {
    Binder *b = clause->binder;
    TRY(binder_repeat(b, aliased, 1, ast->span));
    uint32_t roles = expr_roles(b, aliased);
    if (!clause->windows && (roles & ROLE_WINDOW)) {
        if (strcmp(clause->name, "WHERE") == 0) error_hint(b->error, "Use QUALIFY to filter by a window function.");
        return error_at(b->error, STATUS_BIND, ast->span,
                        "\"%.*s\" is a window function, and those are not allowed in %s", STR_ARG(ast->text),
                        clause->name);
    }
    if (!clause->allows_aggregates && (roles & ROLE_AGGREGATE)) {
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
    for (const Lambda *lambda = clause->lambda; lambda; lambda = lambda->outer)
        for (uint32_t i = 0; i < lambda->count; i++) suggestion_offer(&suggestion, lambda->names[i]->text);
    scope_hint(clause->scope, &suggestion, b->arena, b->error);
    if (ast->kind == AST_NAME && ast->double_quoted && !suggestion.best.len)
        error_hint(b->error, "Double quotes make a name; for text, use single quotes.");
    b->has_missed_name = true;
    return error_at(b->error, STATUS_BIND, ast->span, "no column named \"%.*s\"", STR_ARG(ast->text));
}

static const Expr *find_alias(const Clause *clause, Str name) {
    uint32_t position = clause->select ? name_index_find(&clause->select->aliases, name) : INDEX_NONE;
    return position == INDEX_NONE ? NULL : clause->select->items.items[position].expr;
}

static bool names_value(const Clause *clause, Str name) {
    return scope_has_column(clause->scope, name) || find_alias(clause, name) ||
           lambda_has_parameter(clause->lambda, name);
}

/* The nearest enclosing query in which `name`, or `name.member` if that is not empty, means something. */
static Outer *find_outer(const Clause *clause, Str name, Str member) {
    for (Outer *outer = clause->context ? clause->context->outer : NULL; outer; outer = outer->clause.context->outer) {
        const Scope *scope = outer->clause.scope;
        if (names_value(&outer->clause, name)) return outer;
        if (member.len ? scope_find_column(scope, name, member).relation : scope_find_relation(scope, name))
            return outer;
    }
    return NULL;
}

static Status fail_ambiguous_table(Binder *b, Str name, Span span) {
    error_hint(b->error, "Give one of them an alias.");
    return error_at(b->error, STATUS_BIND, span, "\"%.*s\" is ambiguous: two tables have that name", STR_ARG(name));
}

Status bind_found_column(Binder *b, const Found *found, Span span, const Expr **out) {
    const Column *column = &found->relation->columns[found->position];
    if (found->rival) {
        if (str_equal_nocase(found->relation->name, found->rival->name))
            error_hint(b->error, "Give the tables aliases, and put one before the name.");
        else
            error_hint(b->error, "Write %.*s.%.*s or %.*s.%.*s.", STR_ARG(found->relation->name), STR_ARG(column->name),
                       STR_ARG(found->rival->name), STR_ARG(column->name));
        return error_at(b->error, STATUS_BIND, span, "column \"%.*s\" is ambiguous: more than one table has it",
                        STR_ARG(column->name));
    }
    const Expr *merged = relation_merge(found->relation, found->position).value;
    if (!merged) return binder_column(b, column, span, out);
    *out = merged;
    return merged->kind == EXPR_COLUMN ? binder_column(b, &merged->column, span, out)
                                       : binder_repeat(b, merged, 1, span);
}

static Status find_only_relation(const Clause *clause, const Ast *name, const Relation **out) {
    const Scope *scope = clause->scope;
    *out = scope_find_relation(scope, name->text);
    for (const Relation *other = *out; other && ++other < scope->relations.items + scope->relations.count;)
        if (str_equal_nocase(other->name, name->text))
            return fail_ambiguous_table(clause->binder, name->text, name->span);
    return STATUS_OK;
}

Status bind_name(const Clause *clause, const Ast *ast, const Expr **out) {
    Binder *b = clause->binder;
    if (lambda_has_parameter(clause->lambda, ast->text)) return bind_parameter(clause, ast, out);
    Found found = scope_find_column(clause->scope, (Str){0}, ast->text);
    const Expr *aliased = find_alias(clause, ast->text);
    if (found.relation) {
        TRY(bind_found_column(b, &found, ast->span, out));
        if (!aliased || !clause->prefers_aliases || expr_set_find(&clause->grouping->keys, *out) != INDEX_NONE)
            return STATUS_OK;
    }
    if (aliased) return bind_alias(clause, ast, aliased, out);
    const Relation *relation;
    TRY(find_only_relation(clause, ast, &relation));
    if (relation && !relation->partial) return bind_whole_row(b, relation, ast->span, out);
    Outer *outer = find_outer(clause, ast->text, (Str){0});
    for (const Clause *inner = clause; outer && inner != &outer->clause; inner = &inner->context->outer->clause)
        if (scope_is_narrowed(inner->scope)) TRY(binder_need_all_columns(b));
    if (outer) return bind_in_outer(outer, ast, out);
    if (str_equal_nocase(ast->text, STR("current_date")) || str_equal_nocase(ast->text, STR("localtimestamp")) ||
        str_equal_nocase(ast->text, STR("localtime")))
        return bind_function(b, ast->text, &(Operands){0}, ast->span, out);
    if (str_equal_nocase(ast->text, STR("current_timestamp")))
        return bind_function(b, STR("now"), &(Operands){0}, ast->span, out);
    if (clause->names_are_text) return binder_constant(b, value_varchar(ast->text), ast->span, out);
    return fail_unknown_column(clause, ast);
}

Status bind_field_at(Binder *b, const Expr *whole, uint32_t index, Span span, const Expr **out) {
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
        if (str_equal(type->fields[i].name, name)) return bind_field_at(b, whole, i, span, out);
    for (uint32_t i = 0; i < type->field_count; i++)
        if (str_equal_nocase(type->fields[i].name, name)) return bind_field_at(b, whole, i, span, out);
    Suggestion suggestion = {.wanted = name};
    for (uint32_t i = 0; i < type->field_count; i++) suggestion_offer(&suggestion, type->fields[i].name);
    suggestion_hint(&suggestion, b->error);
    b->has_missed_name = true;
    return error_at(b->error, STATUS_BIND, span, "no field named \"%.*s\" in %s", STR_ARG(name),
                    type_name(b->arena, type));
}

Status bind_struct_extract(Binder *b, const Operands *operands, Span span, const Expr **out) {
    const Expr *whole = operands->exprs[0];
    *out = whole;
    if (expr_is_variant(whole)) return bind_variant_step(b, operands->exprs[1], span, out);
    const Value *key = operands->args[1].constant;
    if (key && !key->is_null && key->type->id == TYPE_VARCHAR) return bind_field(b, whole, key->bytes, span, out);
    if (!key || key->is_null || !type_is_integer(key->type) || whole->type->id != TYPE_STRUCT)
        return error_at(b->error, STATUS_BIND, span, "a struct's field is chosen by a constant name or position");
    if (key->integer < 1 || key->integer > whole->type->field_count)
        return error_at(b->error, STATUS_BIND, span, "the position of a field must be between 1 and %u",
                        whole->type->field_count);
    return bind_field_at(b, whole, (uint32_t)key->integer - 1, span, out);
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

static Status fail_unknown_qualifier(const Clause *clause, const Ast *qualifier) {
    Binder *b = clause->binder;
    Suggestion suggestion = {.wanted = qualifier->text};
    for (uint32_t i = 0; i < clause->scope->relations.count; i++)
        suggestion_offer(&suggestion, clause->scope->relations.items[i].name);
    scope_hint(clause->scope, &suggestion, b->arena, b->error);
    return error_at(b->error, STATUS_BIND, qualifier->span, "no table or column named \"%.*s\"",
                    STR_ARG(qualifier->text));
}

Status bind_qualifier(const Clause *clause, const Ast *qualifier, const Relation **out) {
    *out = NULL;
    if (qualifier->kind != AST_NAME) return STATUS_OK;
    TRY(find_only_relation(clause, qualifier, out));
    if (*out || names_value(clause, qualifier->text) || find_outer(clause, qualifier->text, (Str){0})) return STATUS_OK;
    return fail_unknown_qualifier(clause, qualifier);
}

/* Of `qualifier.name`, which is neither a column nor a value's field. The hint comes from the table that was meant. */
static NO_INLINE Status fail_unknown_member(const Clause *clause, const Ast *ast) {
    const Ast *qualifier = ast->args.items[0];
    for (const Clause *at = clause; at; at = at->context && at->context->outer ? &at->context->outer->clause : NULL) {
        const Relation *relation = scope_find_relation(at->scope, qualifier->text);
        if (!relation) continue;
        Relation only = *relation;
        return fail_unknown_column(&(Clause){.binder = at->binder, .scope = &(Scope){{&only, 1, 1}}}, ast);
    }
    return fail_unknown_qualifier(clause, qualifier);
}

Status bind_dot(const Clause *clause, const Ast *ast, const Expr **out) {
    Binder *b = clause->binder;
    Ast *qualifier = ast->args.items[0];
    if (qualifier->kind == AST_NAME) {
        Found found = scope_find_column(clause->scope, qualifier->text, ast->text);
        if (found.rival) return fail_ambiguous_table(b, qualifier->text, qualifier->span);
        if (found.relation) return binder_column(b, &found.relation->columns[found.position], ast->span, out);
        const Relation *relation = scope_find_relation(clause->scope, qualifier->text);
        if ((relation && relation->partial) || !names_value(clause, qualifier->text)) {
            Outer *outer = find_outer(clause, qualifier->text, ast->text);
            return outer ? bind_in_outer(outer, ast, out) : fail_unknown_member(clause, ast);
        }
    }
    Ast key = {.kind = AST_STRING, .span = ast->span, .text = ast->text};
    return bind_element(clause, (Ast *[]){qualifier, &key}, true, ast->span, out);
}
