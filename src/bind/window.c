#include "bind/window.h"

Status windows_new(Binder *b, const AstWindowList *definitions, Windows **out) {
    (void)b, (void)definitions;
    *out = NULL;
    return STATUS_OK;
}

Status bind_window_call(const Clause *clause, const Ast *ast, const Expr **out) {
    (void)out;
    return error_at(clause->binder->error, STATUS_UNSUPPORTED, ast->span, "window functions are not supported");
}

Status window_refuse_without_over(const Clause *clause, const Ast *ast) {
    (void)clause, (void)ast;
    return STATUS_OK;
}

Status windows_visit_exprs(Windows *windows, ExprVisitor *visit, void *context) {
    (void)windows, (void)visit, (void)context;
    return STATUS_OK;
}

Status windows_plan(Binder *b, Windows *windows, Plan **plan) {
    (void)b, (void)windows, (void)plan;
    return STATUS_OK;
}
