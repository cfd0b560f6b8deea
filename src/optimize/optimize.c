/* optimize/optimize.c: the driver, which runs each rule once over the whole plan. */
#include "optimize/rule.h"

static const Rule *const rules[] = {
    &rule_fold_constants, &rule_push_filter,       &rule_drop_empty,    &rule_push_limit,   &rule_bound_scan,
    &rule_simplify_calls, &rule_keep_key_spelling, &rule_prune_columns, &rule_add_exchange, &rule_split_aggregate,
};

static Status walk(Planner *planner, const Rule *rule, Plan **node) {
    if (rule->order != RULE_BOTTOM_UP) TRY(rule->apply(planner, node));
    for (uint32_t i = 0; rule->order != RULE_AT_ROOT && i < (*node)->input_count; i++)
        TRY(walk(planner, rule, &(*node)->inputs[i]));
    return rule->order == RULE_BOTTOM_UP ? rule->apply(planner, node) : STATUS_OK;
}

#ifndef NDEBUG
static Status check_references(void *input, const Expr **expr) {
    const Plan *below = input;
    if ((*expr)->kind == EXPR_COLUMN) {
        uint32_t position = column_position(below->columns, below->column_count, (*expr)->column.id);
        if (position == below->column_count || !type_equal(below->columns[position].type, (*expr)->type))
            return STATUS_BIND;
    }
    for (uint32_t i = 0; i < (*expr)->arg_count; i++) TRY(check_references(input, (const Expr **)&(*expr)->args[i]));
    return STATUS_OK;
}

/* Every node reads only what its input has. A final aggregate reads states, and keeps its calls to name them. */
static bool is_sound(Plan *node) {
    if (!node->input_count) return true;
    bool reads_states = node->kind == PLAN_AGGREGATE && node->aggregate.step == AGGREGATE_FINAL;
    if (!reads_states && plan_visit_exprs(node, check_references, node->inputs[0]) != STATUS_OK) return false;
    return is_sound(node->inputs[0]);
}
#endif

Status optimize_plan(PlanBuilder *builder, const Settings *settings, Error *error, Plan **root) {
    Planner planner = {builder, builder->arena, error};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (!rules[i]->required && !settings->enable_optimizer) continue;
        TRY(walk(&planner, rules[i], root));
        assert(is_sound(*root));
    }
    return STATUS_OK;
}
