/* optimize/aggregate_before_join.c: join groups rather than rows.
 *     Aggregate by b.g: sum(a.x)          Aggregate by b.g: sum(s)
 *       Join on a.k = b.k           =>      Join on a.k = b.k
 *         a, b                                Aggregate by a.k: sum(a.x) AS s, over a
 *                                             b
 * The lower aggregate groups by every column of its side that the join or the keys read. Fires when that leaves few
 * groups, the join keeps a good part of the rows, and all calls read that side alone and can be rolled up. They now see
 * rows that the join would have dropped, so none may fail. If the side can be padded, a padded row must add nothing, so
 * every argument must be a column. Elements stay above the join, where a group of the other side is expanded once. */
#include "optimize/conditions.h"
#include "optimize/estimate.h"
#include "optimize/pre_aggregate.h"
#include "plan/join_terms.h"

#define MIN_JOINED_SHARE 0.25
#define MAX_KEYS 256

typedef struct Side {
    Arena *arena;
    const Plan *join;
    uint32_t index;
    bool fits;
    ColumnList columns; /* that it is grouped by */
} Side;

static Status check_input(void *context, const Expr **expr) {
    Side *side = context;
    bool reads_other = join_sides_of(side->join, *expr) & (side->index ? READS_LEFT : READS_RIGHT);
    side->fits &= !reads_other && !(*expr)->can_fail && !(*expr)->is_volatile && !(*expr)->has_elements;
    return STATUS_OK;
}

static Status collect_columns(void *context, const Expr **expr) {
    Side *side = context;
    side->fits &= !(*expr)->is_volatile && side->columns.count <= MAX_KEYS;
    if (!side->fits) return STATUS_OK;
    if ((*expr)->kind == EXPR_COLUMN && plan_input_with_column(side->join, (*expr)->column.id) == side->index) {
        side->fits &= type_equals_are_alike((*expr)->type) && !type_is_nested((*expr)->type);
        return expr_collect_columns(side->arena, *expr, &side->columns);
    }
    for (uint32_t i = 0; i < (*expr)->arg_count; i++) TRY(collect_columns(side, (const Expr **)&(*expr)->args[i]));
    return STATUS_OK;
}

static bool may_overflow(const AggregateCall *call) {
    return !call->kernel.ignores_duplicates && call->arg_count && call->args[0]->type->physical == PHYSICAL_I128;
}

static Status examine(Plan *aggregate, Side *side) {
    Plan *join = aggregate->inputs[0];
    JoinKind kind = join->join.kind;
    bool is_padded = (side->index ? join_pads_right : join_pads_left)(kind);
    side->fits = (side->index ? join_gives_right : join_gives_left)(kind) && kind <= JOIN_FULL && !join->join.nearest;
    for (uint32_t i = 0; i < aggregate->aggregate.call_count; i++) {
        AggregateCall *call = &aggregate->aggregate.calls[i];
        side->fits &= !is_padded || (call->arg_count == 1 && call->args[0]->kind == EXPR_COLUMN);
        side->fits &= !may_overflow(call);
        TRY(aggregate_call_visit_exprs(call, check_input, side));
    }
    for (uint32_t i = 0; i < aggregate->aggregate.key_count; i++)
        TRY(collect_columns(side, &aggregate->aggregate.keys[i]));
    TRY(plan_visit_exprs(join, collect_columns, side));
    side->fits &= side->columns.count > 0;
    return STATUS_OK;
}

static Status aggregate_side(Planner *planner, Plan *aggregate, const Rollup *rollup, uint32_t index, Plan **out) {
    Arena *arena = planner->arena;
    Plan *join = aggregate->inputs[0], *inputs[] = {join->inputs[0], join->inputs[1]};
    Side side = {.arena = arena, .join = join, .index = index};
    TRY(examine(aggregate, &side));
    if (!side.fits) return STATUS_OK;
    const Expr **keys;
    uint32_t key_count = side.columns.count;
    double rows, joined_rows;
    TRY(ARENA_ARRAY(arena, key_count, &keys));
    for (uint32_t i = 0; i < key_count; i++) TRY(expr_new_column(arena, &side.columns.items[i], &keys[i]));
    TRY(pre_aggregate_pays(planner, inputs[index], keys, key_count, &side.fits));
    TRY(estimate_rows(arena, inputs[index], &rows));
    TRY(estimate_rows(arena, join, &joined_rows));
    if (!side.fits || joined_rows < rows * MIN_JOINED_SHARE) return STATUS_OK;
    TRY(rollup_lower(planner, rollup, inputs[index], keys, key_count, &inputs[index]));
    Column *columns = inputs[index]->columns;
    memcpy(columns, side.columns.items, key_count * sizeof *columns); /* What reads the keys above stays as it is. */
    TRY(plan_new_join(planner->builder, inputs[0], inputs[1], &join->join, &join));
    return rollup_upper(planner, rollup, join, aggregate->aggregate.keys, columns + key_count, out);
}

static Status aggregate_before_join(Planner *planner, Plan **place) {
    const Plan *node = *place;
    Plan *aggregate;
    Rollup rollup;
    TRY(pre_aggregate_over(planner, node, PLAN_JOIN, &rollup, &aggregate));
    if (!aggregate || aggregate->inputs[0]->join.hint || !aggregate->inputs[0]->join.keys.count) return STATUS_OK;
    for (uint32_t index = 0; index < 2 && *place == node; index++)
        TRY(aggregate_side(planner, aggregate, &rollup, index, place));
    return STATUS_OK;
}

const Rule rule_aggregate_before_join = {
    .name = "aggregate_before_join", .order = RULE_BOTTOM_UP, .apply = aggregate_before_join};
