/* bind/bind_select.c: one SELECT, as this stack of operators, of which it takes those that it needs:
 *
 *     Project      drops the columns that only ORDER BY wanted
 *     Limit
 *     Sort
 *     Aggregate    DISTINCT
 *     Project      the select list, then ORDER BY's other expressions
 *     Filter       HAVING
 *     Aggregate    GROUP BY
 *     Filter       WHERE
 *
 * The select list is bound first, since every other clause may use its aliases. */
#include "bind/binder.h"

typedef struct Ordering {
    uint32_t output; /* a position among the outputs */
    const AstOrder *ast;
} Ordering;

typedef struct Select {
    Binder *binder;
    const AstSelect *ast;
    Scope scope;
    SelectList list;
    Grouping grouping;
    const Expr *where, *having;
    ExprSet outputs; /* the select list's expressions, then those that only ORDER BY wants */
    LIST_OF(Ordering) orderings;
} Select;

static Clause clause_of(Select *s, const char *name, bool allows_aggregates) {
    return (Clause){.binder = s->binder,
                    .name = name,
                    .scope = &s->scope,
                    .select = &s->list,
                    .grouping = &s->grouping,
                    .allows_aggregates = allows_aggregates};
}

static Status name_item(Select *s, const Ast *ast, SelectItem *item) {
    TRY(ast_item_name(s->binder->arena, ast, &item->name));
    bool is_path = !ast->label.len && ast_is_path(ast), is_column = item->expr->kind == EXPR_COLUMN;
    /* A column is spelt as its table spells it. */
    if (is_path && is_column && str_equal_nocase(item->expr->column.name, item->name))
        item->name = item->expr->column.name;
    bool is_alias = ast->label.len || (is_path && !is_column && ast->kind == AST_DOT &&
                                       name_index_find(&s->list.aliases, item->name) == INDEX_NONE);
    return is_alias ? name_index_set(s->binder->arena, &s->list.aliases, item->name, s->list.items.count) : STATUS_OK;
}

static Status bind_items(Select *s) {
    Binder *b = s->binder;
    Clause clause = clause_of(s, "SELECT", true);
    for (uint32_t i = 0; i < s->ast->items.count; i++) {
        const Ast *ast = s->ast->items.items[i];
        if (ast->kind == AST_STAR) {
            TRY(bind_star(&clause, ast, &s->list));
        } else {
            SelectItem item = {.span = ast->span};
            TRY(bind_expr(&clause, ast, &item.expr));
            TRY(name_item(s, ast, &item));
            TRY(LIST_PUSH(b->arena, &s->list.items, item));
        }
        TRY(binder_check_width(b, s->list.items.count, ast->span));
    }
    if (!s->list.items.count)
        return error_at(b->error, STATUS_BIND, s->ast->items.items[0]->span, "there are no columns to select");
    for (uint32_t i = 0; i < s->list.items.count; i++)
        TRY(expr_set_append(b->arena, &s->outputs, s->list.items.items[i].expr));
    return STATUS_OK;
}

/* The select item that an ordinal or a bare alias refers to, or INDEX_NONE if `ast` is neither. */
static Status find_item(Select *s, const Ast *ast, const char *clause_name, uint32_t *out) {
    *out = ast->kind == AST_NAME ? name_index_find(&s->list.aliases, ast->text) : INDEX_NONE;
    if (!ast_is_integer(ast)) return STATUS_OK;
    Value ordinal;
    TRY(bind_constant(s->binder, clause_name, false, ast, &ordinal));
    if (!type_is_integer(ordinal.type) || ordinal.integer < 1 || ordinal.integer > s->list.items.count)
        return error_at(s->binder->error, STATUS_BIND, ast->span, "a position in %s must be between 1 and %u",
                        clause_name, s->list.items.count);
    *out = (uint32_t)ordinal.integer - 1;
    return STATUS_OK;
}

static Status bind_group_key(Select *s, const Ast *ast) {
    Binder *b = s->binder;
    uint32_t position;
    TRY(find_item(s, ast, "GROUP BY", &position));
    if (position != INDEX_NONE && !(ast->kind == AST_NAME && scope_find_column(&s->scope, ast->text))) {
        const SelectItem *item = &s->list.items.items[position];
        if (grouping_is_aggregated(&s->grouping, item->expr))
            return error_at(b->error, STATUS_BIND, ast->span, "aggregates are not allowed in GROUP BY");
        return grouping_add_key(b, &s->grouping, item->expr, item->name);
    }
    Clause clause = clause_of(s, "GROUP BY", false);
    const Expr *key;
    TRY(bind_expr(&clause, ast, &key));
    Text text = {.arena = b->arena};
    Str name;
    ast_write(ast, &text);
    TRY(text_finish(&text, &name));
    return grouping_add_key(b, &s->grouping, key, key->kind == EXPR_COLUMN ? key->column.name : name);
}

