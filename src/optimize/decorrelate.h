/* optimize/decorrelate.h: what the parts of decorrelation share. */
#pragma once

#include "optimize/rule.h"
#include "plan/compose.h"

/* A WITH inside the subquery whose definition is correlated, as are therefore the nodes that read it. */
typedef struct CorrelatedWith {
    const Plan *with;
    Column *domain; /* among the definition's columns, once the domain has been pushed into it */
} CorrelatedWith;

/* How one lateral join's right side depends on its left. Columns of queries further out count as constants. */
typedef struct Correlation {
    PlanBuilder *builder;
    Arena *arena;
    Error *error;
    Span span;
    const Plan *left;
    ColumnList outer; /* the left's columns that are read */
    LIST_OF(CorrelatedWith) withs;
    const Plan *shared_left; /* the WITH from which domains are read */
} Correlation;

/* decorrelate_analysis.c */

/* Set `outer` and `withs` from this subtree of the right side. */
MUST_USE Status correlation_find(Correlation *c, Plan *right);
CorrelatedWith *correlation_find_with(const Correlation *c, const Plan *with);

bool expr_is_correlated(const Correlation *c, const Expr *expr);

/* Of its own expressions, and of all below it too. */
bool node_is_correlated(const Correlation *c, Plan *node);
bool plan_is_correlated(const Correlation *c, Plan *node);

/* decorrelate_edit.c */

/* Each appends a key. The aggregate's gets a new column, unless all its sets have that key already. */
MUST_USE Status aggregate_add_key(PlanBuilder *builder, Plan *aggregate, const Expr *key, Column *out);
MUST_USE Status window_add_key(Arena *arena, Plan *window, const Expr *key);

/* For each call of an aggregate on the right of a left join: its result, or for no match its result over no rows. */
MUST_USE Status aggregate_read_padded(Correlation *c, const Plan *aggregate, const Expr ***out);

/* Keep rows on which `is_real` is NULL out of the calls of an aggregate with grouping sets. They still make groups:
 * `*is_wanted` holds for those that have a real row or belong to an empty set. */
MUST_USE Status aggregate_ignore_padding(PlanBuilder *builder, Plan *aggregate, const Expr *is_real,
                                         const Expr **is_wanted);

/* Make a node give these columns of its inputs too; others among them are passed over. */
MUST_USE Status plan_pass_columns(PlanBuilder *builder, const Column *columns, uint32_t count, Plan *node);

/* Give the node's columns new ids, so that a node above it can make columns with the old ones. */
MUST_USE Status plan_renew_columns(PlanBuilder *builder, Plan *node);

/* Put `*plan` in the definition of a new WITH, and a read of it, with the same columns, in its place. */
MUST_USE Status plan_share(PlanBuilder *builder, Str name, Plan **plan, Plan **with);

/* decorrelate_pull.c and decorrelate_push.c. Each takes an ungrouped aggregate at the root as if it gave no row for no
 * input, which the caller makes up for. */

bool correlation_can_pull(const Correlation *c, Plan *root);

/* Make the plan uncorrelated, and append the conditions that its rows must then meet. */
MUST_USE Status correlation_pull(Correlation *c, Plan **root, ExprList *conditions);

/* Make the plan give its rows for every value of the outer columns, with that value in the columns of `*domain`. */
MUST_USE Status correlation_push(Correlation *c, Plan **root, Column **domain);

/* decorrelate_unnest.c */

bool correlation_can_graft(const Plan *right);

/* Put `left` in place of the one row from which `right` starts, which then gives the left's columns before its own.
 * Joins on the way whose other side reads the left become lateral. */
MUST_USE Status correlation_graft(Correlation *c, Plan *left, Plan *right);

/* Whether a lambda over the unnest's list could compute these expressions. Some may be NULL. */
bool unnest_takes_lambda(Plan *node, const Expr *const *exprs, uint32_t count);

/* The mark of a join with a list's elements, as an expression. The condition and the test may be NULL. */
MUST_USE Status unnest_mark(Correlation *c, const UnnestedList *list, const Expr *condition, const Expr *test,
                            const Expr **out);
