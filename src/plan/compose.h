/* plan/compose.h: the small expressions and stacks of nodes from which the binder and decorrelation build the SQL
 * forms that have no node of their own. Those that take `Plan **` put their nodes on top of it. */
#pragma once

#include "plan/plan.h"

/* Whether this one node has a volatile expression. */
bool plan_is_volatile(Plan *node);

/* As plan_visit_exprs, for the node and all below it. */
MUST_USE Status plan_visit_tree(Plan *node, ExprVisitor *visit, void *context);

bool expr_reads_column(const Expr *expr, ColumnId id);

/* An expression for each column. */
MUST_USE Status compose_reads(Arena *arena, const Column *columns, uint32_t count, const Expr ***out);

/* EXPR_NOT or EXPR_IS_NULL. */
MUST_USE Status compose_predicate(Arena *arena, ExprKind kind, const Expr *operand, const Expr **out);

/* Make `*condition`, which may be NULL, hold only where `term` does too. */
MUST_USE Status compose_and(Arena *arena, const Expr *term, const Expr **condition);

/* Add to `*condition` that each left column IS NOT DISTINCT FROM its right one. */
MUST_USE Status compose_all_same(Arena *arena, const Column *left, const Column *right, uint32_t count,
                                 const Expr **condition);

/* COALESCE(*expr, fallback) */
MUST_USE Status compose_or_else(Arena *arena, Value fallback, const Expr **expr);

/* CASE WHEN `condition` THEN *expr ELSE `otherwise` END; a NULL condition changes nothing. */
MUST_USE Status compose_guard(Arena *arena, const Expr *condition, Value otherwise, const Expr **expr);

/* function(*operand), which is known to take that type as it is. */
MUST_USE Status compose_call(Arena *arena, const ScalarFunction *function, const Expr **operand);

/* A LAMBDA_FILTER or a LAMBDA_MATCH of `*list`, by a condition in which this column is the element. */
MUST_USE Status compose_lambda(Arena *arena, LambdaOp op, const Column *element, const Expr *condition,
                               const Expr **list);

/* Replace each of these columns by its value. */
MUST_USE Status compose_substitute(Arena *arena, const Column *columns, const Expr *const *values, uint32_t count,
                                   const Expr **expr);

/* A projection whose columns are given. It keeps neither array. */
MUST_USE Status compose_project(PlanBuilder *builder, const Column *columns, const Expr *const *exprs, uint32_t count,
                                Plan **plan);

/* Add a column at the end of a node that passes its input's columns on, or of a projection, which then does so. */
MUST_USE Status compose_pass_column(PlanBuilder *builder, Column column, Plan *node);

/* Have a scan, whose columns are all output so far, compute one more. */
MUST_USE Status compose_reading(PlanBuilder *builder, Column column, const Expr *reading, Plan *scan);

/* A projection of all the plan's columns, and then this one. */
MUST_USE Status compose_append(PlanBuilder *builder, const Column *column, const Expr *value, Plan **plan);

/* Add a column that is true, and so is NULL just where a join above pads these rows. */
MUST_USE Status compose_presence(PlanBuilder *builder, Plan **plan, const Expr **out);

MUST_USE Status compose_distinct(PlanBuilder *builder, Plan **plan);

/* Rows are numbered from 1 among those with the same keys. */
typedef struct Numbering {
    const Expr **keys;
    uint32_t key_count;
    SortKey *order;
    uint32_t order_count;
} Numbering;

/* The numbers are the last column. */
MUST_USE Status compose_row_numbers(PlanBuilder *builder, const Numbering *numbering, Plan **plan);

/* LIMIT and OFFSET, for each value of the keys. */
MUST_USE Status compose_limit_each(PlanBuilder *builder, const Numbering *numbering, uint64_t count, uint64_t offset,
                                   Plan **plan);

/* If the plan's rows are in the order of a sort, as the binder made it, give its keys, which the plan then has among
 * its columns. The sort is dropped unless a limit depends on it. */
MUST_USE Status compose_expose_order(PlanBuilder *builder, Plan **plan, SortKey **keys, uint32_t *key_count);
