#include "format/parquet/typed_half.h"

#include "expr/variant_reading.h"
#include "function/variant.h"

static Status as_variant(Arena *arena, const Expr *typed, const Expr **out) {
    return expr_new_cast(arena, typed, type_of(TYPE_VARIANT), CAST_OR_FAIL, out);
}

/* Casts */

Status typed_cast(Arena *arena, const Expr *cast, const Expr *typed, const Expr **out) {
    bool is_sparks = cast->kind == EXPR_CALL, is_same = type_equal(typed->type, cast->type);
    if (!variant_cast_is_plain(typed->type, cast->type, is_sparks)) {
        TRY(as_variant(arena, typed, &typed));
        return expr_with_first(arena, cast, typed, out);
    }
    Expr plain = {.kind = EXPR_CAST, .type = cast->type, .span = cast->span, .args = &typed, .arg_count = 1};
    plain.cast_mode = variant_cast_is_strict(cast) ? CAST_OR_FAIL : CAST_OR_NULL;
    plain.cast_zone = is_sparks ? cast->call.data : cast->cast_zone;
    *out = typed;
    return is_same ? STATUS_OK : expr_new(arena, &plain, out);
}

/* CASE WHEN TRY_CAST(typed) IS NULL THEN typed::VARIANT END */
Status typed_misfits(Arena *arena, const Expr *cast, const Expr *typed, const Expr **out) {
    const Expr *converted, *args[3];
    *out = NULL;
    TRY(typed_cast(arena, cast, typed, &converted));
    if (!converted->can_fail) return STATUS_OK;
    TRY(variant_cast_lenient(arena, cast, &cast));
    TRY(typed_cast(arena, cast, typed, &converted));
    TRY(expr_new(arena,
                 &(Expr){.kind = EXPR_IS_NULL, .type = type_of(TYPE_BOOLEAN), .args = &converted, .arg_count = 1},
                 &args[0]));
    TRY(as_variant(arena, typed, &args[1]));
    TRY(expr_new_constant(arena, value_null(args[1]->type), &args[2]));
    return expr_new(arena, &(Expr){.kind = EXPR_CASE, .type = args[1]->type, .args = args, .arg_count = 3}, out);
}

/* Comparisons */

Status comparison_with_constants(Arena *arena, const Expr *expr, const Expr **out) {
    *out = NULL;
    if (expr->kind != EXPR_COMPARE && expr->kind != EXPR_IN && expr->kind != EXPR_IN_SET) return STATUS_OK;
    if (expr->kind == EXPR_COMPARE && expr->args[0]->kind == EXPR_CONSTANT && expr->args[0]->type->id == TYPE_VARIANT)
        TRY(expr_new_compare(arena, compare_op_mirror(expr->compare_op), expr->args[1], expr->args[0], &expr));
    if (expr_calls(expr->args[0], &function_variant_comparand) && expr_is_link(expr)) *out = expr;
    return STATUS_OK;
}

Status comparison_over(Arena *arena, const Expr *comparison, const Expr *variant, const Expr **out) {
    TRY(expr_with_first(arena, comparison->args[0], variant, &variant));
    return expr_with_first(arena, comparison, variant, out);
}

/* The constant of this type that equals the Variant; NULL in `*out` if none is found. */
static Status typed_constant(Arena *arena, const Value *variant, const Type *type, const Expr **out) {
    Error unused;
    Value typed, back;
    *out = NULL;
    TRY(cast_value_in(NULL, arena, &unused, variant, type, CAST_OR_NULL, &typed));
    TRY(cast_value_in(NULL, arena, &unused, &typed, variant->type, CAST_OR_NULL, &back));
    bool is_equal =
        variant->is_null || (!back.is_null && str_equal(variant_key(back.bytes), variant_key(variant->bytes)));
    return is_equal ? expr_new_constant(arena, typed, out) : STATUS_OK;
}

Status typed_comparison(Arena *arena, const Expr *comparison, const Expr *typed, const Expr **out) {
    Expr plain = *comparison;
    const Expr **args;
    TRY(ARENA_ARRAY(arena, plain.arg_count, &args));
    args[0] = typed;
    plain.args = args;
    /* A set has too many constants to convert for each row group. */
    bool is_plain =
        plain.kind != EXPR_IN_SET && variant_comparand_keeps(comparison->args[0]->args[1]->constant.bytes, typed->type);
    for (uint32_t i = 1; is_plain && i < plain.arg_count; i++) {
        TRY(typed_constant(arena, &comparison->args[i]->constant, typed->type, &args[i]));
        is_plain = args[i] != NULL;
    }
    if (is_plain) return expr_new(arena, &plain, out);
    TRY(as_variant(arena, typed, &typed));
    return comparison_over(arena, comparison, typed, out);
}
