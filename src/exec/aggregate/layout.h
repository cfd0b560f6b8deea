/* exec/aggregate/layout.h: which tables an aggregate node needs, and what each reads. It holds for any number of runs.
 *
 * Each grouping set has a main grouping, with the states of all calls, and a grouping for each stream of DISTINCT
 * tables, on the set's keys, a tag for the table, and the values. */
#pragma once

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
} SetLayout;

typedef struct AggregateLayout {
    const Plan *node;
    ExprList exprs;   /* all that is evaluated on every row, each once */
    IndexList keys;   /* among those */
    IndexList inputs; /* of the plain calls, likewise */
    KeyColumn *key_columns;
    Grouping main;   /* described, but for its keys. Table t is feed t + 1. */
    bool feeds_main; /* with every row: there are plain calls, or no DISTINCT ones */
    TableLayout *tables;
    uint32_t table_count;
    LIST_OF(StreamLayout) streams;
    SetLayout *sets; /* at least one */
    uint32_t set_count;
} AggregateLayout;

/* `node` is the step that reads rows. */
MUST_USE Status aggregate_layout_new(const ExecContext *context, const Plan *node, const AggregateLayout **out);
