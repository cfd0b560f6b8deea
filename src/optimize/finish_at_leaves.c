/* optimize/finish_at_leaves.c: the is_leaf_return_final_result hint.
 *     Aggregate by k: count(DISTINCT u)          Aggregate by k: sum(n)
 *       Scan                               =>      Aggregate direct by k: count(DISTINCT u) AS n
 *                                                    Scan; partitions: 8
 * The user vouches that no distinct value is in two of the source's partitions, so each can send finished values. A
 * call that cannot be added up cancels the hint, with a warning; so, silently, does an input without such partitions.
 */
#include "optimize/rollup.h"
#include "optimize/split_map.h"
#include "plan/trim.h"

static Status finish_at_leaves(Planner *planner, Plan **place) {
    Plan *node = *place, *leaves;
    if (!plan_is_any_aggregate(node) || !node->aggregate.hints.finishes_at_leaves || node->aggregate.sets.count)
        return STATUS_OK;
    Rollup rollup;
    TRY(rollup_new(planner, node, true, &rollup));
    if (rollup.obstacle) {
        Text text = {.arena = planner->arena};
        Str message;
        text_printf(&text, "is_leaf_return_final_result is ignored: finished values of %s cannot be combined",
                    rollup.obstacle->function->name);
        TRY(text_finish(&text, &message));
        return plan_warn(planner->builder, rollup.obstacle->span, message);
    }
    SplitMap map;
    bool found;
    TRY(split_map_new(planner, node, &map, &found));
    if (!found) return STATUS_OK;
    uint32_t key_count = node->aggregate.key_count;
    TRY(split_map_divide_by_partition(&map));
    TRY(rollup_lower(planner, &rollup, node->inputs[0], node->aggregate.keys, key_count, &leaves));
    TRY(split_map_apply(&map, NULL, true, &leaves->aggregate.morsel_rows));
    TRY(rollup_upper(planner, &rollup, leaves, NULL, leaves->columns + key_count, place));
    GroupTrim *trim = (*place)->inputs[0]->aggregate.hints.trim = node->aggregate.hints.trim;
    if (trim)
        trim->order_count = 0; /* Its keys read the columns that the aggregate had; a limit on groups still holds. */
    return planner_distribute(planner, &(*place)->inputs[0]);
}

const Rule rule_finish_at_leaves = {.name = "finish_at_leaves", .order = RULE_BOTTOM_UP, .apply = finish_at_leaves};
