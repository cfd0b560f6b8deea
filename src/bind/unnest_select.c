/* bind/unnest_select.c: unnest in a SELECT's expressions.
 *
 * All the lists of one SELECT are walked side by side, by one node. A list that is itself made from an element needs
 * a node below that one, and so on down. Those that group keys read are walked below the aggregate, and the rest above
 * it and the windows. */
#include "base/limits.h"
#include "bind/unnest.h"
#include "function/name.h"

typedef struct Walk {
    const Expr *list;
    Column element;
    bool is_outer;
    uint32_t roles;  /* that the list reads */
    uint32_t height; /* how many nodes lie above its own */
    enum { WALK_WAITING, WALK_CHOSEN, WALK_PLANNED } state;
} Walk;

struct Unnests {
    Binder *binder;
    LIST_OF(Walk) walks; /* each after those whose elements it reads */
    HashIndex hashes;    /* of their lists */
};

Status unnests_new(Binder *b, Unnests **out) { return ARENA_COPY(b->arena, (&(Unnests){.binder = b}), 1, out); }

/* NULL unless the expression is an element that is not a column of the input. */
static Walk *walk_of(const Unnests *unnests, const Expr *expr) {
    if (expr->kind != EXPR_COLUMN) return NULL;
    StandIn stand_in = binder_role(unnests->binder, expr->column.id);
    return stand_in.role == ROLE_UNNEST ? &unnests->walks.items[stand_in.position] : NULL;
}

static uint32_t roles_of_lists(const Unnests *unnests, const Expr *expr) {
    const Walk *walk = walk_of(unnests, expr);
    uint32_t roles = walk ? walk->roles : 0;
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++) roles |= roles_of_lists(unnests, expr->args[i]);
    return roles;
}

uint32_t unnests_roles(const Unnests *unnests, const Expr *expr) {
    return expr_roles(unnests->binder, expr) | roles_of_lists(unnests, expr);
}

static Status fail_misplaced(Binder *b, const char *place, Span span) {
    error_hint(b->error, "Unnest the list in FROM, as in FROM t, unnest(t.list) AS u(x), and use that column.");
    return error_at(b->error, STATUS_BIND, span, "unnest is not allowed in %s", place);
}

Status unnests_refuse(const Unnests *unnests, const Expr *expr, const char *place) {
    if (!expr || !unnests->walks.count) return STATUS_OK;
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++)
        TRY(unnests_refuse(unnests, expr->args[i], place));
    bool is_misplaced = expr->kind == EXPR_COLUMN && (expr_roles(unnests->binder, expr) & ROLE_UNNEST);
    return is_misplaced ? fail_misplaced(unnests->binder, place, expr->span) : STATUS_OK;
}

/* Binding */

typedef struct Call {
    Binder *binder;
    Unnests *unnests;
    const UnnestFunction *function;
    const Ast *ast;
    ExprList values; /* its arguments, but for the options */
    uint64_t depth;  /* of the lists and then the structs to open */
    bool keeps_parent_names;
} Call;

/* The order of the nodes could not be told from such a list. */
static bool reads_element_in_subquery(const Binder *b, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN)
        return (expr_roles(b, expr) & (ROLE_SUBQUERY | ROLE_UNNEST)) == (ROLE_SUBQUERY | ROLE_UNNEST);
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++)
        if (reads_element_in_subquery(b, expr->args[i])) return true;
    return false;
}

