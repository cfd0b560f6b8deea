/* bind/bind_from.c: what stands in FROM: opening a source or planning a subquery, and naming its columns. */
#include "bind/binder.h"

static Status bind_table_argument(Binder *b, const Ast *ast, TableArgument *out) {
    *out = (TableArgument){.name = ast->label, .span = ast->span};
    bool is_assignment = ast->kind == AST_COMPARE && ast->compare_op == COMPARE_EQUAL;
    if (!out->name.len && is_assignment && ast->args.items[0]->kind == AST_NAME) {
        out->name = ast->args.items[0]->text;
        ast = ast->args.items[1];
    }
    bool names_are_text = out->name.len || (ast->kind == AST_NAME && ast->double_quoted);
    return bind_constant(b, "the arguments of a table function", names_are_text, ast, &out->value);
}

static Status open_function(Binder *b, const SourceContext *context, const AstTable *table, Source **out) {
    const TableFunction *function = table_function_find(table->name);
    if (!function) {
        Suggestion suggestion = {.wanted = table->name};
        table_function_suggest(&suggestion);
        suggestion_hint(&suggestion, b->error);
        return error_set(b->error, STATUS_BIND, "no table function named \"%.*s\"", STR_ARG(table->name));
    }
    TableArgument *args;
    TRY(ARENA_ARRAY(b->arena, table->args.count, &args));
    for (uint32_t i = 0; i < table->args.count; i++) TRY(bind_table_argument(b, table->args.items[i], &args[i]));
    return function->open(context, args, table->args.count, out);
}

static Status open_source(Binder *b, const SourceContext *context, const AstTable *table, Source **out) {
    if (table->kind == AST_TABLE_FUNCTION) return open_function(b, context, table, out);
    if (table->kind == AST_TABLE_PATH || strpbrk(table->name.ptr, "./*"))
        return source_open_path(context, table->name, out);
    error_hint(b->error, "To read a file or a directory, put its path in single quotes.");
    return error_set(b->error, STATUS_BIND, "no table named \"%.*s\"", STR_ARG(table->name));
}

static Status bind_source(Binder *b, const Reader *reader, Relation *relation, Plan **out) {
    const AstTable *table = reader->select->from;
    SourceContext context = {.arena = b->arena, .error = b->error, .thread_count = b->options->settings->threads};
    Source *source;
    TRY(open_source(b, &context, table, &source));
    if (!relation->name.len) relation->name = source->alias;
    if (source->ops->resolve) {
        PartitionFilter filter;
        TRY(bind_partition_filter(b, source, relation->name, reader, &filter));
        TRY(source->ops->resolve(source, &context, &filter));
    }
    TRY(binder_check_width(b, source->visible_count, table->span));
    relation->visible_count = source->visible_count;
    return plan_new_scan(b->builder, source, out);
}

/* In FROM range(3) AS n, the alias also names the one column, which keeps its own name as well. */
static Status add_function_column(Binder *b, const AstTable *table, const Relation *relation, Scope *scope) {
    Str alias = table->alias;
    TRY(scope_add(b->arena, scope, relation, &(NameList){.items = &alias, .count = 1}));
    Relation *added = &scope->relations.items[scope->relations.count - 1];
    return name_index_set(b->arena, &added->positions, relation->columns[0].name, 0);
}

Status bind_table(Binder *b, const Reader *reader, Scope *scope, Plan **out) {
    const AstTable *table = reader->select->from;
    Relation relation = {.name = table->alias};
    if (table->kind == AST_TABLE_QUERY) {
        TRY(bind_subquery(b, table->query, reader, out));
        relation.visible_count = (*out)->column_count;
        if (!relation.name.len) relation.name = STR("unnamed_subquery");
    } else {
        TRY(binder_locate(b, bind_source(b, reader, &relation, out), table->span));
    }
    relation.columns = (*out)->columns;
    relation.column_count = (*out)->column_count;
    if (table->column_aliases.count > relation.visible_count)
        return error_at(b->error, STATUS_BIND, table->span, "\"%.*s\" is given %u column names, but has only %u",
                        STR_ARG(relation.name), table->column_aliases.count, relation.visible_count);
    if (table->kind == AST_TABLE_FUNCTION && table->alias.len && !table->column_aliases.count &&
        relation.column_count == 1 && str_equal_nocase(relation.columns[0].name, table->name))
        return add_function_column(b, table, &relation, scope);
    return scope_add(b->arena, scope, &relation, &table->column_aliases);
}
