/* optimize/push_filter.c: test each condition as early as it can be, and in the scan if possible.
 *     Filter k > 3 AND n > 10                 Filter n > 10
 *       Aggregate by k: count(*) AS n    =>     Aggregate by k: count(*) AS n
 *         Scan                                    Scan; filter: k > 3
 * A condition stays where it is if it is volatile or would read a volatile column, if it can fail and one before it
 * stays (that one may be its guard), or if the node below is a limit. Only conditions on keys pass an aggregate, and
 * not on keys whose equal values can be told apart, as -0.0 from 0.0. */
#include "base/limits.h"
#include "optimize/rule.h"

/* Substituting into stacked projections can double an expression at every level. */
#define MAX_ADDED_NODES 200

typedef struct Substitution {
    const Plan *node;
    bool possible;
} Substitution;

static Status substitute_column(void *context, const Expr **expr) {
    Substitution *substitution = context;
    const Plan *node = substitution->node;
    if ((*expr)->kind != EXPR_COLUMN) return STATUS_OK;
    uint32_t position = column_position(node->columns, node->column_count, (*expr)->column.id);
    const Type *type = (*expr)->type;
    if (node->kind == PLAN_PROJECT)
        *expr = node->project.exprs[position];
    else if (position < node->aggregate.key_count && !type_contains(type, TYPE_FLOAT) &&
             !type_contains(type, TYPE_DOUBLE) && !type_contains(type, TYPE_INTERVAL))
        *expr = node->aggregate.keys[position];
    else
        substitution->possible = false;
    return STATUS_OK;
}

/* The condition in terms of the node's input; NULL if it cannot pass the node. */
static Status pass_through(Planner *planner, const Plan *node, const Expr *condition, const Expr **out) {
    *out = NULL;
    if (node->kind == PLAN_SORT || (node->kind == PLAN_SCAN && node->scan.source->accepts_filters)) *out = condition;
    if (node->kind == PLAN_PROJECT || (node->kind == PLAN_AGGREGATE && node->aggregate.key_count)) {
        Substitution substitution = {node, .possible = true};
        const Expr *below;
        TRY(expr_rewrite(planner->arena, condition, substitute_column, &substitution, &below));
        bool is_modest = below->node_count - condition->node_count <= MAX_ADDED_NODES && below->depth <= LIMIT_NESTING;
        if (substitution.possible && is_modest) *out = below;
    }
    if (*out && (*out)->is_volatile) *out = NULL;
    return STATUS_OK;
}

static Status add_filter(Planner *planner, const ExprList *conditions, Plan **node) {
    if (!conditions->count) return STATUS_OK;
    const Expr *condition;
    TRY(expr_new_junction(planner->arena, EXPR_AND, conditions->items, conditions->count, &condition));
    return plan_new_filter(planner->builder, *node, condition, node);
}

static Status collect_conditions(Arena *arena, Plan **node, ExprList *conditions) {
    if ((*node)->kind != PLAN_FILTER) return STATUS_OK;
    const Expr *condition = (*node)->filter.condition;
    *node = (*node)->inputs[0];
    TRY(collect_conditions(arena, node, conditions));
    bool is_true = condition->kind == EXPR_CONSTANT && !condition->constant.is_null && condition->constant.integer;
    return is_true ? STATUS_OK : expr_split_conjuncts(arena, condition, conditions);
}

static Status push_filter(Planner *planner, Plan **node) {
    Arena *arena = planner->arena;
    ExprList conditions = {0}, staying = {0}, passing = {0};
    TRY(collect_conditions(arena, node, &conditions));
    Plan *below = *node;
    ExprList *passed = below->kind == PLAN_SCAN ? &below->scan.request.filters : &passing;
    for (uint32_t i = 0; i < conditions.count; i++) {
        const Expr *condition = conditions.items[i], *moved = NULL;
        bool may_be_guarded = condition->can_fail && staying.count;
        if (condition->kind != EXPR_CONSTANT && !may_be_guarded) TRY(pass_through(planner, below, condition, &moved));
        TRY(moved ? LIST_PUSH(arena, passed, moved) : LIST_PUSH(arena, &staying, condition));
    }
    if (passing.count) TRY(add_filter(planner, &passing, &below->inputs[0]));
    return add_filter(planner, &staying, node);
}

const Rule rule_push_filter = {.name = "push_filter", .order = RULE_TOP_DOWN, .apply = push_filter};
