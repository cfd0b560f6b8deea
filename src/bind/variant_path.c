/* bind/variant_path.c: paths into a Variant. However one is spelt, each step is a call of function_variant_extract. */
#include "function/variant_path.h"
#include "bind/variant.h"
#include "function/name.h"
#include "function/variant.h"
#include "sql/parse.h"

Status bind_variant_step(Binder *b, const Expr *step, Span span, const Expr **expr) {
    if (step->type->id == TYPE_NULL) return binder_constant(b, value_null((*expr)->type), span, expr);
    if (type_is_integer(step->type)) { /* An index too large for this is past the end. */
        TRY(binder_cast(b, type_of(TYPE_BIGINT), CAST_OR_NULL, step->span, &step));
    } else if (step->type->id != TYPE_VARCHAR) {
        error_hint(b->error, "Cast it to VARCHAR for a key, or to BIGINT for an index.");
        return error_at(b->error, STATUS_BIND, span, "a Variant's part is chosen by a key or an index, not by %s",
                        type_name(b->arena, step->type));
    }
    return bind_variant_call(b, &function_variant_extract, step, span, expr);
}

static Status bind_constant_step(Binder *b, VariantStep step, Span span, const Expr **expr) {
    const Expr *constant;
    Value value = step.is_index ? value_integer(type_of(TYPE_BIGINT), step.index) : value_varchar(step.key);
    TRY(binder_constant(b, value, span, &constant));
    TRY(bind_variant_step(b, constant, span, expr));
    return binder_check_expr(b, *expr, span);
}

static Status bind_root(const Clause *clause, const Ast *ast, Str taker, const Expr **out) {
    Binder *b = clause->binder;
    TRY(bind_expr(clause, ast, out));
    const Type *type = (*out)->type;
    if (type->id == TYPE_VARIANT || type->id == TYPE_NULL)
        return binder_cast(b, type_of(TYPE_VARIANT), CAST_OR_FAIL, ast->span, out);
    error_hint(b->error, type->id == TYPE_VARCHAR ? "Read JSON text with parse_json." : "Cast it to VARIANT.");
    return error_at(b->error, STATUS_BIND, ast->span, "%.*s takes a VARIANT, not %s", STR_ARG(taker),
                    type_name(b->arena, type));
}

Status bind_variant_path(const Clause *clause, const Ast *ast, const Expr **out) {
    TRY(bind_root(clause, ast->args.items[0], STR("a path after a colon"), out));
    for (uint32_t i = 1; i < ast->args.count; i++) {
        const Ast *written = ast->args.items[i];
        VariantStep step = {.key = written->text};
        Scanner digits = scanner_of(written->text);
        if (written->kind == AST_NUMBER && !(variant_path_take_index(&digits, &step) && scanner_done(&digits)))
            return error_at(clause->binder->error, STATUS_BIND, written->span, "an index must be a whole number");
        TRY(bind_constant_step(clause->binder, step, ast->span, out));
    }
    return STATUS_OK;
}

static Status follow_path(const Clause *clause, const Ast *call, const Expr **expr) {
    Binder *b = clause->binder;
    const Ast *written = call->args.items[1];
    const Expr *path;
    TRY(bind_expr(clause, written, &path));
    if (path->type->id != TYPE_VARCHAR && path->type->id != TYPE_NULL)
        return error_at(b->error, STATUS_BIND, written->span, "a path is text, such as '$.a[0]', not %s",
                        type_name(b->arena, path->type));
    TRY(binder_fold(b, &path));
    if (path->kind != EXPR_CONSTANT || path->constant.is_null)
        return bind_variant_call(b, &function_variant_follow, path, call->span, expr);
    VariantSteps steps = {0};
    TRY(binder_locate(b, variant_path_parse(b->arena, b->error, path->constant.bytes, &steps), written->span));
    for (uint32_t i = 0; i < steps.count; i++) TRY(bind_constant_step(b, steps.items[i], call->span, expr));
    return STATUS_OK;
}

static NO_INLINE Status cast_as_spark(Binder *b, const Ast *call, const Expr **expr) {
    const Ast *written = call->args.items[2];
    Value name;
    TRY(bind_constant(b, "the type of variant_get", false, written, &name));
    if (name.is_null || name.type->id != TYPE_VARCHAR)
        return error_at(b->error, STATUS_BIND, written->span, "%.*s takes a type's name as a string, such as 'int'",
                        STR_ARG(call->text));
    bool is_strict = function_name_matches(call->text, "variant_get", NULL);
    ScalarBinding binding = {.function = is_strict ? &function_spark_cast : &function_try_spark_cast};
    TRY(sql_parse_spark_type(b->arena, b->error, name.bytes, written->span, &binding.result));
    if (binding.result->id == TYPE_VARIANT) return STATUS_OK;
    Operands operands = {(const Expr *[]){*expr}, &(Argument){.type = (*expr)->type}, 1};
    return bind_scalar(b, &binding, &operands, call->span, expr);
}

Status bind_variant_get(const Clause *clause, const Ast *ast, const Expr **out) {
    TRY(bind_root(clause, ast->args.items[0], ast->text, out));
    TRY(follow_path(clause, ast, out));
    return ast->args.count == 3 ? cast_as_spark(clause->binder, ast, out) : STATUS_OK;
}
