/* optimize/factor_or.c: take out of an OR what all its branches ask for, so that it can be a join's key or be pushed.
 *     Filter (a = b AND x) OR (a = b AND y)      =>      Filter a = b AND (x OR y)
 * A term that can fail is taken out only if nothing that stays comes before it in any branch. */
#include "optimize/rule.h"

#define MAX_BRANCH_TERMS 64

/* `count` if it is absent. */
static uint32_t position_of(const ExprList *terms, const Expr *term) {
    uint32_t position = 0;
    while (position < terms->count && !expr_equal(terms->items[position], term)) position++;
    return position;
}

static bool is_common(const ExprList *branches, uint32_t count, const Expr *term) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t position = position_of(&branches[i], term);
        if (position == branches[i].count || (position && term->can_fail)) return false;
    }
    return !term->is_volatile;
}

static void remove_term(ExprList *terms, const Expr *term) {
    uint32_t position = position_of(terms, term);
    for (terms->count--; position < terms->count; position++) terms->items[position] = terms->items[position + 1];
}

static Status factor(Arena *arena, const Expr *either, ExprList *conjuncts) {
    ExprList *branches;
    uint32_t count = either->arg_count, known_count = conjuncts->count;
    TRY(ARENA_ZEROS(arena, count, &branches));
    for (uint32_t i = 0; i < count; i++) TRY(expr_split_conjuncts(arena, either->args[i], &branches[i]));
    for (uint32_t position = 0; position < MIN(branches->count, MAX_BRANCH_TERMS);) {
        const Expr *term = branches->items[position];
        if (!is_common(branches, count, term)) {
            position++;
            continue;
        }
        for (uint32_t i = 0; i < count; i++) remove_term(&branches[i], term);
        TRY(LIST_PUSH(arena, conjuncts, term));
    }
    if (conjuncts->count > known_count) {
        const Expr **rests;
        TRY(ARENA_ARRAY(arena, count, &rests));
        for (uint32_t i = 0; i < count; i++) {
            if (!branches[i].count) return STATUS_OK;
            TRY(expr_new_junction(arena, EXPR_AND, branches[i].items, branches[i].count, &rests[i]));
        }
        TRY(expr_new_junction(arena, EXPR_OR, rests, count, &either));
    }
    return LIST_PUSH(arena, conjuncts, either);
}

static Status factor_or(Planner *planner, Plan **place) {
    Plan *node = *place;
    const Expr **condition = node->kind == PLAN_FILTER ? &node->filter.condition
                             : node->kind == PLAN_JOIN ? &node->join.condition
                                                       : NULL;
    if (!condition || !*condition) return STATUS_OK;
    Arena *arena = planner->arena;
    ExprList given = {0}, factored = {0};
    TRY(expr_split_conjuncts(arena, *condition, &given));
    for (uint32_t i = 0; i < given.count; i++)
        TRY(given.items[i]->kind == EXPR_OR ? factor(arena, given.items[i], &factored)
                                            : LIST_PUSH(arena, &factored, given.items[i]));
    return expr_new_junction(arena, EXPR_AND, factored.items, factored.count, condition);
}

const Rule rule_factor_or = {.name = "factor_or", .order = RULE_TOP_DOWN, .apply = factor_or};