static Status bind_group_by(Select *s) {
    for (uint32_t i = 0; i < s->ast->group_by.count; i++) TRY(bind_group_key(s, s->ast->group_by.items[i]));
    for (uint32_t i = 0; s->ast->group_by_all && i < s->list.items.count; i++) {
        const SelectItem *item = &s->list.items.items[i];
        if (item->expr->has_columns && !grouping_is_aggregated(&s->grouping, item->expr))
            TRY(grouping_add_key(s->binder, &s->grouping, item->expr, item->name));
    }
    return STATUS_OK;
}

/* In SELECT sum(n) AS n ... HAVING n > 1, the name is the alias, though a column has it too. */
static Status bind_having(Select *s) {
    Clause clause = clause_of(s, "HAVING", true);
    clause.prefers_aliases = true;
    TRY(bind_condition(&clause, s->ast->having, &s->having));
    return grouping_lift(s->binder, &s->grouping, &s->having);
}

static Status find_sorted_output(Select *s, const Ast *ast, uint32_t *out) {
    Binder *b = s->binder;
    TRY(find_item(s, ast, "ORDER BY", out));
    if (*out != INDEX_NONE) return STATUS_OK;
    if (ast->kind == AST_STRING || ast->kind == AST_NUMBER) {
        error_hint(b->error, "Give a position, or a name without single quotes.");
        return error_at(b->error, STATUS_BIND, ast->span, "ORDER BY a literal has no effect");
    }
    Clause clause = clause_of(s, "ORDER BY", true);
    const Expr *expr;
    TRY(bind_expr(&clause, ast, &expr));
    *out = expr_set_find(&s->outputs, expr);
    if (*out != INDEX_NONE) return STATUS_OK;
    *out = s->outputs.exprs.count;
    return expr_set_append(b->arena, &s->outputs, expr);
}

static Status bind_order_by(Select *s) {
    Arena *arena = s->binder->arena;
    for (uint32_t i = 0; i < s->ast->order_by.count; i++) {
        Ordering ordering = {.ast = &s->ast->order_by.items[i]};
        if (ordering.ast->expr) {
            TRY(find_sorted_output(s, ordering.ast->expr, &ordering.output));
            TRY(LIST_PUSH(arena, &s->orderings, ordering));
            continue;
        }
        for (; ordering.output < s->list.items.count; ordering.output++) TRY(LIST_PUSH(arena, &s->orderings, ordering));
    }
    return STATUS_OK;
}

static Status bind_clauses(Select *s) {
    TRY(bind_items(s));
    Clause where = clause_of(s, "WHERE", false);
    if (s->ast->where) TRY(bind_condition(&where, s->ast->where, &s->where));
    TRY(bind_group_by(s));
    if (s->ast->having) TRY(bind_having(s));
    return bind_order_by(s);
}

static bool is_aggregate_query(const Select *s) {
    return s->grouping.calls.count || s->grouping.key_columns.count || s->having ||
           (s->ast->has_group_by && !s->ast->group_by_all);
}

static Status plan_outputs(Select *s, Plan **plan) {
    Binder *b = s->binder;
    ExprList *outputs = &s->outputs.exprs;
    if (s->where) TRY(plan_new_filter(b->builder, *plan, s->where, plan));
    if (is_aggregate_query(s)) {
        for (uint32_t i = 0; i < outputs->count; i++) TRY(grouping_lift(b, &s->grouping, &outputs->items[i]));
        TRY(grouping_plan(b, &s->grouping, plan));
        if (s->having) TRY(plan_new_filter(b->builder, *plan, s->having, plan));
    }
    TRY(plan_new_project(b->builder, *plan, outputs->items, outputs->count, plan));
    for (uint32_t i = 0; i < outputs->count; i++) {
        Str *name = &(*plan)->columns[i].name;
        if (i < s->list.items.count)
            *name = s->list.items.items[i].name;
        else if (!name->len)
            *name = STR("sort_key");
    }
    return STATUS_OK;
}

static Status read_leading_columns(Binder *b, const Plan *plan, uint32_t count, const Expr ***out) {
    TRY(ARENA_ARRAY(b->arena, count, out));
    for (uint32_t i = 0; i < count; i++) TRY(expr_new_column(b->arena, &plan->columns[i], &(*out)[i]));
    return STATUS_OK;
}

