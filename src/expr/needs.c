#include "expr/needs.h"

#include "expr/variant_reading.h"

const AccessPath path_whole = {.used = true, .whole = true}, path_shape = {.used = true};

/* Beside `also`, `wanted` is read of one child of a nested value: a field, or the elements. */
static Status add_child(const Needs *needs, const Expr *parent, const AccessPath *also, uint32_t index,
                        const AccessPath *wanted) {
    AccessPath path = {0};
    TRY(access_path_merge(needs->arena, parent->type, also, &path));
    TRY(access_path_merge_child(needs->arena, parent->type, index, wanted, &path));
    return needs_add(needs, parent, &path);
}

Status needs_add_elements(const Needs *needs, const Expr *list, const AccessPath *wanted) {
    return add_child(needs, list, &path_shape, 0, wanted);
}

/* Of its list a lambda needs what its body reads of the element, and a filter also what is wanted of the result. */
static Status add_lambda(const Needs *needs, const Expr *lambda, const AccessPath *wanted) {
    uint32_t parameter_count = lambda->lambda.parameter_count;
    Needs body = *needs;
    TRY(ARENA_ZEROS(needs->arena, parameter_count + lambda->arg_count, &body.paths));
    TRY(needs_add(&body, lambda->lambda.body, &path_whole));
    if (lambda->lambda.op == LAMBDA_MATCH) body.paths[0].used = true; /* it passes NULL elements over */
    TRY(add_child(needs, lambda->args[0], lambda->lambda.op == LAMBDA_FILTER ? wanted : &path_shape, 0,
                  &body.paths[0]));
    for (uint32_t i = 1; i < lambda->arg_count; i++) TRY(needs_add(needs, lambda->args[i], &path_whole));
    return STATUS_OK;
}

Status needs_add(const Needs *needs, const Expr *expr, const AccessPath *wanted) {
    if (!expr->has_columns) return STATUS_OK;
    if (expr->kind == EXPR_COLUMN)
        return access_path_merge(needs->arena, expr->type, wanted, &needs->paths[expr->column.id]);
    if (expr->kind == EXPR_LAMBDA && expr->lambda.op <= LAMBDA_MATCH) return add_lambda(needs, expr, wanted);
    const Expr *first = expr->args[0];
    if (needs->enters_variants && expr_is_variant_step(expr)) {
        VariantBranch branch = {variant_step_of(&expr->args[1]->constant), *wanted, NULL};
        return needs_add(needs, first, &(AccessPath){.used = true, .branches = &branch});
    }
    uint32_t flags = expr->kind == EXPR_CALL && type_is_nested(first->type) ? expr->call.flags : 0;
    bool picks_element =
        expr->kind == EXPR_ELEMENT || ((flags & FUNCTION_PICKS_ELEMENT) && first->type->id == TYPE_LIST);
    bool reads_shape = expr->kind == EXPR_IS_NULL || (flags & FUNCTION_READS_LENGTH);
    if (expr->kind == EXPR_FIELD || picks_element)
        TRY(add_child(needs, first, &path_shape, picks_element ? 0 : expr->field_index, wanted));
    else
        TRY(needs_add(needs, first, reads_shape ? &path_shape : &path_whole));
    for (uint32_t i = 1; i < expr->arg_count; i++) TRY(needs_add(needs, expr->args[i], &path_whole));
    return STATUS_OK;
}
