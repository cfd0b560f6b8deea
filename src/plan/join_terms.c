#include "plan/join_terms.h"

Sides join_sides_of(const Plan *node, const Expr *expr) {
    static const Sides of_input[] = {READS_LEFT, READS_RIGHT, READS_BOTH};
    if (expr->kind == EXPR_COLUMN) return of_input[plan_input_with_column(node, expr->column.id)];
    unsigned sides = READS_NEITHER;
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count && sides != READS_BOTH; i++)
        sides |= join_sides_of(node, expr->args[i]);
    return (Sides)sides;
}

bool join_term_of(const Plan *node, const Expr *condition, JoinTerm *out) {
    if (condition->kind != EXPR_COMPARE || condition->is_volatile) return false;
    const Expr *a = condition->args[0], *b = condition->args[1];
    Sides first = join_sides_of(node, a), second = join_sides_of(node, b);
    *out = first == READS_LEFT ? (JoinTerm){a, b, condition->compare_op}
                               : (JoinTerm){b, a, compare_op_mirror(condition->compare_op)};
    return (first == READS_LEFT && second == READS_RIGHT) || (first == READS_RIGHT && second == READS_LEFT);
}

Status join_find_inequalities(Arena *arena, const Plan *node, JoinTermList *out) {
    ExprList conjuncts;
    TRY(join_conjuncts(arena, node, &conjuncts));
    *out = (JoinTermList){0};
    bool may_be_guarded = node->join.keys.count;
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        JoinTerm term;
        bool is_inequality = join_term_of(node, conjuncts.items[i], &term) && term.op >= COMPARE_LESS &&
                             term.op <= COMPARE_GREATER_EQUAL;
        if (is_inequality && !(may_be_guarded && conjuncts.items[i]->can_fail)) TRY(LIST_PUSH(arena, out, term));
        may_be_guarded |= !is_inequality;
    }
    return STATUS_OK;
}

Status join_conjuncts(Arena *arena, const Plan *node, ExprList *out) {
    *out = (ExprList){0};
    return node->join.condition ? expr_split_conjuncts(arena, node->join.condition, out) : STATUS_OK;
}

Status join_set_conjuncts(Arena *arena, Plan *node, const ExprList *conjuncts) {
    node->join.condition = NULL;
    if (!conjuncts->count) return STATUS_OK;
    return expr_new_junction(arena, EXPR_AND, conjuncts->items, conjuncts->count, &node->join.condition);
}
