/* optimize/rule.h: what a rewrite rule is, and the order of the rules. Each has its own file. */
#pragma once

#include "optimize/optimize.h"

typedef struct Planner {
    PlanBuilder *builder;
    Arena *arena;
    Error *error;
    const Settings *settings;
    uint32_t worker_count; /* of the cluster, or 0 */
} Planner;

typedef enum RuleOrder {
    RULE_TOP_DOWN,  /* at each node, then at the inputs of whatever stands there afterwards */
    RULE_BOTTOM_UP, /* at a node's inputs, then at the node */
    RULE_AT_ROOT,   /* once; the rule walks the tree itself */
} RuleOrder;

typedef struct Rule {
    const char *name;
    RuleOrder order;
    bool required; /* execution needs it, so it runs even when the optimizer is off */
    /* May change `*node`, or put in its place a node with the same columns. */
    Status (*apply)(Planner *planner, Plan **node);
} Rule;

/* Apply the rules about exchanges to one node, whose inputs have had them. */
MUST_USE Status planner_distribute(Planner *planner, Plan **node);

/* In the order in which they run. Constants are folded again where a condition has met those of a projection, and
 * aggregate_elements runs again for the aggregates that have moved below a union. */
// clang-format off
#define RULES(X) \
    X(rule_decorrelate) \
    X(rule_unnest_for_aggregate) \
    X(rule_compute_once) \
    X(rule_fold_constants) \
    X(rule_compare_as_dates) \
    X(rule_keep_null_lists) \
    X(rule_peel_conditions) \
    X(rule_filter_marks) \
    X(rule_factor_or) \
    X(rule_push_filter) \
    X(rule_fold_constants) \
    X(rule_limit_window) \
    X(rule_drop_empty) \
    X(rule_narrow_source) \
    X(rule_read_variant_paths) \
    X(rule_aggregate_elements) \
    X(rule_join_totals) \
    X(rule_order_joins) \
    X(rule_find_join_keys) \
    X(rule_split_not_in) \
    X(rule_push_limit) \
    X(rule_bound_scan) \
    X(rule_simplify_calls) \
    X(rule_keep_key_spelling) \
    X(rule_prune_columns) \
    X(rule_trim_groups) \
    X(rule_join_leaders) \
    X(rule_drop_unit_join) \
    X(rule_aggregate_each_branch) \
    X(rule_aggregate_elements) \
    X(rule_aggregate_before_join) \
    X(rule_aggregate_in_postgres) \
    X(rule_having_in_postgres) \
    X(rule_top_n_in_postgres) \
    X(rule_choose_join_sides) \
    X(rule_partition_join) \
    X(rule_send_join_filters) \
    X(rule_share_subexpressions) \
    X(rule_distribute) \
    X(rule_keep_join_rows) \
    X(rule_assign_distinct_tables) \
    X(rule_cut_stages)

/* What a node needs depends on the exchanges below it, so rule_distribute runs all of these at each node in turn. */
#define DISTRIBUTION_RULES(X) \
    X(rule_finish_at_leaves) \
    X(rule_aggregate_sorted) \
    X(rule_aggregate_direct) \
    X(rule_add_exchange) \
    X(rule_derive_grouping_sets) \
    X(rule_split_aggregate) \
    X(rule_split_top_n) \
    X(rule_add_local_exchange)
// clang-format on

#define DECLARE_RULE(name) extern const Rule name;
RULES(DECLARE_RULE)
DISTRIBUTION_RULES(DECLARE_RULE)
