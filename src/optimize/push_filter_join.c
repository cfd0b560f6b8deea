/* optimize/push_filter_join.c:
 *     Filter b.x > 0 AND a.k = 5              Join inner on a.k = b.k
 *       Join left on a.k = b.k          =>      Filter a.k = 5
 *                                               Filter b.x > 0 AND b.k = 5
 * A condition that no padded row can meet makes an outer join inner. One that reads a single side goes to it, unless
 * that would change which rows are padded, and what it says of a key goes to the other side too. An OR across the sides
 * stays, and sends each side what all its branches ask of that side.
 *
 * A join may be what keeps bad rows from a condition that can fail. Such a condition stays, and sends down a lenient
 * copy, which drops the same rows but raises no error. Only one that will be the key of a join below moves as it is. */
#include "optimize/push_filter_join.h"

#include "base/index.h"
#include "expr/lenient.h"
#include "optimize/conditions.h"
#include "plan/join_terms.h"
#include "plan/lineage.h"

/* What crosses a chain of joins must not double at each, in size or in number: it crosses by one key only. */
#define MAX_ADDED_NODES 64

typedef struct Push {
    Arena *arena;
    Plan *node;
    JoinTermList equalities;
    ExprList sides[2];
    HashIndex indexes[2]; /* of each side's conditions */
} Push;

static Status push_begin(Planner *planner, Plan *node, Push *out) {
    ExprList conjuncts;
    *out = (Push){.arena = planner->arena, .node = node};
    TRY(join_conjuncts(out->arena, node, &conjuncts));
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        JoinTerm term;
        if (join_term_of(node, conjuncts.items[i], &term) && term.op == COMPARE_EQUAL &&
            type_equals_are_alike(term.left->type))
            TRY(LIST_PUSH(out->arena, &out->equalities, term));
    }
    return STATUS_OK;
}

static Status push_end(Planner *planner, const Push *push) {
    for (size_t i = 0; i < 2; i++) TRY(plan_add_conditions(planner->builder, &push->sides[i], &push->node->inputs[i]));
    return STATUS_OK;
}

static Status add_once(Push *push, uint32_t side, const Expr *condition) {
    ExprList *conditions = &push->sides[side];
    HashIndex *index = &push->indexes[side];
    for (uint32_t cursor = 0, at; (at = hash_index_next(index, condition->hash, &cursor)) != INDEX_NONE;) {
        assert(at < conditions->count);
        if (expr_equal(conditions->items[at], condition)) return STATUS_OK;
    }
    TRY(hash_index_add(push->arena, index, condition->hash, conditions->count));
    return LIST_PUSH(push->arena, conditions, condition);
}

static Sides only(uint32_t side) { return side ? READS_RIGHT : READS_LEFT; }

static bool keeps(const Plan *node, uint32_t side) {
    return (side ? join_keeps_right : join_keeps_left)(node->join.kind);
}

static Status swap_key(void *context, const Expr **expr) {
    const JoinTerm *term = context;
    if ((*expr)->kind == EXPR_COLUMN && expr_equal(*expr, term->left)) *expr = term->right;
    return STATUS_OK;
}

static Status send(Push *push, uint32_t side, const Expr *condition) {
    TRY(add_once(push, side, condition));
    for (uint32_t i = 0; i < push->equalities.count && condition->has_columns && !keeps(push->node, !side); i++) {
        JoinTerm term = push->equalities.items[i];
        if (side) term = (JoinTerm){term.right, term.left, term.op};
        const Expr *implied;
        TRY(expr_rewrite(push->arena, condition, swap_key, &term, &implied));
        if (implied == condition || implied->node_count - condition->node_count > MAX_ADDED_NODES) continue;
        if (join_sides_of(push->node, implied) != only(!side)) continue;
        TRY(expr_new_lenient(push->arena, implied, &implied));
        return add_once(push, !side, implied);
    }
    return STATUS_OK;
}

/* A condition on one side that this one implies; NULL if there is none. */
static Status find_implied(const Push *push, uint32_t side, const Expr *condition, const Expr **out) {
    bool is_one_sided = join_sides_of(push->node, condition) == only(side);
    *out = is_one_sided ? condition : NULL;
    if (is_one_sided || (condition->kind != EXPR_AND && condition->kind != EXPR_OR)) return STATUS_OK;
    ExprList parts = {0};
    for (uint32_t i = 0; i < condition->arg_count; i++) {
        const Expr *part;
        TRY(find_implied(push, side, condition->args[i], &part));
        if (part) TRY(LIST_PUSH(push->arena, &parts, part));
        if (!part && condition->kind == EXPR_OR) return STATUS_OK;
    }
    return parts.count ? expr_new_junction(push->arena, condition->kind, parts.items, parts.count, out) : STATUS_OK;
}

