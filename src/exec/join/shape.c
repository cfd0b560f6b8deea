#include "exec/join/shape.h"

#include "base/hash.h"
#include "base/index.h"
#include "plan/join_terms.h"
#include "vector/ordinals.h"

typedef struct Shaper {
    Arena *arena;
    JoinShape *shape;
    LIST_OF(bool) is_read;
    HashIndex left_index, right_index; /* of the left input's columns, and of the right expressions */
} Shaper;

static Status add_right(Shaper *shaper, const Expr *expr, bool is_read) {
    ExprList *exprs = &shaper->shape->right_exprs;
    TRY(hash_index_add(shaper->arena, &shaper->right_index, expr->hash, exprs->count));
    TRY(LIST_PUSH(shaper->arena, exprs, expr));
    return LIST_PUSH(shaper->arena, &shaper->is_read, is_read);
}

static Status read_right(Shaper *shaper, const Expr *expr, uint32_t *out) {
    const ExprList *exprs = &shaper->shape->right_exprs;
    for (uint32_t cursor = 0; (*out = hash_index_next(&shaper->right_index, expr->hash, &cursor)) != INDEX_NONE;) {
        assert(*out < shaper->is_read.count);
        if (!expr_equal(exprs->items[*out], expr)) continue;
        shaper->is_read.items[*out] = true;
        return STATUS_OK;
    }
    *out = exprs->count;
    return add_right(shaper, expr, true);
}

static uint32_t left_position(const Shaper *shaper, ColumnId id) {
    const Column *columns = shaper->shape->node->inputs[0]->columns;
    for (uint32_t cursor = 0, at; (at = hash_index_next(&shaper->left_index, hash_word(id), &cursor)) != INDEX_NONE;)
        if (columns[at].id == id) return at;
    return INDEX_NONE;
}

/* After the columns' places comes that of the tag. */
static Status place_columns(Shaper *shaper, const Column *columns, uint32_t count, Place **out) {
    const Plan *node = shaper->shape->node, *left = node->inputs[0];
    TRY(ARENA_ARRAY(shaper->arena, count + 1, out));
    (*out)[count] = (Place){SIDE_LEFT, left->column_count};
    for (uint32_t i = 0; i < count; i++) {
        Place *place = &(*out)[i];
        *place = (Place){SIDE_LEFT, left_position(shaper, columns[i].id)};
        if (place->position < left->column_count) continue;
        place->side = node->join.kind == JOIN_MARK && columns[i].id == node->join.mark.id ? SIDE_MARK : SIDE_RIGHT;
        if (place->side == SIDE_MARK) continue;
        const Expr *column;
        TRY(expr_new_column(shaper->arena, &columns[i], &column));
        TRY(read_right(shaper, column, &place->position));
    }
    return STATUS_OK;
}

static Status add_inequality(Shaper *shaper, JoinTerm term) {
    JoinShape *shape = shaper->shape;
    Inequality *added = &shape->inequalities[shape->inequality_count++];
    *added = (Inequality){.left = shape->left_exprs.count, .op = term.op};
    TRY(LIST_PUSH(shaper->arena, &shape->left_exprs, term.left));
    return read_right(shaper, term.right, &added->right);
}

static bool bounds_from_above(CompareOp op) { return op == COMPARE_GREATER || op == COMPARE_GREATER_EQUAL; }

/* One inequality leaves about half of the rows, which is worth the sorting only if the first match will do. */
static Status choose_inequalities(Shaper *shaper) {
    const Plan *node = shaper->shape->node;
    const Expr *nearest = node->join.nearest;
    if (nearest) return add_inequality(shaper, (JoinTerm){nearest->args[0], nearest->args[1], nearest->compare_op});
    JoinTermList terms;
    TRY(join_find_inequalities(shaper->arena, node, &terms));
    const JoinTerm *ends[2] = {NULL, NULL};
    for (uint32_t i = terms.count; i--;)
        if (type_has_ordinals(terms.items[i].left->type)) ends[bounds_from_above(terms.items[i].op)] = &terms.items[i];
    if (!(ends[0] && ends[1]) && !join_stops_at_match(&node->join)) return STATUS_OK;
    for (size_t i = 2; i--;)
        if (ends[i]) TRY(add_inequality(shaper, *ends[i]));
    return STATUS_OK;
}

Status join_shape_new(const ExecContext *context, const Plan *node, const JoinShape **out) {
    Arena *arena = context->arena;
    const Join *join = &node->join;
    JoinShape shape = {node, join, context->settings->batch_size, .key_count = join->keys.count};
    Shaper shaper = {.arena = arena, .shape = &shape};
    for (uint32_t i = 0; i < join->keys.count; i++) {
        TRY(LIST_PUSH(arena, &shape.left_exprs, join->keys.items[i].left));
        TRY(add_right(&shaper, join->keys.items[i].right, false));
    }
    for (uint32_t i = 0; i < node->inputs[0]->column_count; i++)
        TRY(hash_index_add(arena, &shaper.left_index, hash_word(node->inputs[0]->columns[i].id), i));
    if (join->condition) TRY(expr_collect_columns(arena, join->condition, &shape.tested));
    if (join->test) TRY(expr_collect_columns(arena, join->test, &shape.tested));
    TRY(place_columns(&shaper, shape.tested.items, shape.tested.count, &shape.tested_places));
    TRY(place_columns(&shaper, node->columns, node->column_count, &shape.outputs));
    TRY(choose_inequalities(&shaper));
    shape.is_read = shaper.is_read.items;
    return ARENA_COPY(arena, &shape, 1, out);
}
