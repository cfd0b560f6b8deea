/* bind/partition_filter.c: the conditions by which a source may drop files before it opens any.
 *
 * Only the partition columns are known at that point, so conditions are bound in a scope that has nothing else. One
 * that binds there means the same in the full scope, where columns also come before aliases. The others' errors, if
 * real, are found when their clause is bound.
 *
 * The search starts at the SELECT that reads the source and moves outwards, following the partition columns through
 * each select list. It must stop at a SELECT whose result, filtered by such a column, differs from its result over the
 * filtered input: one with LIMIT or OFFSET. */
#include "bind/binder.h"

/* Append conditions that `condition` implies: (p = 1 AND x) OR (p = 2 AND y) implies p = 1 OR p = 2. */
static Status collect_implied(const Clause *clause, const Ast *condition, ExprList *implied);

static Status collect_from_choices(const Clause *clause, const Ast *condition, ExprList *implied) {
    Arena *arena = clause->binder->arena;
    ExprList choices = {0};
    const Expr *expr;
    for (uint32_t i = 0; i < condition->args.count; i++) {
        ExprList terms = {0};
        TRY(collect_implied(clause, condition->args.items[i], &terms));
        if (!terms.count) return STATUS_OK;
        TRY(expr_new_junction(arena, EXPR_AND, terms.items, terms.count, &expr));
        TRY(LIST_PUSH(arena, &choices, expr));
    }
    TRY(expr_new_junction(arena, EXPR_OR, choices.items, choices.count, &expr));
    return LIST_PUSH(arena, implied, expr);
}

/* Forget a failure to bind, leaving `*expr` NULL. */
static Status tolerate(Binder *b, Status status, const Expr **expr) {
    if (status == STATUS_OK || status == STATUS_MEMORY) return status;
    error_clear(b->error);
    *expr = NULL;
    return STATUS_OK;
}

static Status collect_implied(const Clause *clause, const Ast *condition, ExprList *implied) {
    Binder *b = clause->binder;
    if (condition->kind == AST_OR) return collect_from_choices(clause, condition, implied);
    if (condition->kind == AST_AND) {
        for (uint32_t i = 0; i < condition->args.count; i++)
            TRY(collect_implied(clause, condition->args.items[i], implied));
        return STATUS_OK;
    }
    const Expr *expr;
    TRY(tolerate(b, bind_condition(clause, condition, &expr), &expr));
    /* WHERE 1 = 0 is how tools ask for the columns, so a constant must not narrow the schema. */
    if (!expr || expr->is_volatile || !expr->has_columns) return STATUS_OK;
    return expr_split_conjuncts(b->arena, expr, implied);
}

/* In HAVING an alias can hide a column. */
static bool aliases_hide_column(const AstSelect *select, const Scope *scope) {
    for (uint32_t i = 0; i < select->items.count; i++) {
        const Ast *item = select->items.items[i];
        if (item->label.len && scope_find_column(scope, item->label)) return true;
        bool may_be_field = item->kind == AST_DOT && !item->label.len;
        if (may_be_field && scope_find_column(scope, item->text)) return true;
    }
    return false;
}

/* A repeated name becomes a_1, and so takes that name from any later column. */
static bool may_be_generated(Str name) {
    size_t len = name.len;
    while (len && name.ptr[len - 1] >= '0' && name.ptr[len - 1] <= '9') len--;
    return len && len < name.len && name.ptr[len - 1] == '_';
}

/* The partition columns among a subquery's columns, under the names that they are sure to have outside it. */
typedef struct Exports {
    ColumnList columns;
    NameIndex taken; /* by the items so far */
    bool has_repeats;
} Exports;

/* `column` is NULL for an item that is no partition column. */
static Status export_as(Arena *arena, const Column *column, Str name, bool may_follow_repeats, Exports *exports) {
    if (name_index_find(&exports->taken, name) != INDEX_NONE) {
        exports->has_repeats = true;
        return STATUS_OK;
    }
    TRY(name_index_set(arena, &exports->taken, name, 0));
    if (!column || (may_follow_repeats && may_be_generated(name))) return STATUS_OK;
    Column renamed = *column;
    renamed.name = name;
    return LIST_PUSH(arena, &exports->columns, renamed);
}

