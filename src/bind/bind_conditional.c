/* bind/bind_conditional.c: the forms that evaluate an argument only on some rows: CASE, IF, COALESCE and NULLIF. */
#include "bind/binder.h"

static Status new_choice(Binder *b, ExprKind kind, const Expr *const *args, uint32_t count, Span span,
                         const Expr **out) {
    Expr shape = {.kind = kind, .type = args[count - 1]->type, .span = span, .args = args, .arg_count = count};
    return expr_new(b->arena, &shape, out);
}

/* CASE x WHEN a ... WHEN b ...: set args[0], args[2] and so on to x = a, x = b. */
static Status bind_matches(const Clause *clause, const Ast *ast, uint32_t when_count, const Expr **args) {
    Binder *b = clause->binder;
    Ast **compared;
    TRY(ARENA_ARRAY(b->arena, when_count + 1, &compared));
    compared[0] = ast->args.items[0];
    for (size_t i = 0; i < when_count; i++) compared[i + 1] = ast->args.items[2 * i + 1];
    Operands operands;
    TRY(operands_bind(clause, compared, when_count + 1, 1, &operands));
    TRY(binder_repeat(b, operands.exprs[0], when_count - 1, compared[0]->span));
    for (uint32_t i = 0; i < when_count; i++)
        TRY(operands_compare(b, &operands, 0, COMPARE_EQUAL, i + 1, compared[i + 1]->span, &args[(size_t)2 * i]));
    return STATUS_OK;
}

/* IF(c, a, b) comes here too: its arguments lie as those of CASE WHEN c THEN a ELSE b END do. */
Status bind_case(const Clause *clause, const Ast *ast, const Expr **out) {
    Binder *b = clause->binder;
    bool has_operand = ast->args.count % 2 == 0;
    Ast *const *branches = ast->args.items + has_operand;
    uint32_t count = ast->args.count - has_operand, when_count = count / 2;
    const Expr **args;
    TRY(ARENA_ARRAY(b->arena, count, &args));
    if (has_operand) TRY(bind_matches(clause, ast, when_count, args));
    for (uint32_t i = 0; !has_operand && i + 1 < count; i += 2) TRY(bind_condition(clause, branches[i], &args[i]));

    Ast **outcomes; /* ELSE comes first, as DuckDB has it when it chooses their type */
    TRY(ARENA_ARRAY(b->arena, when_count + 1, &outcomes));
    for (uint32_t i = 0; i <= when_count; i++) outcomes[i] = branches[i ? 2 * i - 1 : count - 1];
    Operands results;
    TRY(operands_bind(clause, outcomes, when_count + 1, 1, &results));
    TRY(operands_unify(b, &results, ast->kind == AST_CASE ? "CASE" : "IF", ast->span));
    for (uint32_t i = 0; i <= when_count; i++) args[i ? 2 * i - 1 : count - 1] = results.exprs[i];
    return new_choice(b, EXPR_CASE, args, count, ast->span, out);
}

Status bind_coalesce(const Clause *clause, const Ast *ast, const Expr **out) {
    Operands operands;
    TRY(operands_bind(clause, ast->args.items, ast->args.count, 1, &operands));
    TRY(operands_unify(clause->binder, &operands, "COALESCE", ast->span));
    *out = operands.exprs[0];
    if (operands.count == 1) return STATUS_OK;
    return new_choice(clause->binder, EXPR_COALESCE, operands.exprs, operands.count, ast->span, out);
}

Status bind_nullif(const Clause *clause, const Ast *ast, const Expr **out) {
    Binder *b = clause->binder;
    Operands operands;
    TRY(operands_bind(clause, ast->args.items, 2, 1, &operands));
    const Expr *args[3] = {[2] = operands.exprs[0]};
    TRY(binder_repeat(b, args[2], 1, ast->span));
    TRY(operands_compare(b, &operands, 0, COMPARE_EQUAL, 1, ast->span, &args[0]));
    TRY(binder_constant(b, value_null(args[2]->type), ast->span, &args[1]));
    Expr choice = {.kind = EXPR_CASE, .type = args[2]->type, .span = ast->span, .args = args, .arg_count = 3};
    choice.is_nullif = true;
    return expr_new(b->arena, &choice, out);
}
