/* optimize/join_leaders.c: find each partition's first row from its keys alone, and keep the rest of that row only.
 *     Window top 1 per k by ts DESC          Window top 1 per k by ts DESC
 *       Scan t                         =>      Join semi on k, ts IS NOT DISTINCT FROM k', latest
 *                                                Scan t
 *                                                Aggregate by k': max(ts') AS latest, over Scan t
 * Fires when rows are wide and the partitions are too many for the window to thin them out as they come. Does not fire
 * for NULLS FIRST, since min and max pass NULLs over. Runs after columns are pruned. */
#include "optimize/rescan.h"

#define MIN_PARTITION_BATCHES 16 /* The partitions would fill so many. */
#define MIN_ROW_BYTES 96

/* A guess, for those whose size varies. */
static size_t value_bytes(const Type *type) {
    return type_is_nested(type) || type->physical == PHYSICAL_STRING ? 32 : physical_bytes(type->physical);
}

static size_t row_bytes(const Plan *node) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < node->column_count; i++) bytes += value_bytes(node->columns[i].type);
    return bytes;
}

static Status new_leaders(Planner *planner, const Plan *node, Plan **out) {
    const SortKey *first = node->window.order;
    AggregateBinding binding;
    TRY(aggregate_bind_builtin(planner->arena, first->descending ? "max" : "min", first->expr->type, &binding));
    AggregateCall call = {.function = binding.function, .kernel = binding.kernel, .arg_count = 1};
    call.args = &node->window.order->expr;
    Column column = plan_new_column(planner->builder, STR("first"), first->expr->type);
    TRY(rescan_aggregate(planner->builder, node, &call, &column, 1, out));
    return rule_prune_columns.apply(planner, out);
}

static Status join_leaders(Planner *planner, Plan **place) {
    Plan *node = *place, *leaders;
    const Window *window = &node->window;
    if (node->kind != PLAN_WINDOW || window->wanted_rank != 1 || window->order->nulls_first) return STATUS_OK;
    if (window->order->expr->type->id == TYPE_VARIANT) return STATUS_OK; /* min and max pass over its null */
    Rescan rescan;
    TRY(rescan_assess(planner, node, &rescan));
    if (!rescan.is_cheap || row_bytes(node->inputs[0]) < MIN_ROW_BYTES ||
        rescan.partitions < (double)MIN_PARTITION_BATCHES * planner->settings->batch_size)
        return STATUS_OK;
    TRY(new_leaders(planner, node, &leaders));
    Join join = {.kind = JOIN_SEMI, .hint = JOIN_HINT_LOOKUP, .method = JOIN_BROADCAST}; /* keeps the rows' order */
    for (uint32_t i = 0; i < leaders->column_count; i++) {
        JoinKey key = {.left = i < window->partition_key_count ? window->partition_keys[i] : window->order->expr,
                       .nulls_match = true};
        TRY(expr_new_column(planner->arena, &leaders->columns[i], &key.right));
        TRY(LIST_PUSH(planner->arena, &join.keys, key));
    }
    return plan_new_join(planner->builder, node->inputs[0], leaders, &join, &node->inputs[0]);
}

const Rule rule_join_leaders = {.name = "join_leaders", .order = RULE_BOTTOM_UP, .apply = join_leaders};
