/* bind/window.h: one SELECT's window calls: binding them, and planning the nodes that compute them. */
#pragma once

#include "bind/binder.h"

/* `definitions` is the WINDOW clause, and may be empty. */
MUST_USE Status windows_new(Binder *b, const AstWindowList *definitions, Windows **out);

/* Bind a call that has OVER, and give the column that stands in for it, whose role is ROLE_WINDOW. An equal call gives
 * the same column. */
MUST_USE Status bind_window_call(const Clause *clause, const Ast *ast, const Expr **out);

/* Fail if this call, which has no OVER, is of a function that needs one. */
MUST_USE Status window_refuse_without_over(const Clause *clause, const Ast *ast);

/* Call `visit` once on the place of each expression of the calls and their windows. */
MUST_USE Status windows_visit_exprs(Windows *windows, ExprVisitor *visit, void *context);

/* Stack the nodes on `*plan`, which keeps its columns and gains those that stand in for the calls. */
MUST_USE Status windows_plan(Binder *b, Windows *windows, Plan **plan);
