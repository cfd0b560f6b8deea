#include "expr/match.h"

#include "expr/item_set.h"
#include "expr/lambda.h"

static bool is_named(const Expr *call, const char *name) { return strcmp(call->call.function->name, name) == 0; }

static bool is_value(const Expr *expr) { return expr->kind == EXPR_CONSTANT && !expr->constant.is_null; }

/* `operand IN (values)`, without the NULLs; NULL in `*out` if there are no others. */
static Status among(Arena *arena, const Expr *operand, const Value *values, uint32_t count, const Expr **out) {
    ExprList args = {0};
    const Expr *arg;
    *out = NULL;
    TRY(LIST_PUSH(arena, &args, operand));
    for (uint32_t i = 0; i < count; i++) {
        if (values[i].is_null) continue;
        TRY(expr_new_constant(arena, values[i], &arg));
        TRY(LIST_PUSH(arena, &args, arg));
    }
    Expr in = {.kind = EXPR_IN, .type = type_of(TYPE_BOOLEAN), .args = args.items, .arg_count = args.count};
    return args.count > 1 ? expr_new(arena, &in, out) : STATUS_OK;
}

static Status match_any(Arena *arena, const Expr *list, const Value *values, uint32_t count, const Expr **out) {
    Column element = {.type = type_element(list->type)};
    const Expr *body;
    TRY(expr_new_column(arena, &element, &body));
    TRY(among(arena, body, values, count, &body));
    if (!body) return STATUS_OK;
    const Type *boolean = body->type;
    Expr match = {.kind = EXPR_LAMBDA, .type = boolean, .args = &list, .arg_count = 1, .lambda.op = LAMBDA_MATCH};
    return expr_new_lambda(arena, &match, &element, 1, body, out);
}

Status call_as_match(Arena *arena, const Expr *call, const Expr **out) {
    *out = NULL;
    if (call->arg_count != 2 || call->args[0]->type->id != TYPE_LIST) return STATUS_OK;
    const Expr *const *args = call->args;
    if ((is_named(call, "list_contains") || is_named(call, "contains")) && is_value(args[1]))
        return match_any(arena, args[0], &args[1]->constant, 1, out);
    uint32_t wanted = is_value(args[1]);
    if (!is_named(call, "list_has_any") || !is_value(args[wanted])) return STATUS_OK;
    return match_any(arena, args[!wanted], args[wanted]->constant.items, args[wanted]->constant.item_count, out);
}

static bool is_long_list(const Expr *expr) {
    if (!is_value(expr) || expr->type->id != TYPE_LIST || expr->constant.item_count < ITEM_SET_MIN_ITEMS) return false;
    return !type_is_nested(type_element(expr->type)) && type_element(expr->type)->id != TYPE_VARIANT;
}

Status call_with_item_set(Arena *arena, const Expr *call, const Expr **out) {
    *out = NULL;
    if (call->arg_count != 2) return STATUS_OK;
    const Expr *list = call->args[0], *other = call->args[1];
    if (call->call.flags & FUNCTION_SEEKS_ELEMENTS)
        return is_long_list(list) || is_long_list(other) ? call_as_match(arena, call, out) : STATUS_OK;
    if (!(call->call.flags & FUNCTION_SEEKS_VALUE) || !is_long_list(list)) return STATUS_OK;
    return among(arena, other, list->constant.items, list->constant.item_count, out);
}
