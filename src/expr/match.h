/* expr/match.h: the calls that search a list for constants, as the LAMBDA_MATCH that they amount to. */
#pragma once

#include "expr/expr.h"

/* `*out` has the call's value on every row; or is NULL, if the call is no such search. */
MUST_USE Status call_as_match(Arena *arena, const Expr *call, const Expr **out);

/* A search in a very long constant list, as the same condition over an EXPR_IN_SET. NULL for any other call. */
MUST_USE Status call_with_item_set(Arena *arena, const Expr *call, const Expr **out);
