/* optimize/add_exchange.c: move rows only where a node needs a distribution that its input lacks.
 *     Aggregate direct by k          Aggregate direct by k
 *       Scan                   =>      Exchange hash by k
 *                                        Scan
 * An aggregate needs each group in one partition, and a limit needs all rows in one. A sort needs nothing: it divides
 * its input by range itself. */
#include "optimize/rule.h"
#include "plan/properties.h"

static Status add_exchange(Planner *planner, Plan **place) {
    Plan *node = *place;
    if (node->kind != PLAN_AGGREGATE && node->kind != PLAN_LIMIT) return STATUS_OK;
    Plan **input = &node->inputs[0];
    if (plan_distribution(*input) == DISTRIBUTION_SINGLE) return STATUS_OK;
    if (node->kind == PLAN_LIMIT || !node->aggregate.key_count)
        return plan_new_exchange(planner->builder, *input, EXCHANGE_GATHER, NULL, 0, input);
    return plan_new_exchange(planner->builder, *input, EXCHANGE_HASH, node->aggregate.keys, node->aggregate.key_count,
                             input);
}

const Rule rule_add_exchange = {
    .name = "add_exchange", .order = RULE_BOTTOM_UP, .required = true, .apply = add_exchange};