static Status add_walk(const Call *call, const Expr *list, uint32_t height, const Expr **element) {
    Binder *b = call->binder;
    Unnests *unnests = call->unnests;
    Span span = call->ast->span;
    Walk walk = {list, .is_outer = call->function->is_outer, .roles = unnests_roles(unnests, list), .height = height};
    for (uint32_t cursor = 0, at; (at = hash_index_next(&unnests->hashes, list->hash, &cursor)) != INDEX_NONE;) {
        Walk *twin = &unnests->walks.items[at];
        if (twin->height != height || list->is_volatile || !expr_equal(twin->list, list)) continue;
        twin->is_outer |= walk.is_outer;
        return binder_column(b, &twin->element, span, element);
    }
    if (reads_element_in_subquery(b, list)) return fail_misplaced(b, "a subquery within another unnest", span);
    Str name;
    TRY(ast_text(b->arena, call->ast, &name));
    walk.element = plan_new_column(b->builder, name, type_element(list->type));
    TRY(binder_stand_in(b, &walk.element, (StandIn){ROLE_UNNEST, .position = unnests->walks.count}));
    TRY(hash_index_add(b->arena, &unnests->hashes, list->hash, unnests->walks.count));
    TRY(LIST_PUSH(b->arena, &unnests->walks, walk));
    return binder_column(b, &walk.element, span, element);
}

static Status bind_option(Call *call, const Ast *ast, uint64_t *max_depth) {
    Binder *b = call->binder;
    bool is_depth = function_name_matches(ast->label, "max_depth", NULL);
    bool is_recursive = function_name_matches(ast->label, "recursive", NULL);
    if (call->function->style != UNNEST_PLAIN ||
        !(is_depth || is_recursive || function_name_matches(ast->label, "keep_parent_names", NULL))) {
        error_hint(b->error, "The options of unnest are recursive, max_depth and keep_parent_names.");
        return error_at(b->error, STATUS_BIND, ast->span, "%s has no option \"%.*s\"", call->function->name,
                        STR_ARG(ast->label));
    }
    Value value;
    TRY(bind_constant(b, "the options of unnest", false, ast, &value));
    if (value.is_null ||
        (is_depth ? !type_is_integer(value.type) || value.integer < 1 : value.type->id != TYPE_BOOLEAN))
        return error_at(b->error, STATUS_BIND, ast->span, "%.*s must be %s", STR_ARG(ast->label),
                        is_depth ? "an integer of at least 1" : "true or false");
    if (is_depth)
        *max_depth = (uint64_t)MIN(value.integer, UINT32_MAX);
    else if (is_recursive)
        call->depth = value.integer ? UINT32_MAX : 1;
    else
        call->keeps_parent_names = value.integer;
    return STATUS_OK;
}

static Status bind_arguments(const Clause *clause, Call *call) {
    Binder *b = call->binder;
    uint64_t max_depth = 0;
    for (uint32_t i = 0; i < call->ast->args.count; i++) {
        const Ast *arg = call->ast->args.items[i];
        const Expr *value;
        if (arg->label.len) {
            TRY(bind_option(call, arg, &max_depth));
            continue;
        }
        TRY(bind_expr(clause, arg, &value));
        TRY(LIST_PUSH(b->arena, &call->values, value));
    }
    if (max_depth) call->depth = max_depth;
    if (call->values.count) return STATUS_OK;
    return error_at(b->error, STATUS_BIND, call->ast->span, "%s needs a list", call->function->name);
}

/* The positions are a list of their own, which ends where the call's longest does. */
static Status append_positions(const Call *call, uint32_t list_count, SelectList *columns) {
    Binder *b = call->binder;
    bool is_from_one = call->function->style == UNNEST_SUBSCRIPTS;
    SelectItem item = {.name = is_from_one ? STR("generate_subscripts") : STR("pos"), .span = call->ast->span};
    const Expr **lengths, *bounds[2];
    TRY(ARENA_ARRAY(b->arena, list_count, &lengths));
    for (uint32_t i = 0; i < list_count; i++) {
        UnnestArgument argument;
        TRY(unnest_argument(b, call->function, call->values.items[i], &argument));
        TRY(binder_repeat(b, argument.list, !is_from_one, item.span));
        TRY(unnest_bind_function(b, "length", &argument.list, 1, item.span, &lengths[i]));
    }
    TRY(binder_constant(b, value_integer(type_of(TYPE_BIGINT), is_from_one), item.span, &bounds[0]));
    bounds[1] = lengths[0];
    if (list_count > 1) TRY(unnest_bind_function(b, "greatest", lengths, list_count, item.span, &bounds[1]));
    TRY(unnest_bind_function(b, is_from_one ? "generate_series" : "range", bounds, 2, item.span, &item.expr));
    TRY(add_walk(call, item.expr, 0, &item.expr));
    if (!is_from_one) TRY(binder_cast(b, type_of(TYPE_INTEGER), CAST_OR_FAIL, item.span, &item.expr));
    return LIST_PUSH(b->arena, &columns->items, item);
}

