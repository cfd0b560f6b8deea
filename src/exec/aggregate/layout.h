/* exec/aggregate/layout.h: which tables an aggregate node needs, and what each reads. It holds for any number of runs.
 *
 * Each grouping set has a main grouping, with the states of all calls, and a grouping for each stream of DISTINCT
 * tables, on the set's keys, a tag for the table, and the values. */
#pragma once

#include "exec/aggregate/gate.h"
#include "exec/aggregate/grouping.h"

typedef struct StreamLayout {
    IndexList tables; /* by tag; there is no tag column if there is one table */
    KeyColumn *values;
    uint32_t value_count;
    uint32_t word_count; /* of the widest mask */
    Grouping described;  /* but for its keys */
} StreamLayout;

typedef struct TableLayout {
    const DistinctTable *plan;
    uint32_t tag;
    KeyColumn first_value;
    IndexList words; /* of its mask, among the expressions */
} TableLayout;

typedef struct SetLayout {
    GroupingSet plan;
    IndexList keys; /* among the node's */
    IndexList children;
    Gate *gate; /* under num_groups_limit; the one thing here that changes, since all runs share the limit */
} SetLayout;

/* The calls that take the same elements of their own. The first of an aggregate's take none. */
typedef struct CallClass {
    IndexList elements;
    bool has_plain_feed;
    uint32_t feed;
    IndexList inputs; /* of that feed, among the expressions */
    IndexList tables;
} CallClass;

/* One way through a batch: for one class of calls, in the sets that read the input and have the same elements. */
typedef struct Pass {
    IndexList sets;
    IndexList keys; /* that any of them has, among the node's */
    uint64_t key_elements;
    const CallClass *calls;
    IndexList elements; /* whose combinations are its pairs: the keys', then the calls' */
} Pass;

typedef struct AggregateLayout {
    const Plan *node;
    ExprList exprs;    /* all that is evaluated for every pair, each once */
    IndexList keys;    /* among those */
    ExprList elements; /* the keys' come first */
    uint32_t key_element_count;
    IndexList lists; /* of each element, among the expressions */
    LIST_OF(CallClass) classes;
    LIST_OF(Pass) passes;
    KeyColumn *key_columns;
    Grouping main;   /* described, but for its keys. Table t is feed t + 1; other classes' feeds follow. */
    bool feeds_main; /* with every pair: not all calls are DISTINCT ones of the first class */
    TableLayout *tables;
    uint32_t table_count;
    LIST_OF(StreamLayout) streams;
    SetLayout *sets; /* at least one */
    uint32_t set_count;
} AggregateLayout;

/* `node` is the step that reads rows. */
MUST_USE Status aggregate_layout_new(const ExecContext *context, const Plan *node, const AggregateLayout **out);

MUST_USE Status aggregate_layout_set_keys(Arena *arena, const AggregateLayout *layout, const SetLayout *set,
                                          KeyColumn **out);
