/* bind/unnest_table.c: unnest in FROM.
 *
 * It is planned as a table of its own, over one row, and reads the tables before it as any lateral subquery does.
 * Decorrelation then puts those tables in the place of that row. */
#include "bind/select_list.h"
#include "bind/unnest.h"
#include "function/name.h"

static const UnnestFunction series_functions[] = {
    {.name = "range", .element_name = "range"},
    {.name = "generate_series", .element_name = "generate_series"},
};

typedef struct Table {
    Binder *binder;
    const AstTable *ast;
    const UnnestFunction *function;
    Clause clause;
    LIST_OF(UnnestArgument) arguments;
} Table;

static Status bind_lists(Table *t) {
    Binder *b = t->binder;
    const AstList *args = &t->ast->args;
    if (t->function->style == UNNEST_SUBSCRIPTS)
        return error_set(b->error, STATUS_BIND,
                         "generate_subscripts belongs in a select list; in FROM, use WITH ORDINALITY");
    if (!args->count) return error_set(b->error, STATUS_BIND, "%s needs a list", t->function->name);
    for (uint32_t i = 0; i < args->count; i++) {
        const Ast *arg = args->items[i];
        const Expr *value;
        UnnestArgument argument;
        if (arg->label.len)
            return error_at(b->error, STATUS_BIND, arg->span, "%s has no options in FROM", t->function->name);
        TRY(bind_expr(&t->clause, arg, &value));
        TRY(unnest_argument(b, t->function, value, &argument));
        TRY(LIST_PUSH(b->arena, &t->arguments, argument));
    }
    /* Trino names the fields of a list's structs, as in unnest(items) AS i(sku, price). */
    UnnestArgument *first = t->arguments.items;
    uint32_t column_count = 1u + t->ast->with_ordinality + (t->function->style == UNNEST_POSEXPLODE);
    if (args->count == 1 && t->ast->column_aliases.count > column_count)
        first->is_spread = type_element(first->list->type)->id == TYPE_STRUCT;
    return STATUS_OK;
}

/* A series of constants is left to its source, which never holds it as a list. */
static Status bind_series(Table *t) {
    Binder *b = t->binder;
    const AstList *args = &t->ast->args;
    Operands operands;
    bool has_columns = false;
    for (uint32_t i = 0; i < args->count; i++) {
        if (args->items[i]->label.len || args->items[i]->kind == AST_COMPARE) return STATUS_OK;
        t->clause.names_are_text |= args->items[i]->kind == AST_NAME && args->items[i]->double_quoted;
    }
    TRY(operands_bind(&t->clause, args->items, args->count, 1, &operands));
    for (uint32_t i = 0; i < args->count; i++) has_columns |= operands.exprs[i]->has_columns;
    if (!has_columns && !t->ast->is_outer) return STATUS_OK;
    UnnestArgument argument = {0};
    TRY(bind_function(b, t->ast->name, &operands, t->ast->span, &argument.list));
    return LIST_PUSH(b->arena, &t->arguments, argument);
}

static Status append_position(const Table *t, const Unnest *unnest, bool is_from_zero, SelectList *columns) {
    Binder *b = t->binder;
    SelectItem item = {.name = is_from_zero ? STR("pos") : STR("ordinality"), .span = t->ast->span};
    TRY(binder_column(b, &unnest->position, item.span, &item.expr));
    if (is_from_zero) {
        const Expr *operands[2] = {item.expr};
        TRY(binder_constant(b, value_integer(item.expr->type, 1), item.span, &operands[1]));
        TRY(unnest_bind_function(b, "-", operands, 2, item.span, &item.expr));
        TRY(binder_cast(b, type_of(TYPE_INTEGER), CAST_OR_FAIL, item.span, &item.expr));
    }
    return LIST_PUSH(b->arena, &columns->items, item);
}

static Status plan_unnest(const Table *t, Plan **out) {
    Binder *b = t->binder;
    Unnest unnest = {.padding = t->function->is_outer || t->ast->is_outer ? UNNEST_PADS_ALL : UNNEST_PADS_NONE};
    const NameList *aliases = &t->ast->column_aliases;
    bool is_named = aliases->count >= t->arguments.count && t->function->style != UNNEST_POSEXPLODE;
    TRY(plan_new_values(b->builder, NULL, 0, NULL, 1, out));
    Level level = {.binder = b, .plan = out};
    for (uint32_t i = 0; i < t->arguments.count; i++) {
        const Expr *list = t->arguments.items[i].list;
        Str name =
            is_named && !t->arguments.items[i].is_spread ? aliases->items[i] : str_from_c(t->function->element_name);
        TRY(level_prepare(&level, &list));
        Column element = plan_new_column(b->builder, name, type_element(list->type));
        TRY(LIST_PUSH(b->arena, &unnest.lists, (UnnestedList){list, element}));
    }
    return plan_new_unnest(b->builder, *out, &unnest, out);
}

static Status project_columns(const Table *t, Plan **plan) {
    Binder *b = t->binder;
    const Unnest *unnest = &(*plan)->unnest;
    SelectList columns = {0};
    if (t->function->style == UNNEST_POSEXPLODE) TRY(append_position(t, unnest, true, &columns));
    for (uint32_t i = 0; i < t->arguments.count; i++) {
        const Expr *element;
        TRY(binder_column(b, &unnest->lists.items[i].element, t->ast->span, &element));
        TRY(unnest_append_element(b, t->function, &t->arguments.items[i], element, &columns));
    }
    if (t->ast->with_ordinality) TRY(append_position(t, unnest, false, &columns));
    TRY(binder_check_width(b, columns.items.count, t->ast->span));
    return select_list_project(b, &columns, plan);
}

Status bind_unnest_table(Binder *b, const Context *context, const AstTable *table, Plan **out) {
    Table t = {b, table, .function = unnest_function_find(table->name)};
    t.clause =
        (Clause){.binder = b, .name = "the arguments of a table function", .scope = &scope_empty, .context = context};
    TRY(ARENA_NEW(b->arena, &t.clause.subqueries));
    *out = NULL;
    if (t.function) TRY(bind_lists(&t));
    for (size_t i = 0; !t.function && i < COUNT_OF(series_functions); i++) {
        if (!function_name_matches(table->name, series_functions[i].name, NULL)) continue;
        t.function = &series_functions[i];
        TRY(bind_series(&t));
    }
    if (!t.function && (table->with_ordinality || table->is_outer) && table_function_find(table->name))
        return error_set(b->error, STATUS_UNSUPPORTED, "%s is not supported for %.*s",
                         table->is_outer ? "LATERAL VIEW OUTER" : "WITH ORDINALITY", STR_ARG(table->name));
    if (!t.arguments.count) return STATUS_OK;
    TRY(plan_unnest(&t, out));
    return project_columns(&t, out);
}