/* A sort key that is not selected takes its value from any one of the rows that DISTINCT merges. */
static Status plan_distinct(Select *s, Plan **plan) {
    Binder *b = s->binder;
    uint32_t key_count = s->list.items.count, count = (*plan)->column_count;
    const Expr **inputs;
    AggregateCall *calls;
    Column *columns;
    TRY(read_leading_columns(b, *plan, count, &inputs));
    TRY(ARENA_ARRAY(b->arena, count - key_count, &calls));
    TRY(ARENA_ARRAY(b->arena, count, &columns));
    for (uint32_t i = 0; i < count; i++) {
        if (i >= key_count) TRY(aggregate_call_named(b, "any_value", inputs[i], &calls[i - key_count]));
        const Type *type = i < key_count ? inputs[i]->type : calls[i - key_count].kernel.result;
        columns[i] = plan_new_column(b->builder, inputs[i]->column.name, type);
    }
    return plan_new_aggregate(b->builder, *plan, inputs, key_count, calls, count - key_count, columns, plan);
}

static Status plan_sort(Select *s, Plan **plan) {
    Binder *b = s->binder;
    SortKey *keys;
    TRY(ARENA_ARRAY(b->arena, s->orderings.count, &keys));
    for (uint32_t i = 0; i < s->orderings.count; i++) {
        const Ordering *ordering = &s->orderings.items[i];
        keys[i] = (SortKey){.descending = ordering->ast->descending, .nulls_first = ordering->ast->nulls_first};
        TRY(expr_new_column(b->arena, &(*plan)->columns[ordering->output], &keys[i].expr));
    }
    return plan_new_sort(b->builder, *plan, keys, s->orderings.count, plan);
}

/* Leaves `*out` as it is for an absent or NULL count. */
static Status bind_row_count(Binder *b, const char *clause_name, const Ast *ast, uint64_t *out) {
    if (!ast) return STATUS_OK;
    Value value;
    TRY(bind_constant(b, clause_name, false, ast, &value));
    if (!cast_exists(value.type, type_of(TYPE_BIGINT)))
        return error_at(b->error, STATUS_BIND, ast->span, "%s must be a number, not %s", clause_name,
                        type_name(b->arena, value.type));
    Value count;
    TRY(binder_locate(b, cast_value(b->arena, b->error, &value, type_of(TYPE_BIGINT), CAST_OR_FAIL, &count),
                      ast->span));
    if (count.is_null) return STATUS_OK;
    if (count.integer < 0) return error_at(b->error, STATUS_BIND, ast->span, "%s cannot be negative", clause_name);
    *out = (uint64_t)count.integer;
    return STATUS_OK;
}

static Status plan_limit(Select *s, Plan **plan) {
    uint64_t count = NO_LIMIT, offset = 0;
    TRY(bind_row_count(s->binder, "LIMIT", s->ast->limit, &count));
    TRY(bind_row_count(s->binder, "OFFSET", s->ast->offset, &offset));
    return count == NO_LIMIT && !offset ? STATUS_OK : plan_new_limit(s->binder->builder, *plan, count, offset, plan);
}

static Status drop_sort_columns(Select *s, Plan **plan) {
    uint32_t count = s->list.items.count;
    const Expr **kept;
    TRY(read_leading_columns(s->binder, *plan, count, &kept));
    TRY(plan_new_project(s->binder->builder, *plan, kept, count, plan));
    for (uint32_t i = 0; i < count; i++) (*plan)->columns[i].name = s->list.items.items[i].name;
    return STATUS_OK;
}

Status bind_select(Binder *b, const AstSelect *ast, const Reader *outer, Plan **out) {
    Select *s;
    TRY(ARENA_NEW(b->arena, &s));
    s->binder = b;
    s->ast = ast;
    TRY(ast->from ? bind_table(b, &(Reader){ast, outer}, &s->scope, out)
                  : plan_new_values(b->builder, NULL, 0, NULL, 1, out));
    s->grouping.first_id = b->builder->column_count;
    TRY(bind_clauses(s));
    TRY(plan_outputs(s, out));
    if (ast->distinct) TRY(plan_distinct(s, out));
    if (s->orderings.count) TRY(plan_sort(s, out));
    TRY(plan_limit(s, out));
    return (*out)->column_count > s->list.items.count ? drop_sort_columns(s, out) : STATUS_OK;
}
