/* bind/partition_filter.c: the conditions by which a source may drop files before it opens any.
 *
 * Only the partition columns are known at that point, so conditions are bound in a scope that has nothing else. One
 * that binds there means the same in the full scope, where columns also come before aliases. The others' errors, if
 * real, are found when their clause is bound.
 *
 * The search starts at the SELECT that reads the source and moves outwards, following the partition columns through
 * each select list. It must stop at a SELECT whose result, filtered by such a column, differs from its result over the
 * filtered input: one with LIMIT, OFFSET, DISTINCT ON, a window or grouping sets. Within a FROM it stops at a join that
 * may pad the source's columns with NULLs or chooses among its rows, where dropping one row brings out another. */
#include "bind/unnest.h"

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
        if (ast_is_unnest(item)) return true; /* the names of its columns depend on types */
        if (item->label.len && scope_has_column(scope, item->label)) return true;
        bool may_be_field = (item->kind == AST_DOT || item->kind == AST_VARIANT_PATH) && !item->label.len;
        if (may_be_field && scope_has_column(scope, item->text)) return true;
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

static bool star_alters(const Ast *star, Str name) {
    const AstStarOptions *options = star->star_options;
    if (!options) return false;
    bool alters = options->renamed.count > 0; /* another column may take the name */
    for (uint32_t i = 0; i < options->excluded.count; i++)
        alters |= str_equal_nocase(options->excluded.items[i]->text, name);
    for (uint32_t i = 0; i < options->replacements.count; i++)
        alters |= str_equal_nocase(options->replacements.items[i]->label, name);
    return alters;
}

static Status export_star(const Clause *clause, const Ast *star, bool is_first, Exports *exports) {
    const Relation *relation = &clause->scope->relations.items[0];
    const Ast *qualifier = star->args.count ? star->args.items[0] : NULL;
    if (qualifier && (qualifier->kind != AST_NAME || !scope_find_relation(clause->scope, qualifier->text)))
        return STATUS_OK;
    for (uint32_t i = 0; i < relation->column_count; i++) {
        const Column *column = &relation->columns[i];
        if (!star_alters(star, column->name))
            TRY(export_as(clause->binder->arena, column, column->name, !is_first, exports));
    }
    return STATUS_OK;
}

/* A star or an unnest stands for columns of unknown number and names, so nothing is sure of the items after one. */
static Status export_columns(const Clause *clause, const AstSelect *select, const NameList *aliases, ColumnList *out) {
    Exports exports = {0};
    for (uint32_t i = 0; i < select->items.count; i++) {
        const Ast *item = select->items.items[i];
        if (ast_is_unnest(item)) break;
        if (item->kind == AST_STAR) {
            /* In a join, a column of another table may come first under the same name. */
            bool is_of_one_table = item->args.count || select->from->kind != AST_TABLE_JOIN;
            if (i >= aliases->count && is_of_one_table) TRY(export_star(clause, item, i == 0, &exports));
            break;
        }
        TRY(export_item(clause, item, i < aliases->count ? &aliases->items[i] : NULL, &exports));
    }
    *out = exports.columns;
    return STATUS_OK;
}

typedef LIST_OF(const AstTable *) TablePath;

/* Append `wanted` and the joins between it and `table`, from the inside out; nothing if it is not there. */
static Status find_path(Arena *arena, const AstTable *table, const AstTable *wanted, TablePath *path) {
    if (table != wanted && table->kind == AST_TABLE_JOIN) {
        TRY(find_path(arena, table->join->right, wanted, path));
        if (!path->count) TRY(find_path(arena, table->join->left, wanted, path));
    }
    return table == wanted || path->count ? LIST_PUSH(arena, path, table) : STATUS_OK;
}

/* Without a table's name, a column of USING may mean the other side's, which can have another type. */
static Status hide_merged_columns(Arena *arena, const AstJoin *join, Relation *relation) {
    for (uint32_t i = 0; i < relation->column_count; i++) {
        bool is_merged = join->is_natural;
        for (uint32_t j = 0; j < join->using.count; j++)
            is_merged |= str_equal_nocase(join->using.items[j]->text, relation->columns[i].name);
        if (is_merged) TRY(relation_set_merge(arena, relation, i, (Merge){.is_hidden = true}));
    }
    return STATUS_OK;
}

/* Collect from the ON conditions around the table. `*passes` tells whether conditions on the whole FROM apply too. */
static Status collect_from_joins(const Clause *clause, const Reader *reader, ExprList *conditions, bool *passes) {
    Arena *arena = clause->binder->arena;
    TablePath path = {0};
    TRY(find_path(arena, reader->select->from, reader->table, &path));
    *passes = true;
    for (uint32_t i = 1; *passes && i < path.count; i++) {
        const AstJoin *join = path.items[i]->join;
        bool is_left = join->left == path.items[i - 1];
        AstJoinKind kind = join->kind;
        bool needs_match = kind == AST_JOIN_INNER || kind == AST_JOIN_SEMI ||
                           (is_left ? kind == AST_JOIN_RIGHT : kind == AST_JOIN_LEFT || kind == AST_JOIN_ANTI);
        if (join->on && needs_match && !join->is_asof) TRY(collect_implied(clause, join->on, conditions));
        TRY(hide_merged_columns(arena, join, &clause->scope->relations.items[0]));
        *passes = is_left ? kind != AST_JOIN_RIGHT && kind != AST_JOIN_FULL
                          : (kind == AST_JOIN_INNER || kind == AST_JOIN_RIGHT) && !join->is_asof;
        *passes &= !path.items[i]->alias.len;
    }
    return STATUS_OK;
}

static Status collect_outwards(Binder *b, const Reader *reader, Relation relation, ExprList *conditions) {
    while (relation.column_count) {
        const AstSelect *select = reader->select;
        Scope scope = {0};
        TRY(scope_add(b->arena, &scope, &relation, &(NameList){0}));
        Clause clause = {.binder = b, .name = "WHERE", .scope = &scope};
        bool passes;
        TRY(collect_from_joins(&clause, reader, conditions, &passes));
        if (!passes) break;
        if (select->where) TRY(collect_implied(&clause, select->where, conditions));
        if (select->has_grouping_sets) break;
        if (select->having && !aliases_hide_column(select, &scope))
            TRY(collect_implied(&clause, select->having, conditions));

        reader = reader->outer;
        if (!reader || select->limit || select->offset || select->calls_windows || select->distinct_on.count) break;
        ColumnList columns;
        TRY(export_columns(&clause, select, reader->column_aliases, &columns));
        relation.name = reader->table->alias.len ? reader->table->alias : reader->table->name;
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
    if (reader->table->column_aliases.count) return STATUS_OK;
    uint64_t repeated_nodes = b->repeated_nodes;
    TRY(collect_outwards(b, reader, relation, &out->conditions));
    b->repeated_nodes = repeated_nodes;
    b->pruned_count += out->conditions.count > 0;
    return STATUS_OK;
}
