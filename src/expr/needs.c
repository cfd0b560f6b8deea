#include "expr/needs.h"

#include "expr/variant_reading.h"

const AccessPath path_whole = {.used = true, .whole = true}, path_shape = {.used = true};

/* Add what computing `expr` needs in any case. If its value is a part of a column, give that part's path, to which
 * the caller adds what it wants of the value; otherwise NULL. */
static Status enter(const Needs *needs, const Expr *expr, AccessPath **out);

static Status add_elements(const Needs *needs, const Type *type, const AccessPath *wanted, AccessPath *list) {
    if (!list) return STATUS_OK;
    list->used = true;
    if (!wanted->used) return STATUS_OK;
    AccessPath *elements;
    TRY(access_path_enter(needs->arena, type, 0, list, &elements));
    return access_path_merge(needs->arena, type_element(type), wanted, elements);
}

/* Of its list a lambda needs what its body reads of the element, and a filter also what is wanted of the result. */
static Status enter_lambda(const Needs *needs, const Expr *lambda, AccessPath **out) {
    uint32_t parameter_count = lambda->lambda.parameter_count;
    Needs body = *needs;
    AccessPath *list;
    TRY(ARENA_ZEROS(needs->arena, parameter_count + lambda->arg_count, &body.paths));
    TRY(needs_add(&body, lambda->lambda.body, &path_whole));
    if (lambda->lambda.op == LAMBDA_MATCH) body.paths[0].used = true; /* it passes NULL elements over */
    TRY(enter(needs, lambda->args[0], &list));
    if (lambda->lambda.op == LAMBDA_FILTER) *out = list;
    return add_elements(needs, lambda->args[0]->type, &body.paths[0], list);
}

static Status enter_first_argument(const Needs *needs, const Expr *expr, AccessPath **out) {
    if (expr->kind == EXPR_LAMBDA && expr->lambda.op <= LAMBDA_MATCH) return enter_lambda(needs, expr, out);
    const Type *type = expr->args[0]->type;
    AccessPath *first;
    TRY(enter(needs, expr->args[0], &first));
    if (!first) return STATUS_OK;
    if (needs->enters_variants && expr_is_variant_step(expr))
        return access_path_enter_step(needs->arena, variant_step_of(&expr->args[1]->constant), first, out);
    if (expr->kind == EXPR_FIELD) return access_path_enter(needs->arena, type, expr->field_index, first, out);
    uint32_t flags = expr->kind == EXPR_CALL && type_is_nested(type) ? expr->call.flags : 0;
    if (expr->kind == EXPR_ELEMENT || ((flags & FUNCTION_PICKS_ELEMENT) && type->id == TYPE_LIST))
        return access_path_enter(needs->arena, type, 0, first, out);
    bool reads_shape = expr->kind == EXPR_IS_NULL || (flags & FUNCTION_READS_LENGTH);
    return access_path_merge(needs->arena, type, reads_shape ? &path_shape : &path_whole, first);
}

static Status enter(const Needs *needs, const Expr *expr, AccessPath **out) {
    *out = expr->kind == EXPR_COLUMN ? &needs->paths[expr->column.id] : NULL;
    if (*out || !expr->has_columns) return STATUS_OK;
    TRY(enter_first_argument(needs, expr, out));
    for (uint32_t i = 1; i < expr->arg_count; i++) TRY(needs_add(needs, expr->args[i], &path_whole));
    return STATUS_OK;
}

Status needs_add_elements(const Needs *needs, const Expr *list, const AccessPath *wanted) {
    AccessPath *path;
    TRY(enter(needs, list, &path));
    return add_elements(needs, list->type, wanted, path);
}

Status needs_add(const Needs *needs, const Expr *expr, const AccessPath *wanted) {
    AccessPath *path;
    TRY(enter(needs, expr, &path));
    return access_path_merge(needs->arena, expr->type, wanted, path);
}
