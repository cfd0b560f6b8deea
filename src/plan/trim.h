/* plan/trim.h: an aggregate that may leave groups out, because the user asked for that. */
#pragma once

#include "catalog/settings.h"
#include "plan/plan.h"

struct GroupTrim {
    TrimSettings settings;
    Span span;
    /* The optimizer's. If there are keys, a partial step keeps its best groups: */
    SortKey *order; /* over the aggregate's columns */
    uint32_t order_count;
    uint32_t keep_groups;
    bool is_exact; /* the order is that of the group keys, so a group that loses once has lost for good */
    /* Set as the query runs: */
    atomic_bool has_trimmed, has_refused;
    bool told_trimmed, told_refused;
};

typedef LIST_OF(GroupTrim *) GroupTrimList;

/* The most groups that each of the aggregate's sets admits; 0 if there is no limit. */
static inline uint32_t aggregate_group_limit(const Plan *node) {
    const GroupTrim *trim = node->aggregate.hints.trim;
    return trim && node->aggregate.key_count ? trim->settings.num_groups_limit : 0;
}

/* For EXPLAIN. */
void group_trim_write(const GroupTrim *trim, AggregateStep step, Text *text);

/* Append those of the plan's aggregates. */
MUST_USE Status plan_collect_trims(Arena *arena, const Plan *plan, GroupTrimList *trims);

/* Warn of what has been left out since the last call. */
MUST_USE Status group_trim_warn(GroupTrim *trim, PlanBuilder *builder);