static Status append_subscripts(const Call *call, SelectList *columns) {
    const Expr *dimension = call->values.count == 2 ? call->values.items[1] : NULL;
    bool is_first = dimension && dimension->kind == EXPR_CONSTANT && type_is_integer(dimension->type) &&
                    !dimension->constant.is_null && dimension->constant.integer == 1;
    if (call->values.count == 1 || is_first) return append_positions(call, 1, columns);
    return error_at(call->binder->error, STATUS_BIND, call->ast->span,
                    "wrong arguments for generate_subscripts(list[, 1])");
}

/* `*opens_struct` is set if the columns are fields. */
static Status append_elements(const Call *call, const Expr *value, SelectList *columns, bool *opens_struct) {
    Binder *b = call->binder;
    UnnestArgument argument = {0};
    uint32_t levels = 0;
    if (value->type->id != TYPE_STRUCT || call->function->style != UNNEST_PLAIN) {
        TRY(unnest_argument(b, call->function, value, &argument));
        value = argument.list;
    }
    for (const Type *type = value->type; type->id == TYPE_LIST && levels < call->depth; type = type_element(type))
        levels++;
    for (uint32_t height = levels; height--;) TRY(add_walk(call, value, height, &value));
    if (value->type->id != TYPE_STRUCT || levels == call->depth) {
        *opens_struct |= argument.is_spread;
        return unnest_append_element(b, call->function, &argument, value, columns);
    }
    *opens_struct = true;
    return unnest_append_fields(b, value, call->depth - levels, call->keeps_parent_names ? &(Str){0} : NULL, columns);
}

static Status bind_columns(const Clause *clause, const Ast *ast, SelectList *columns, bool *opens_struct) {
    Binder *b = clause->binder;
    if (clause->lambda || !clause->unnests)
        return fail_misplaced(b, clause->lambda ? "a lambda" : clause->name, ast->span);
    Call call = {b, clause->unnests, unnest_function_find(ast->text), ast, .depth = 1};
    *opens_struct = false;
    TRY(bind_arguments(clause, &call));
    if (call.function->style == UNNEST_SUBSCRIPTS) return append_subscripts(&call, columns);
    if (call.function->style == UNNEST_POSEXPLODE) TRY(append_positions(&call, call.values.count, columns));
    for (uint32_t i = 0; i < call.values.count; i++)
        TRY(append_elements(&call, call.values.items[i], columns, opens_struct));
    return STATUS_OK;
}

Status bind_unnest_call(const Clause *clause, const Ast *ast, const Expr **out) {
    SelectList columns = {0};
    bool opens_struct;
    TRY(bind_columns(clause, ast, &columns, &opens_struct));
    if (columns.items.count != 1 || opens_struct)
        return error_at(clause->binder->error, STATUS_BIND, ast->span,
                        "this %.*s expands to columns, so it can stand only by itself in a select list",
                        STR_ARG(ast->text));
    *out = columns.items.items[0].expr;
    return STATUS_OK;
}

