#include "expr/match.h"

#include "expr/lambda.h"

static bool is_named(const Expr *call, const char *name) { return strcmp(call->call.function->name, name) == 0; }

static bool is_value(const Expr *expr) { return expr->kind == EXPR_CONSTANT && !expr->constant.is_null; }

static Status match_any(Arena *arena, const Expr *list, const Value *values, uint32_t count, const Expr **out) {
    Column element = {.type = type_element(list->type)};
    ExprList args = {0};
    const Expr *arg, *body;
    TRY(expr_new_column(arena, &element, &arg));
    TRY(LIST_PUSH(arena, &args, arg));
    for (uint32_t i = 0; i < count; i++) {
        if (values[i].is_null) continue;
        TRY(expr_new_constant(arena, values[i], &arg));
        TRY(LIST_PUSH(arena, &args, arg));
    }
    if (args.count == 1) return STATUS_OK;
    const Type *boolean = type_of(TYPE_BOOLEAN);
    TRY(expr_new(arena, &(Expr){.kind = EXPR_IN, .type = boolean, .args = args.items, .arg_count = args.count}, &body));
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
