/* expr/lenient.h: making a condition safe to test on rows that may never reach it. */
#pragma once

#include "expr/expr.h"

/* The condition itself, if it cannot fail. */
static inline MUST_USE Status expr_new_lenient(Arena *arena, const Expr *condition, const Expr **out) {
    *out = condition;
    if (!condition->can_fail) return STATUS_OK;
    return expr_new(arena, &(Expr){.kind = EXPR_LENIENT, .type = condition->type, .args = &condition, .arg_count = 1},
                    out);
}