static Status export_item(const Clause *clause, const Ast *item, const Str *alias, Exports *exports) {
    Binder *b = clause->binder;
    const Expr *expr = NULL;
    Str name;
    if (ast_is_path(item)) TRY(tolerate(b, bind_expr(clause, item, &expr), &expr));
    TRY(ast_item_name(b->arena, item, &name));
    const Column *column = expr && expr->kind == EXPR_COLUMN ? &expr->column : NULL;
    return export_as(b->arena, column, alias ? *alias : name, exports->has_repeats, exports);
}

static Status export_star(const Clause *clause, const Ast *star, bool is_first, Exports *exports) {
    const Relation *relation = &clause->scope->relations.items[0];
    const Ast *qualifier = star->args.count ? star->args.items[0] : NULL;
    if (qualifier && (qualifier->kind != AST_NAME || !scope_find_relation(clause->scope, qualifier->text)))
        return STATUS_OK;
    for (uint32_t i = 0; i < relation->column_count; i++)
        TRY(export_as(clause->binder->arena, &relation->columns[i], relation->columns[i].name, !is_first, exports));
    return STATUS_OK;
}

/* A star stands for columns of unknown number and names, so nothing is sure of the items after one. */
static Status export_columns(const Clause *clause, const AstSelect *select, const NameList *aliases, ColumnList *out) {
    Exports exports = {0};
    for (uint32_t i = 0; i < select->items.count; i++) {
        const Ast *item = select->items.items[i];
        if (item->kind == AST_STAR) {
            if (i >= aliases->count) TRY(export_star(clause, item, i == 0, &exports));
            break;
        }
        TRY(export_item(clause, item, i < aliases->count ? &aliases->items[i] : NULL, &exports));
    }
    *out = exports.columns;
    return STATUS_OK;
}

static Status collect_outwards(Binder *b, const Reader *reader, Relation relation, ExprList *conditions) {
    while (relation.column_count) {
        const AstSelect *select = reader->select;
        Scope scope = {0};
        TRY(scope_add(b->arena, &scope, &relation, &(NameList){0}));
        Clause clause = {.binder = b, .name = "WHERE", .scope = &scope};
        if (select->where) TRY(collect_implied(&clause, select->where, conditions));
        if (select->having && !aliases_hide_column(select, &scope))
            TRY(collect_implied(&clause, select->having, conditions));

        reader = reader->outer;
        if (!reader || select->limit || select->offset) break;
        const AstTable *subquery = reader->select->from;
        ColumnList columns;
        TRY(export_columns(&clause, select, &subquery->column_aliases, &columns));
        relation.name = subquery->alias;
        relation.columns = columns.items;
        relation.column_count = columns.count;
    }
    return STATUS_OK;
}

Status bind_partition_filter(Binder *b, const Source *source, Str name, const Reader *reader, PartitionFilter *out) {
    Relation relation = {.name = name, .column_count = source->partition_column_count, .partial = true};
    TRY(ARENA_ARRAY(b->arena, relation.column_count, &relation.columns));
    for (uint32_t i = 0; i < relation.column_count; i++) {
        const Field *field = &source->partition_columns[i];
        relation.columns[i] = plan_new_column(b->builder, field->name, field->type);
    }
    *out = (PartitionFilter){.columns = relation.columns, .wants_all_columns = b->wants_all_columns};
    /* Column aliases go by position, so which of them name partition columns is not known yet. */
    if (reader->select->from->column_aliases.count) return STATUS_OK;
    uint64_t repeated_nodes = b->repeated_nodes;
    TRY(collect_outwards(b, reader, relation, &out->conditions));
    b->repeated_nodes = repeated_nodes;
    b->has_pruned |= out->conditions.count > 0;
    return STATUS_OK;
}