/* As in DuckDB, a struct's fields keep their names whatever the alias. */
Status bind_unnest_item(const Clause *clause, const Ast *ast, SelectList *select) {
    Binder *b = clause->binder;
    const UnnestFunction *function = unnest_function_find(ast->text);
    bool is_sparks = function->style == UNNEST_EXPLODE || function->style == UNNEST_POSEXPLODE, opens_struct;
    uint32_t first = select->items.count;
    SelectList columns = {0};
    TRY(bind_columns(clause, ast, &columns, &opens_struct));
    NameList names = ast->call.column_aliases;
    Str label = ast->label;
    if (label.len && (is_sparks || !opens_struct)) names = (NameList){.items = &label, .count = 1};
    if (names.count && names.count != columns.items.count) {
        error_hint(b->error, "Name them all, as in AS (a, b).");
        return error_at(b->error, STATUS_BIND, ast->span, "this %s gives %u column%s, but is given %u name%s",
                        function->name, columns.items.count, columns.items.count == 1 ? "" : "s", names.count,
                        names.count == 1 ? "" : "s");
    }
    for (uint32_t i = 0; i < columns.items.count; i++) {
        SelectItem item = columns.items.items[i];
        item.span = ast->span;
        if (names.count) item.name = names.items[i];
        if (!names.count && !is_sparks && !opens_struct) TRY(ast_text(b->arena, ast, &item.name));
        if (names.count || is_sparks || opens_struct)
            TRY(name_index_set(b->arena, &select->aliases, item.name, first + i));
        TRY(LIST_PUSH(b->arena, &select->items, item));
    }
    return STATUS_OK;
}

/* Planning */

/* Choose the walks whose elements the expression reads, with at least `height` nodes above them. */
static void choose_read(Unnests *unnests, const Expr *expr, uint32_t height) {
    Walk *walk = walk_of(unnests, expr);
    if (walk) {
        walk->state = WALK_CHOSEN;
        walk->height = MAX(walk->height, height);
    }
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++) choose_read(unnests, expr->args[i], height);
}

static Status plan_layer(Unnests *unnests, uint32_t height, Level *level) {
    Binder *b = unnests->binder;
    Unnest unnest = {0};
    for (Walk *walk = unnests->walks.items; walk < unnests->walks.items + unnests->walks.count; walk++) {
        if (walk->state != WALK_CHOSEN || walk->height != height) continue;
        UnnestedList list = {walk->list, walk->element};
        TRY(level_prepare(level, &list.list));
        TRY(LIST_PUSH(b->arena, &unnest.lists, list));
        if (walk->is_outer) unnest.padding = UNNEST_PADS_ALL;
        walk->state = WALK_PLANNED;
    }
    return unnest.lists.count ? plan_new_unnest(b->builder, *level->plan, &unnest, level->plan) : STATUS_OK;
}

static Status plan_chosen(Unnests *unnests, Level *level) {
    uint32_t layer_count = 0;
    for (uint32_t i = unnests->walks.count; i--;) {
        const Walk *walk = &unnests->walks.items[i];
        if (walk->state != WALK_CHOSEN) continue;
        choose_read(unnests, walk->list, walk->height + 1);
        layer_count = MAX(layer_count, walk->height + 1);
        if (layer_count > LIMIT_NESTING) return binder_fail_nesting(unnests->binder, walk->list->span);
    }
    while (layer_count--) TRY(plan_layer(unnests, layer_count, level));
    return STATUS_OK;
}

Status unnests_plan_keys(Unnests *unnests, const ExprList *keys, Level *level) {
    if (!unnests->walks.count) return STATUS_OK;
    for (uint32_t i = 0; i < keys->count; i++) choose_read(unnests, keys->items[i], 0);
    TRY(plan_chosen(unnests, level));
    for (const Walk *walk = unnests->walks.items; walk < unnests->walks.items + unnests->walks.count; walk++)
        if (walk->state == WALK_PLANNED)
            TRY(binder_stand_in(unnests->binder, &walk->element, (StandIn){.role = ROLE_INPUT}));
    for (uint32_t i = 0; i < keys->count; i++) TRY(unnests_refuse(unnests, keys->items[i], "a subquery in GROUP BY"));
    return STATUS_OK;
}

Status unnests_plan(Unnests *unnests, Level *level) {
    for (uint32_t i = 0; i < unnests->walks.count; i++)
        if (unnests->walks.items[i].state == WALK_WAITING) unnests->walks.items[i].state = WALK_CHOSEN;
    return plan_chosen(unnests, level);
}
