#include "optimize/pre_aggregate.h"

#include "optimize/estimate.h"
#include "plan/lineage.h"
#include "plan/properties.h"

#define MIN_BATCHES 16
#define MIN_REDUCTION 8

typedef struct Translation {
    Arena *arena;
    const Plan *node;
    uint32_t index;
    bool *possible;
} Translation;

static Status translate(void *context, const Expr **expr) {
    const Translation *translation = context;
    const Expr *below;
    TRY(plan_translate(translation->arena, translation->node, translation->index, *expr, &below));
    *translation->possible &= below != NULL;
    if (below) *expr = below;
    return STATUS_OK;
}

Status pre_aggregate_translate(Arena *arena, Plan *aggregate, const Plan *node, uint32_t index, bool *possible) {
    *possible = true;
    return plan_visit_exprs(aggregate, translate, &(Translation){arena, node, index, possible});
}

Status pre_aggregate_over(Planner *planner, const Plan *node, PlanKind kind, Rollup *rollup, Plan **out) {
    *out = NULL;
    if (!plan_is_any_aggregate(node)) return STATUS_OK;
    const AggregateHints *hints = &node->aggregate.hints;
    const Plan *below = node->inputs[0];
    while (below->kind == PLAN_PROJECT) below = below->inputs[0];
    if (below->kind != kind || hints->is_partitioned || hints->skips_partial || hints->finishes_at_leaves ||
        hints->trim)
        return STATUS_OK;
    Plan *copy;
    bool possible = true;
    TRY(plan_copy_aggregate(planner->arena, node, &copy));
    for (; possible && copy->inputs[0] != below; copy->inputs[0] = copy->inputs[0]->inputs[0])
        TRY(pre_aggregate_translate(planner->arena, copy, copy->inputs[0], 0, &possible));
    if (possible) TRY(rollup_new(planner, copy, false, rollup));
    if (possible && !rollup->obstacle) *out = copy;
    return STATUS_OK;
}

Status pre_aggregate_pays(Planner *planner, Plan *node, const Expr *const *keys, uint32_t key_count, bool *out) {
    double rows, groups;
    TRY(estimate_pairs(planner->arena, node, keys, key_count, &rows));
    TRY(estimate_groups(planner->arena, node, keys, key_count, &groups));
    *out =
        !plan_is_serial(node) && rows >= planner->settings->batch_size * MIN_BATCHES && rows >= groups * MIN_REDUCTION;
    return STATUS_OK;
}
