/* bind/limits.c: keeping a statement within the limits that the parser cannot see, so that no later stage runs out of
 * stack or time. */
#include "base/limits.h"

#include "bind/binder.h"

/* Subqueries in FROM may nest to the limit, around an expression that does too. */
#define MAX_DEPTH (2 * (LIMIT_NESTING + 2))

/* A SELECT stacks up to 7 plain nodes. Joins, unions and windows take more of the later stages' stack. */
#define MAX_HEIGHT (7 * (LIMIT_NESTING + 2))
#define HEAVY_NODE_HEIGHT 5

/* Views and CTEs that each use the last one twice would double a plan at each step. */
#define NODES_PER_EXPANSION 50

Status binder_check_width(Binder *b, uint32_t column_count, Span span) {
    if (column_count <= LIMIT_COLUMNS) return STATUS_OK;
    return error_at(b->error, STATUS_LIMIT, span, "the query exceeds the limit of %u columns", LIMIT_COLUMNS);
}

Status binder_fail_nesting(Binder *b, Span span) {
    return error_at(b->error, STATUS_LIMIT, span, "the query exceeds the nesting limit of %u levels", LIMIT_NESTING);
}

Status binder_descend(Binder *b, Span span) {
    if (b->depth == MAX_DEPTH) return binder_fail_nesting(b, span);
    b->depth++;
    return STATUS_OK;
}

Status binder_expand(Binder *b, Span span) {
    if (binder_repeat(b, &(Expr){.node_count = NODES_PER_EXPANSION}, 1, span) == STATUS_OK) return STATUS_OK;
    error_clear(b->error);
    error_hint(b->error, "Keep the repeated parts in tables, or in MATERIALIZED CTEs.");
    return error_at(b->error, STATUS_LIMIT, span,
                    "the query exceeds the size limit once its views and CTEs are repeated");
}

/* More than `allowed` if it is. */
static uint32_t height_of(const Binder *b, const Plan *node, uint32_t allowed) {
    uint32_t own = node->input_count > 1 || node->kind == PLAN_WINDOW ? HEAVY_NODE_HEIGHT : 1, below = 0;
    if (own > allowed) return own;
    for (uint32_t i = 0; node->kind == PLAN_READ && i < b->shared_heights.count; i++)
        if (b->shared_heights.items[i].with == node->read.with) below = b->shared_heights.items[i].height;
    for (uint32_t i = 0; i < node->input_count; i++) {
        uint32_t height = height_of(b, node->inputs[i], allowed - own);
        below = MAX(below, height);
    }
    return own + below;
}

Status binder_check_height(Binder *b, const Plan *plan, Span span, uint32_t *height) {
    uint32_t found = height_of(b, plan, MAX_HEIGHT);
    if (height) *height = found;
    return found <= MAX_HEIGHT ? STATUS_OK : binder_fail_nesting(b, span);
}
