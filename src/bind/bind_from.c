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

/* Keep the conjuncts that bind with nothing but the partition columns in scope. They mean the same in the full scope,
 * where columns also come before aliases. The others' errors, if real, are found when WHERE is bound. */
static Status collect_conditions(const Clause *clause, const Ast *condition, ExprList *conditions) {
    Binder *b = clause->binder;
    if (condition->kind == AST_AND) {
        for (uint32_t i = 0; i < condition->args.count; i++)
            TRY(collect_conditions(clause, condition->args.items[i], conditions));
        return STATUS_OK;
    }
    const Expr *expr;
    Status status = bind_condition(clause, condition, &expr);
    if (status == STATUS_MEMORY) return status;
    error_clear(b->error);
    if (status != STATUS_OK || expr->is_volatile || !expr->has_columns) return STATUS_OK;
    return expr_split_conjuncts(b->arena, expr, conditions);
}

static Status bind_partition_filter(Binder *b, const Source *source, Str name, const Ast *where, PartitionFilter *out) {
    Relation relation = {.name = name, .column_count = source->partition_column_count, .partial = true};
    TRY(ARENA_ARRAY(b->arena, relation.column_count, &relation.columns));
    for (uint32_t i = 0; i < relation.column_count; i++) {
        const Field *field = &source->partition_columns[i];
        relation.columns[i] = plan_new_column(b->builder, field->name, field->type);
    }
    out->columns = relation.columns;
    if (!where || !relation.column_count || !b->prunes_partitions) return STATUS_OK;
    Scope scope = {0};
    TRY(scope_add(b->arena, &scope, &relation, &(NameList){0}));
    uint64_t repeated_nodes = b->repeated_nodes;
    TRY(collect_conditions(&(Clause){.binder = b, .name = "WHERE", .scope = &scope}, where, &out->conditions));
    b->repeated_nodes = repeated_nodes;
    b->has_pruned |= out->conditions.count > 0;
    return STATUS_OK;
}

static Status bind_source(Binder *b, const AstTable *table, const Ast *where, Relation *relation, Plan **out) {
    SourceContext context = {.arena = b->arena, .error = b->error, .thread_count = b->options->settings->threads};
    Source *source;
    TRY(open_source(b, &context, table, &source));
    if (!relation->name.len) relation->name = source->alias;
    if (source->ops->resolve) {
        /* Column aliases go by position, so which of them name partition columns is not known yet. */
        PartitionFilter filter = {0};
        TRY(bind_partition_filter(b, source, relation->name, table->column_aliases.count ? NULL : where, &filter));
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

Status bind_table(Binder *b, const AstTable *table, const Ast *where, Scope *scope, Plan **out) {
    Relation relation = {.name = table->alias};
    if (table->kind == AST_TABLE_QUERY) {
        TRY(bind_subquery(b, table->query, out));
        relation.visible_count = (*out)->column_count;
        if (!relation.name.len) relation.name = STR("unnamed_subquery");
    } else {
        TRY(binder_locate(b, bind_source(b, table, where, &relation, out), table->span));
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