Status condition_becomes_key(Arena *arena, const Plan *node, const Expr *condition, bool *out) {
    *out = false;
    if (condition->kind != EXPR_COMPARE || condition->compare_op != COMPARE_EQUAL) return STATUS_OK;
    while (condition) {
        Sides sides = node->kind == PLAN_JOIN ? join_sides_of(node, condition) : READS_LEFT;
        if (sides == READS_BOTH) {
            *out = join_term_of(node, condition, &(JoinTerm){0});
            break;
        }
        if (node->kind != PLAN_JOIN) {
            if (node->kind != PLAN_FILTER && !condition_ways(node, condition)) break;
            TRY(plan_translate(arena, node, 0, condition, &condition));
        }
        node = node->inputs[sides == READS_RIGHT];
    }
    return STATUS_OK;
}

/* `open` says which sides may be filtered, and `may_fail` whether an error there would be one here. */
static Status place(Push *push, const Expr *condition, const bool open[2], bool may_fail, ExprList *staying) {
    Sides sides = join_sides_of(push->node, condition);
    for (uint32_t side = 0; side < 2 && !condition->is_volatile; side++) {
        if (!open[side]) continue;
        bool is_one_sided = !(sides & ~only(side)), moves = is_one_sided && (!condition->can_fail || may_fail);
        if (is_one_sided && !moves)
            TRY(condition_becomes_key(push->arena, push->node->inputs[side], condition, &moves));
        if (moves) return send(push, side, condition);
        const Expr *implied;
        TRY(find_implied(push, side, condition, &implied));
        if (implied) TRY(expr_new_lenient(push->arena, implied, &implied));
        if (implied) TRY(send(push, side, implied));
    }
    return LIST_PUSH(push->arena, staying, condition);
}

static Status rejects_padding(Arena *arena, const Plan *side, const ExprList *conditions, bool *out) {
    return conditions_reject_nulls(arena, conditions->items, conditions->count, side->columns, side->column_count, out);
}

static Status narrow_outer_join(Arena *arena, Plan *node, const ExprList *conditions) {
    JoinKind *kind = &node->join.kind;
    bool rejects = false;
    if (*kind == JOIN_LEFT || *kind == JOIN_FULL) TRY(rejects_padding(arena, node->inputs[1], conditions, &rejects));
    if (rejects) *kind = *kind == JOIN_LEFT ? JOIN_INNER : JOIN_RIGHT;
    if (!join_pads_left(*kind)) return STATUS_OK;
    TRY(rejects_padding(arena, node->inputs[0], conditions, &rejects));
    if (rejects) *kind = *kind == JOIN_RIGHT ? JOIN_INNER : JOIN_LEFT;
    return STATUS_OK;
}

Status push_into_join(Planner *planner, Plan *node, const ExprList *conditions, ExprList *staying) {
    Arena *arena = planner->arena;
    if (!conditions->count) return STATUS_OK;
    TRY(narrow_outer_join(arena, node, conditions));
    JoinKind kind = node->join.kind;
    if (kind == JOIN_INNER && !node->join.nearest) {
        ExprList conjuncts;
        TRY(join_conjuncts(arena, node, &conjuncts));
        for (uint32_t i = 0; i < conditions->count; i++) {
            const Expr *condition = conditions->items[i];
            bool stays = condition->is_volatile || (condition->can_fail && staying->count);
            TRY(LIST_PUSH(arena, stays ? staying : &conjuncts, condition));
        }
        return join_set_conjuncts(arena, node, &conjuncts);
    }
    Push push;
    TRY(push_begin(planner, node, &push));
    const bool open[] = {join_gives_left(kind) && !join_pads_left(kind),
                         join_gives_right(kind) && !join_pads_right(kind) && !node->join.nearest};
    bool drops_no_rows = kind == JOIN_LEFT || kind == JOIN_RIGHT || kind == JOIN_SINGLE || kind == JOIN_MARK;
    for (uint32_t i = 0; i < conditions->count; i++)
        TRY(place(&push, conditions->items[i], open, drops_no_rows && !staying->count, staying));
    return push_end(planner, &push);
}

Status push_join_condition(Planner *planner, Plan *node) {
    Push push;
    ExprList conjuncts, staying = {0};
    TRY(push_begin(planner, node, &push));
    TRY(join_conjuncts(planner->arena, node, &conjuncts));
    const bool open[] = {!keeps(node, 0), !keeps(node, 1)};
    for (uint32_t i = 0; i < conjuncts.count; i++) TRY(place(&push, conjuncts.items[i], open, false, &staying));
    /* An outer join below need not pad rows that can match nothing here. */
    for (uint32_t side = 0; side < 2; side++)
        if (open[side] && node->inputs[side]->kind == PLAN_JOIN)
            TRY(narrow_outer_join(planner->arena, node->inputs[side], &staying));
    TRY(join_set_conjuncts(planner->arena, node, &staying));
    return push_end(planner, &push);
}
