/* optimize/partition_join.c: exchange both sides of a join, rather than share one table.
 *     HashJoin broadcast      =>      HashJoin partitioned
 * Threads share a table for nothing, while an exchange copies the left side, so this fires only on the hash hint, or
 * when the table is far larger than any cache and the left side is not much larger. NOT IN needs to know of a NULL in
 * any partition, and stays broadcast. */
#include "optimize/estimate.h"
#include "optimize/rule.h"

#define MIN_BUILD_BATCHES 16384
#define MAX_PROBES_PER_ROW 2

static Status partition_join(Planner *planner, Plan **place) {
    Plan *node = *place;
    Join *join = &node->join;
    if (node->kind != PLAN_JOIN || !join->keys.count || join->key_is_test) return STATUS_OK;
    bool pays = false;
    if (!join->hint && planner->settings->enable_optimizer) {
        double left, right;
        TRY(estimate_rows(planner->arena, node->inputs[0], &left));
        TRY(estimate_rows(planner->arena, node->inputs[1], &right));
        pays = right >= (double)planner->settings->batch_size * MIN_BUILD_BATCHES && left <= right * MAX_PROBES_PER_ROW;
    }
    if (pays || join->hint == JOIN_HINT_HASH) join->method = JOIN_PARTITIONED;
    return STATUS_OK;
}

const Rule rule_partition_join = {
    .name = "partition_join", .order = RULE_BOTTOM_UP, .required = true, .apply = partition_join};
