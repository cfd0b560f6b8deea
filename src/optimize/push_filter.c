/* optimize/push_filter.c: test each condition as early as it can be, and in the scan if possible.
 *     Filter k > 3 AND n > 10                 Filter n > 10
 *       Aggregate by k: count(*) AS n    =>     Aggregate by k: count(*) AS n
 *         Scan                                    Scan; filter: k > 3
 * A condition stays where it is if it is volatile or would read a volatile column, if it can fail and one before it
 * stays (that one may be its guard), or if the node below is a limit. Only conditions on keys pass an aggregate or a
 * window, and not on keys whose equal values can be told apart, as -0.0 from 0.0, or that some grouping set lacks.
 * An unnest drops rows as a join does, and so may be a guard too. Joins have a file of their own. */
#include "expr/lenient.h"
#include "optimize/conditions.h"
#include "optimize/push_filter_join.h"
#include "plan/lineage.h"

/* Append the condition to the list of each input, or of none. */
static Status pass_through(Arena *arena, const Plan *node, const Expr *condition, ExprList *passing, bool *passes) {
    uint32_t way_count = condition_ways(node, condition), passed = 0;
    for (; passed < way_count; passed++) {
        const Expr *below;
        TRY(plan_translate(arena, node, passed, condition, &below));
        if (!below) break;
        TRY(LIST_PUSH(arena, &passing[passed], below));
    }
    *passes = passed && passed == way_count;
    while (!*passes && passed) passing[--passed].count--;
    return STATUS_OK;
}

/* A condition that can fail must not see the rows that have no elements, so it stays and sends down a lenient copy. */
static Status pass_through_unnest(Arena *arena, const Plan *node, const Expr *condition, ExprList *passing,
                                  bool *passes) {
    bool moves = !condition->can_fail || node->unnest.padding == UNNEST_PADS_ALL;
    if (!moves) TRY(condition_becomes_key(arena, node, condition, &moves));
    if (!moves) TRY(expr_new_lenient(arena, condition, &condition));
    TRY(pass_through(arena, node, condition, passing, passes));
    *passes &= moves;
    return STATUS_OK;
}

/* An unnest need not pad rows that the conditions would then drop. */
static Status narrow_unnest(Arena *arena, Unnest *unnest, const ExprList *conditions) {
    ColumnList padded = {0};
    bool rejects;
    for (uint32_t i = 0; i < unnest->lists.count; i++) TRY(LIST_PUSH(arena, &padded, unnest->lists.items[i].element));
    if (unnest->padding == UNNEST_PADS_ALL) TRY(LIST_PUSH(arena, &padded, unnest->position));
    TRY(conditions_reject_nulls(arena, conditions->items, conditions->count, padded.items, padded.count, &rejects));
    if (rejects) unnest->padding = UNNEST_PADS_NONE;
    return STATUS_OK;
}

static Status push_into(Planner *planner, Plan *node, const ExprList *conditions, ExprList *staying) {
    Arena *arena = planner->arena;
    ExprList *passing;
    TRY(ARENA_ZEROS(arena, node->input_count, &passing));
    if (node->kind == PLAN_UNNEST && node->unnest.padding != UNNEST_PADS_NONE)
        TRY(narrow_unnest(arena, &node->unnest, conditions));
    for (uint32_t i = 0; i < conditions->count; i++) {
        const Expr *condition = conditions->items[i];
        bool moves =
            condition->kind != EXPR_CONSTANT && !condition->is_volatile && !(condition->can_fail && staying->count);
        if (moves && node->kind == PLAN_SCAN && node->scan.source->accepts_filters)
            TRY(LIST_PUSH(arena, &node->scan.request.filters, condition));
        else if (moves)
            TRY((node->kind == PLAN_UNNEST ? pass_through_unnest : pass_through)(arena, node, condition, passing,
                                                                                 &moves));
        if (!moves) TRY(LIST_PUSH(arena, staying, condition));
    }
    for (uint32_t i = 0; i < node->input_count; i++)
        TRY(plan_add_conditions(planner->builder, &passing[i], &node->inputs[i]));
    return STATUS_OK;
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
    const Plan *top = *node;
    ExprList conditions = {0}, staying = {0};
    TRY(collect_conditions(planner->arena, node, &conditions));
    Plan *below = *node;
    TRY((below->kind == PLAN_JOIN ? push_into_join : push_into)(planner, below, &conditions, &staying));
    TRY(plan_add_conditions(planner->builder, &staying, node));
    TRY(plan_keep_columns(planner->builder, top->columns, top->column_count, node));
    return *node == below && below->kind == PLAN_JOIN ? push_join_condition(planner, below) : STATUS_OK;
}

const Rule rule_push_filter = {.name = "push_filter", .order = RULE_TOP_DOWN, .apply = push_filter};
