/* optimize/peel_conditions.c: tell a DISTINCT call's value from its condition, so that calls can share a table.
 *     count(DISTINCT CASE WHEN c THEN u END) FILTER (f)      =>      count(DISTINCT u) FILTER (f AND c)
 * Fires when every branch gives the same value or NULL, at any depth and through casts, and the function passes NULLs
 * over. IF is a CASE by now. */
#include "optimize/rule.h"

static bool is_null(const Expr *expr) { return expr->kind == EXPR_CONSTANT && expr->constant.is_null; }

static bool is_truth(const Expr *expr, bool truth) {
    return expr->kind == EXPR_CONSTANT && !expr->constant.is_null && expr->constant.integer == truth;
}

/* The expression is `value` where `condition` is true, and otherwise NULL. If it is always NULL there is no value. */
typedef struct Peeled {
    const Expr *value, *condition;
} Peeled;

static Status both(Arena *arena, const Expr *first, const Expr *second, const Expr **out) {
    ExprList terms = {0};
    if (!is_truth(first, true)) TRY(expr_split_conjuncts(arena, first, &terms));
    if (!is_truth(second, true)) TRY(expr_split_conjuncts(arena, second, &terms));
    return expr_new_junction(arena, EXPR_AND, terms.items, terms.count, out);
}

/* The condition of a CASE whose results have been replaced by theirs. */
static Status join_branches(Arena *arena, const Expr *const *args, uint32_t count, const Expr **out) {
    if (count == 3 && is_truth(args[2], false)) return both(arena, args[0], args[1], out);
    if (count == 3 && is_truth(args[1], false)) {
        TRY(expr_new_constant(arena, value_boolean(true), out));
        TRY(expr_new_compare(arena, COMPARE_DISTINCT, args[0], *out, out));
        return both(arena, *out, args[2], out);
    }
    return expr_new(arena, &(Expr){.kind = EXPR_CASE, .type = args[0]->type, .args = args, .arg_count = count}, out);
}

static Status peel(Arena *arena, const Expr *expr, Peeled *out) {
    out->value = is_null(expr) ? NULL : expr;
    TRY(expr_new_constant(arena, value_boolean(out->value), &out->condition));
    if (expr->is_volatile) return STATUS_OK;
    Peeled inner;
    if (expr->kind == EXPR_CAST) {
        TRY(peel(arena, expr->args[0], &inner));
        if (inner.value == expr->args[0] || !inner.value) return STATUS_OK;
        Expr cast = *expr;
        cast.args = &inner.value;
        out->condition = inner.condition;
        return expr_new(arena, &cast, &out->value);
    }
    if (expr->kind != EXPR_CASE) return STATUS_OK;
    const Expr **args, *value = NULL;
    TRY(ARENA_COPY(arena, expr->args, expr->arg_count, &args));
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        if (i % 2 == 0 && i + 1 < expr->arg_count) continue;
        TRY(peel(arena, args[i], &inner));
        if (inner.value && value && !expr_equal(inner.value, value)) return STATUS_OK;
        if (inner.value) value = inner.value;
        args[i] = inner.condition;
    }
    if (!value) return STATUS_OK;
    out->value = value;
    return join_branches(arena, args, expr->arg_count, &out->condition);
}

/* Its arguments are one value, repeated as the key of an ORDER BY; or a NULL in any of them leaves the row out. */
static bool can_peel(const AggregateCall *call) {
    if (!call->distinct || call->kernel.keeps_nulls) return false;
    for (uint32_t i = 1; i < call->arg_count && !call->kernel.reads_only_nulls; i++)
        if (!expr_equal(call->args[i], call->args[0])) return false;
    return true;
}

static Status peel_conditions(Planner *planner, Plan **place) {
    const Plan *node = *place;
    for (uint32_t i = 0; plan_is_any_aggregate(node) && i < node->aggregate.call_count; i++) {
        AggregateCall *call = &node->aggregate.calls[i];
        if (!can_peel(call)) continue;
        TRY(ARENA_COPY(planner->arena, call->args, call->arg_count, &call->args));
        for (uint32_t j = 0; j < call->arg_count; j++) {
            Peeled peeled;
            TRY(peel(planner->arena, call->args[j], &peeled));
            if (!peeled.value || peeled.value == call->args[j] || peeled.condition->has_elements) continue;
            call->args[j] = peeled.value;
            if (j && !call->kernel.reads_only_nulls) continue;
            if (call->filter) TRY(both(planner->arena, call->filter, peeled.condition, &peeled.condition));
            call->filter = is_truth(peeled.condition, true) ? NULL : peeled.condition;
        }
    }
    return STATUS_OK;
}

const Rule rule_peel_conditions = {.name = "peel_conditions", .order = RULE_TOP_DOWN, .apply = peel_conditions};
