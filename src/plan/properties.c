#include "plan/properties.h"

#include "expr/prune.h"

Distribution plan_distribution(const Plan *node) {
    switch (node->kind) {
    case PLAN_UNION:
    case PLAN_READ:
    case PLAN_WINDOW:
    case PLAN_SCAN: return DISTRIBUTION_ANY;
    case PLAN_VALUES:
    case PLAN_LIMIT: return DISTRIBUTION_SINGLE;
    case PLAN_SORT: return node->sort.keep_rows == NO_LIMIT ? DISTRIBUTION_ANY : DISTRIBUTION_SINGLE;
    case PLAN_EXCHANGE: return node->exchange.kind == EXCHANGE_GATHER ? DISTRIBUTION_SINGLE : DISTRIBUTION_ANY;
    default: return plan_distribution(node->inputs[0]);
    }
}

uint64_t plan_row_estimate(const Plan *node) {
    if (node->kind == PLAN_SCAN) return node->scan.source->row_estimate;
    if (node->kind == PLAN_READ) return plan_row_estimate(node->read.with->inputs[1]);
    if (node->kind == PLAN_VALUES) return node->values.row_count;
    if (node->kind == PLAN_AGGREGATE && !node->aggregate.key_count) return 1;
    uint64_t below = plan_row_estimate(node->inputs[0]);
    return node->kind == PLAN_LIMIT ? MIN(below, node->limit.count) : below;
}

typedef struct PlanStatistics {
    Statistics statistics;
    Arena *arena;
    const Plan *node;
    uint32_t *steps_left; /* stacked projections that each use a column twice would take exponential time */
} PlanStatistics;

static Status column_bounds(Statistics *statistics, const Expr *leaf, Bounds *out) {
    const PlanStatistics *self = (const PlanStatistics *)statistics;
    const Plan *node = self->node;
    if (leaf->kind != EXPR_COLUMN || node->kind == PLAN_VALUES || node->kind > PLAN_EXCHANGE || !*self->steps_left)
        return STATUS_OK;
    --*self->steps_left;
    uint32_t position = column_position(node->columns, node->column_count, leaf->column.id);
    if (node->kind == PLAN_SCAN) {
        Source *source = node->scan.source;
        if (!source->ops->bounds) return STATUS_OK;
        return source->ops->bounds(source, self->arena, node->scan.request.columns[position].source_index, out);
    }
    if (node->kind == PLAN_AGGREGATE && position >= node->aggregate.key_count) return STATUS_OK;
    const Expr *origin = node->kind == PLAN_PROJECT     ? node->project.exprs[position]
                         : node->kind == PLAN_AGGREGATE ? node->aggregate.keys[position]
                                                        : leaf;
    PlanStatistics below = *self;
    below.node = node->inputs[0];
    return prune_bounds(self->arena, origin, &below.statistics, out);
}

Status plan_bounds(Arena *arena, const Plan *node, const Expr *expr, Bounds *out) {
    uint32_t steps_left = 256;
    PlanStatistics statistics = {{.bounds = column_bounds}, arena, node, &steps_left};
    return prune_bounds(arena, expr, &statistics.statistics, out);
}
