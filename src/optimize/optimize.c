/* optimize/optimize.c: the driver, which runs each rule once over the whole plan. */
#include "optimize/rule.h"

static const Rule *const distribution_rules[] = {DISTRIBUTION_RULES(ADDRESS_ITEM)};

static bool is_enabled(const Planner *planner, const Rule *rule) {
    return rule->required || planner->settings->enable_optimizer;
}

Status planner_distribute(Planner *planner, Plan **node) {
    for (size_t i = 0; i < COUNT_OF(distribution_rules); i++)
        if (is_enabled(planner, distribution_rules[i])) TRY(distribution_rules[i]->apply(planner, node));
    return STATUS_OK;
}

const Rule rule_distribute = {
    .name = "distribute", .order = RULE_BOTTOM_UP, .required = true, .apply = planner_distribute};

static const Rule *const rules[] = {RULES(ADDRESS_ITEM)};

static Status walk(Planner *planner, const Rule *rule, Plan **node) {
    if (rule->order != RULE_BOTTOM_UP) TRY(rule->apply(planner, node));
    for (uint32_t i = 0; rule->order != RULE_AT_ROOT && i < (*node)->input_count; i++)
        TRY(walk(planner, rule, &(*node)->inputs[i]));
    return rule->order == RULE_BOTTOM_UP ? rule->apply(planner, node) : STATUS_OK;
}

#ifndef NDEBUG
static Status check_references(void *reader, const Expr **expr) {
    const Plan *node = reader;
    for (uint32_t i = 0; i < (*expr)->arg_count; i++) TRY(check_references(reader, (const Expr **)&(*expr)->args[i]));
    if ((*expr)->kind != EXPR_COLUMN) return STATUS_OK;
    uint32_t index = plan_input_with_column(node, (*expr)->column.id);
    if (index == node->input_count) return STATUS_BIND;
    const Plan *input = node->inputs[index];
    const Column *column = &input->columns[column_position(input->columns, input->column_count, (*expr)->column.id)];
    return type_equal(column->type, (*expr)->type) ? STATUS_OK : STATUS_BIND;
}

/* Every node reads only what its inputs have. */
static bool is_sound(Plan *node) {
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!is_sound(node->inputs[i])) return false;
    bool only_names_keys = node->kind == PLAN_SORT && node->sort.step == SORT_FINAL;
    return !node->input_count || plan_reads_states(node) || only_names_keys ||
           plan_visit_exprs(node, check_references, node) == STATUS_OK;
}
#endif

Status optimize_plan(PlanBuilder *builder, const Settings *settings, uint32_t worker_count, Error *error, Plan **root) {
    Planner planner = {builder, builder->arena, error, settings, worker_count};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (!is_enabled(&planner, rules[i])) continue;
        TRY(walk(&planner, rules[i], root));
        assert(is_sound(*root));
    }
    return STATUS_OK;
}
