/* plan/join_terms.h: how the parts of a condition lie across a join's two sides. */
#pragma once

#include "plan/plan.h"

/* As bits. A mark, which is the join's own, counts as both. */
typedef enum Sides { READS_NEITHER, READS_LEFT, READS_RIGHT, READS_BOTH } Sides;

Sides join_sides_of(const Plan *node, const Expr *expr);

/* `left op right`, each over its own side. */
typedef struct JoinTerm {
    const Expr *left, *right;
    CompareOp op;
} JoinTerm;

typedef LIST_OF(JoinTerm) JoinTermList;

/* Whether it is such a comparison, written either way round, and not volatile. */
bool join_term_of(const Plan *node, const Expr *condition, JoinTerm *out);

/* The conjuncts of the node's condition with <, <=, > or >=. A side may fail only if nothing before could guard it. */
MUST_USE Status join_find_inequalities(Arena *arena, const Plan *node, JoinTermList *out);

/* Of the node's condition: none if it has none. */
MUST_USE Status join_conjuncts(Arena *arena, const Plan *node, ExprList *out);
MUST_USE Status join_set_conjuncts(Arena *arena, Plan *node, const ExprList *conjuncts);
