/* optimize/join_totals.c: read a table twice rather than hold all of it for a few totals.
 *     Window per k: sum(x)          Join on k IS NOT DISTINCT FROM k'
 *       Scan t                =>      Scan t
 *                                     Aggregate by k': sum(x'), over Scan t
 * Fires when every call is an aggregate of its whole partition, and the partitions are few. */
#include "optimize/rescan.h"
#include "plan/compose.h"

#define MIN_PARTITION_ROWS 16
#define MAX_PARTITIONS (1u << 20)

static bool has_only_totals(const Window *window) {
    for (uint32_t i = 0; i < window->call_count; i++) {
        const WindowCall *call = &window->calls[i];
        if (call->function || !frame_is_whole_partition(&call->frame) || call->call.kernel.depends_on_order)
            return false;
    }
    return !window->order_count;
}

/* Its calls' columns are the window's. */
static Status new_totals(PlanBuilder *builder, const Plan *node, Plan **out) {
    const Window *window = &node->window;
    AggregateCall *calls;
    TRY(ARENA_ARRAY(builder->arena, window->call_count, &calls));
    for (uint32_t i = 0; i < window->call_count; i++) calls[i] = window->calls[i].call;
    return rescan_aggregate(builder, node, calls, node->columns + node->column_count - window->call_count,
                            window->call_count, out);
}

static Status join_totals(Planner *planner, Plan **place) {
    Plan *node = *place, *totals;
    if (node->kind != PLAN_WINDOW || !has_only_totals(&node->window)) return STATUS_OK;
    Rescan rescan;
    TRY(rescan_assess(planner, node, &rescan));
    if (!rescan.is_cheap || rescan.partitions > MIN(rescan.rows / MIN_PARTITION_ROWS, MAX_PARTITIONS)) return STATUS_OK;
    TRY(new_totals(planner->builder, node, &totals));
    Join join = {.kind = JOIN_INNER, .hint = JOIN_HINT_LOOKUP}; /* which keeps the rows in their order */
    for (uint32_t i = 0; i < node->window.partition_key_count; i++) {
        const Expr *term;
        TRY(expr_new_column(planner->arena, &totals->columns[i], &term));
        TRY(expr_new_compare(planner->arena, COMPARE_NOT_DISTINCT, node->window.partition_keys[i], term, &term));
        TRY(compose_and(planner->arena, term, &join.condition));
    }
    TRY(plan_new_join(planner->builder, node->inputs[0], totals, &join, place));
    return plan_keep_columns(planner->builder, node->columns, node->column_count, place);
}

const Rule rule_join_totals = {.name = "join_totals", .order = RULE_BOTTOM_UP, .apply = join_totals};
