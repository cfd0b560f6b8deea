/* bind/bind_aggregate_call.c: the arguments, ORDER BY and FILTER of one call of an aggregate, in a group or a window.
 */
#include "bind/binder.h"
#include "bind/multi_value.h"
#include "plan/compose.h"

/* Keep the rows on which all these have values. */
static Status filter_out_nulls(Binder *b, const Expr *const *exprs, uint32_t count, AggregateCall *call) {
    ExprList terms = {0};
    if (!count) return STATUS_OK;
    if (call->filter) TRY(LIST_PUSH(b->arena, &terms, call->filter));
    for (uint32_t i = 0; i < count; i++) {
        const Expr *is_present;
        TRY(binder_repeat(b, exprs[i], 1, call->span));
        TRY(compose_predicate(b->arena, EXPR_IS_NULL, exprs[i], &is_present));
        TRY(compose_predicate(b->arena, EXPR_NOT, is_present, &is_present));
        TRY(LIST_PUSH(b->arena, &terms, is_present));
    }
    return expr_new_junction(b->arena, EXPR_AND, terms.items, terms.count, &call->filter);
}

/* Add the parts of a condition such that it is NULL just where one of them is. Conditions mostly compare one column
 * with constants, and then that column is all there is to test. */
static Status find_null_sources(Arena *arena, const Expr *expr, ExprSet *sources) {
    bool compares = expr->kind == EXPR_COMPARE, never_null = compares && expr->compare_op >= COMPARE_DISTINCT;
    if (never_null || expr->kind == EXPR_IS_NULL || (expr->kind == EXPR_CONSTANT && !expr->constant.is_null))
        return STATUS_OK;
    if (expr->kind != EXPR_NOT && (!compares || type_is_nested(expr->args[0]->type)))
        return expr_set_find(sources, expr) == INDEX_NONE ? expr_set_append(arena, sources, expr) : STATUS_OK;
    for (uint32_t i = 0; i < expr->arg_count; i++) TRY(find_null_sources(arena, expr->args[i], sources));
    return STATUS_OK;
}

/* Replace the first of the conditions by the bits of them all. */
static Status pack_conditions(Binder *b, const Expr **conditions, uint32_t count, AggregateCall *call) {
    ExprSet sources = {0};
    for (uint32_t i = 0; i < count; i++) {
        TRY(binder_cast(b, type_of(TYPE_BOOLEAN), CAST_OR_FAIL, conditions[i]->span, &conditions[i]));
        TRY(find_null_sources(b->arena, conditions[i], &sources));
    }
    TRY(filter_out_nulls(b, sources.exprs.items, sources.exprs.count, call));
    const Expr *bits;
    TRY(expr_new_bits(b->arena, conditions, count, &bits));
    conditions[0] = bits;
    return STATUS_OK;
}

/* `binding` says how the call was written: its order and its parameters. */
static Status resolve(Binder *b, Operands *operands, AggregateBinding binding, AggregateCall *call) {
    binding.arena = b->arena;
    binding.error = b->error;
    binding.function = call->function;
    binding.args = operands->args;
    binding.arg_count = operands->count;
    TRY(binder_locate(b, aggregate_function_bind(&binding), call->span));
    if (binding.condition_count) {
        uint32_t first = operands->count - binding.order_count - binding.condition_count;
        TRY(pack_conditions(b, operands->exprs + first, binding.condition_count, call));
    }
    uint32_t passed = 0;
    for (uint32_t i = 0; i < operands->count; i++) {
        if (!operands->args[i].type) continue;
        operands->args[passed] = operands->args[i];
        operands->exprs[passed++] = operands->exprs[i];
    }
    operands->count = passed;
    TRY(operands_cast(b, operands));
    call->kernel = binding.kernel;
    call->arg_count = operands->count;
    return ARENA_COPY(b->arena, operands->exprs, operands->count, &call->args);
}

Status aggregate_call_resolve(Binder *b, Operands *operands, const AggregateOrder *order, uint32_t order_count,
                              bool within_group, AggregateCall *call) {
    AggregateBinding written = {.order = order, .order_count = order_count, .within_group = within_group};
    return resolve(b, operands, written, call);
}

Status aggregate_call_named(Binder *b, const char *name, const Expr *argument, AggregateCall *out) {
    Argument description = {.type = argument ? argument->type : NULL};
    *out = (AggregateCall){.function = aggregate_function_find(str_from_c(name))};
    return aggregate_call_resolve(b, &(Operands){&argument, &description, argument ? 1 : 0}, NULL, 0, false, out);
}

