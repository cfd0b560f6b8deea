/* optimize/rule.h: what a rewrite rule is. Each has its own file; optimize.c orders them. */
#pragma once

#include "optimize/optimize.h"

typedef struct Planner {
    PlanBuilder *builder;
    Arena *arena;
    Error *error;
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

extern const Rule rule_decorrelate;
extern const Rule rule_limit_window;
extern const Rule rule_fold_constants;
extern const Rule rule_push_filter;
extern const Rule rule_drop_empty;
extern const Rule rule_push_limit;
extern const Rule rule_bound_scan;
extern const Rule rule_simplify_calls;
extern const Rule rule_keep_key_spelling;
extern const Rule rule_prune_columns;
extern const Rule rule_add_exchange;
extern const Rule rule_split_aggregate;
