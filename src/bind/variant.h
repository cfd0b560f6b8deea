/* bind/variant.h: where a VARIANT is bound otherwise than other types. */
#pragma once

#include "bind/binder.h"

static inline bool expr_is_variant(const Expr *expr) { return expr->type->id == TYPE_VARIANT; }

static inline bool operands_have_variant(const Operands *operands) {
    for (uint32_t i = 0; i < operands->count; i++)
        if (expr_is_variant(operands->exprs[i])) return true;
    return false;
}

/* variant_path.c */

/* Replace `*expr`, a Variant, by its part with this key or index. */
MUST_USE Status bind_variant_step(Binder *b, const Expr *step, Span span, const Expr **expr);

/* Spark's v:a.b[0]. */
MUST_USE Status bind_variant_path(const Clause *clause, const Ast *ast, const Expr **out);
MUST_USE Status bind_variant_get(const Clause *clause, const Ast *ast, const Expr **out);

/* variant_operands.c */

/* Replace `*expr`, a Variant, by a call on it. `second` is the other argument, or NULL. */
MUST_USE Status bind_variant_call(Binder *b, const ScalarFunction *function, const Expr *second, Span span,
                                  const Expr **expr);

/* Where a list is wanted: a Variant becomes its elements, and anything else stays. */
MUST_USE Status variant_as_list(Binder *b, const Expr **expr);

/* Convert the Variants that the function does not take, where its signatures leave no doubt into what. */
MUST_USE Status variants_convert_arguments(Binder *b, const ScalarFunction *function, Operands *operands);

/* If one of the two sides is a Variant and the other a plain value, put its comparand in the Variant's place. */
MUST_USE Status variants_prepare_comparison(Binder *b, CompareOp op, const Expr *sides[2]);

/* The same for x IN (...). False in `*done` if no one comparand serves all the items. */
MUST_USE Status variants_prepare_in(Binder *b, Operands *operands, bool *done);

/* `side` is what a comparison has made of `element`. If that is a comparand, make the same of a list's elements. */
MUST_USE Status variants_prepare_list(Binder *b, const Column *element, const Expr *side, const Expr **list);