/* A window slides over the values of one argument, so there count(DISTINCT a, b) becomes count(DISTINCT row(a, b)),
 * of the rows in which neither is NULL. */
static Status combine_counted(Binder *b, Operands *operands, AggregateCall *call) {
    TRY(filter_out_nulls(b, operands->exprs, operands->count, call));
    const Expr *row;
    TRY(bind_function(b, STR("row"), operands, call->span, &row));
    operands->count = 1;
    operands->exprs[0] = row;
    operands->args[0] = (Argument){.type = row->type};
    return STATUS_OK;
}

/* count(t.*) counts the rows that have a row of t, which after an outer join are not all. */
static Status filter_out_padding(const Clause *clause, const Ast *star, AggregateCall *call) {
    const Relation *relation;
    TRY(bind_qualifier(clause, star->args.items[0], &relation));
    if (!relation) return bind_star(clause, star, &(SelectList){0}); /* it must at least be a struct */
    return relation->presence ? compose_and(clause->binder->arena, relation->presence, &call->filter) : STATUS_OK;
}

typedef struct ListGuard {
    Arena *arena;
    const Expr *filter;
} ListGuard;

static Status guard_list(void *context, const Expr **expr) {
    const ListGuard *guard = context;
    if ((*expr)->kind != EXPR_ELEMENT || !(*expr)->can_fail) return STATUS_OK;
    Expr element = **expr;
    const Expr *list = element.args[0];
    TRY(compose_guard(guard->arena, guard->filter, value_null(list->type), &list));
    element.args = &list;
    return expr_new(guard->arena, &element, expr);
}

/* An array is evaluated apart from the argument that takes its elements, so it needs the FILTER's protection too. */
static Status match_elements(Binder *b, Operands *operands, AggregateCall *call) {
    TRY(elements_match(b, &call->filter));
    if (call->filter) TRY(elements_refuse(b, call->filter));
    for (const Expr **arg = operands->exprs; arg < operands->exprs + operands->count; arg++) {
        TRY(elements_match(b, arg));
        if (call->filter && (*arg)->has_elements)
            TRY(expr_rewrite(b->arena, *arg, guard_list, &(ListGuard){b->arena, call->filter}, arg));
    }
    return STATUS_OK;
}

Status bind_aggregate_call(const Clause *inner, const Ast *ast, AggregateCall *call) {
    Binder *b = inner->binder;
    call->distinct = ast->call.distinct;
    call->span = ast->span;
    bool is_count = strcmp(call->function->name, "count") == 0;
    const Ast *only = ast->args.count == 1 ? ast->args.items[0] : NULL;
    bool counts_rows = is_count && !call->distinct && only && only->kind == AST_STAR;
    if (call->distinct && !ast->args.count)
        return error_at(b->error, STATUS_BIND, ast->span, "DISTINCT needs an argument");

    uint32_t arg_count = counts_rows ? 0 : ast->args.count, order_count = ast->call.order_by.count;
    AstList asts = {0};
    AggregateOrder *order;
    TRY(ARENA_ARRAY(b->arena, order_count, &order));
    for (uint32_t i = 0; i < arg_count; i++) TRY(LIST_PUSH(b->arena, &asts, ast->args.items[i]));
    for (uint32_t i = 0; i < order_count; i++) {
        const AstOrder *key = &ast->call.order_by.items[i];
        order[i] = (AggregateOrder){key->descending, key->nulls_first};
        TRY(LIST_PUSH(b->arena, &asts, key->expr));
    }
    Operands operands;
    TRY(operands_bind(inner, asts.items, asts.count, 1, &operands));
    if (ast->call.filter) TRY(bind_condition(inner, ast->call.filter, &call->filter));
    if (!ast->call.window) TRY(match_elements(b, &operands, call));
    if (counts_rows && only->args.count) TRY(filter_out_padding(inner, only, call));
    if (ast->call.nulls == AST_IGNORE_NULLS && arg_count) TRY(filter_out_nulls(b, operands.exprs, 1, call));
    if (is_count && !ast->call.within_group) { /* no order changes a count */
        operands.count = arg_count;
        order_count = 0;
    }
    if (is_count && call->distinct && ast->call.window && arg_count > 1 && !order_count)
        TRY(combine_counted(b, &operands, call));
    AggregateBinding written = {.order = order,
                                .order_count = order_count,
                                .within_group = ast->call.within_group,
                                .parameter_count = ast->call.parameter_count};
    return resolve(b, &operands, written, call);
}
