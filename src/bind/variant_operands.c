/* bind/variant_operands.c: a Variant among plain values: as a function's argument, and in a comparison.
 *     v = 3      =>      variant_comparand(v, '=') = CAST(3 AS VARIANT)
 *     upper(v)   =>      upper(CAST(v AS VARCHAR)) */
#include "bind/variant.h"
#include "expr/lambda.h"
#include "function/overload.h"
#include "function/variant.h"
#include "types/coerce.h"

static Argument argument_of(const Expr *expr) {
    return (Argument){.type = expr->type, .constant = expr->kind == EXPR_CONSTANT ? &expr->constant : NULL};
}

Status bind_variant_call(Binder *b, const ScalarFunction *function, const Expr *second, Span span, const Expr **expr) {
    Argument args[2] = {argument_of(*expr)};
    if (second) args[1] = argument_of(second);
    Operands operands = {(const Expr *[]){*expr, second}, args, second ? 2 : 1};
    return bind_scalar(b, &(ScalarBinding){.function = function}, &operands, span, expr);
}

Status variant_as_list(Binder *b, const Expr **expr) {
    if (!expr_is_variant(*expr)) return STATUS_OK;
    return bind_variant_call(b, &function_variant_elements, NULL, (*expr)->span, expr);
}

/* The type that a Variant is read as, of those that a parameter takes; TYPE_VARIANT to leave it. */
static TypeId choose_reading(const ScalarFunction *function, TypeSet offered) {
    const TypeSet containers = TYPE_BIT(TYPE_LIST) | TYPE_BIT(TYPE_MAP);
    if (!offered || (offered & (TYPE_BIT(ANY) | TYPE_BIT(TYPE_VARIANT)))) return TYPE_VARIANT;
    if ((offered & ~TYPE_BIT(TYPE_BLOB)) == TYPE_BIT(TYPE_VARCHAR)) return TYPE_VARCHAR;
    if ((offered & ~TYPE_BIT(TYPE_MAP)) == TYPE_BIT(TYPE_LIST)) return TYPE_LIST;
    if (offered & containers) return TYPE_VARIANT;
    /* These mean something else for integers, and depend on the last digits, which a DOUBLE may lose. */
    bool needs_exact = strcmp(function->name, "%") == 0 || strcmp(function->name, "//") == 0;
    if ((offered & TYPE_BIT(TYPE_DOUBLE)) && !(offered & STRING_TYPES)) return needs_exact ? TYPE_VARIANT : TYPE_DOUBLE;
    if ((offered & TYPE_BIT(TYPE_BIGINT)) && !(offered & ~INTEGER_TYPES)) return TYPE_BIGINT;
    bool is_single =
        !(offered & (offered - 1)) && offered != TYPE_BIT(TYPE_DECIMAL) && offered != TYPE_BIT(TYPE_STRUCT);
    return is_single ? (TypeId)__builtin_ctzll(offered) : TYPE_VARIANT;
}

Status variants_convert_arguments(Binder *b, const ScalarFunction *function, Operands *operands) {
    TypeSet *offered;
    TRY(ARENA_ZEROS(b->arena, operands->count, &offered));
    overloads_offer_for_variants(function, operands->args, operands->count, offered);
    for (uint32_t i = 0; i < operands->count; i++) {
        const Expr **expr = &operands->exprs[i];
        TypeId id = expr_is_variant(*expr) ? choose_reading(function, offered[i]) : TYPE_VARIANT;
        if (id == TYPE_VARIANT) continue;
        TRY(id == TYPE_LIST ? variant_as_list(b, expr)
                            : binder_cast(b, type_of(id), CAST_OR_FAIL, (*expr)->span, expr));
        Str name = operands->args[i].name;
        operands->args[i] = argument_of(*expr);
        operands->args[i].name = name;
    }
    return STATUS_OK;
}

static bool is_plain(const Expr *expr) {
    return !expr_is_variant(expr) && expr->type->id != TYPE_NULL && type_fits_variant(expr->type);
}

static VariantComparison comparison_of(CompareOp op) {
    if (op == COMPARE_LESS || op == COMPARE_GREATER_EQUAL) return VARIANT_BY_LESS;
    return op == COMPARE_LESS_EQUAL || op == COMPARE_GREATER ? VARIANT_BY_LESS_EQUAL : VARIANT_BY_EQUALITY;
}

static Status bind_comparand(Binder *b, Str which, const Expr **expr) {
    const Expr *constant;
    TRY(binder_constant(b, value_varchar(which), (*expr)->span, &constant));
    TRY(bind_variant_call(b, &function_variant_comparand, constant, (*expr)->span, expr));
    return binder_fold(b, expr);
}

Status variants_prepare_comparison(Binder *b, CompareOp op, const Expr *sides[2]) {
    bool is_mirrored = expr_is_variant(sides[1]);
    const Expr **variant = &sides[is_mirrored], *other = sides[!is_mirrored];
    if (!expr_is_variant(*variant) || !is_plain(other)) return STATUS_OK;
    Str which;
    TRY(variant_comparand_text(b->arena, comparison_of(is_mirrored ? compare_op_mirror(op) : op), other->type, &which));
    return bind_comparand(b, which, variant);
}

Status variants_prepare_in(Binder *b, Operands *operands, bool *done) {
    Str shared = {0}; /* stays empty if the items are Variants */
    const Type *last = NULL;
    *done = false;
    if (!expr_is_variant(operands->exprs[0])) return STATUS_OK;
    for (uint32_t i = 1; i < operands->count; i++) {
        const Expr *item = operands->exprs[i];
        if (item->type->id == TYPE_NULL || item->type == last) continue;
        Str which = {0};
        if (is_plain(item)) TRY(variant_comparand_text(b->arena, VARIANT_BY_EQUALITY, item->type, &which));
        if (last && !str_equal(which, shared)) return STATUS_OK;
        shared = which;
        last = item->type;
    }
    *done = true;
    return shared.len ? bind_comparand(b, shared, &operands->exprs[0]) : STATUS_OK;
}

Status variants_prepare_list(Binder *b, const Column *element, const Expr *side, const Expr **list) {
    if (side->kind != EXPR_CALL || side->call.function != &function_variant_comparand) return STATUS_OK;
    const Expr *whole = *list;
    Expr shape = {.kind = EXPR_LAMBDA, .type = whole->type, .span = whole->span, .args = &whole, .arg_count = 1};
    shape.lambda.op = LAMBDA_TRANSFORM;
    return expr_new_lambda(b->arena, &shape, element, 1, side, list);
}
